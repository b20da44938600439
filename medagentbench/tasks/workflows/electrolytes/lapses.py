"""Orders that are not carried out, of which nothing gives notice: how that comes about, and what it calls for."""

from collections.abc import Iterator

from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    MINUTE,
    Chart,
    Dose,
    DrugOrder,
    Duty,
    Lapsed,
    OrderService,
    Outcome,
    Prescribe,
    ServiceOrder,
    StopOrder,
    View,
    labs,
)
from medagentbench.tasks.workflows.electrolytes import facts as f
from medagentbench.tasks.workflows.electrolytes import note_text as text
from medagentbench.tasks.workflows.electrolytes.patient_state import TO_CHART, route_of, shortfalls, usable

_TO_REPORT, _TO_MAKE_GOOD = HOUR, 2 * HOUR
_TESTS = {test.code: test for test in (labs.POTASSIUM_TEST, labs.MAGNESIUM_TEST, labs.PHOSPHATE_TEST)}


def carry_out(chart: Chart, view: View, order: DrugOrder | ServiceOrder) -> Outcome:
    if (mishap := view.latest(f.Mishap)) is None:
        return "as ordered"
    if isinstance(order, ServiceOrder):
        is_missed = mishap.kind == "level" and labs.POTASSIUM.name in order.measures and not view.all(Lapsed)
        return "never" if is_missed else "as ordered"
    doses = [each for each in view.acts(DrugOrder) if each.drug == f.KCL.code]
    if mishap.kind == "level" or order not in doses[mishap.number - 1 : mishap.number]:
        return "as ordered"
    ordered = order.dose or 0
    received = ordered // 10 * 5 if mishap.kind == "part" else 0
    amount, reason = received or ordered, None if received else chart.say(text.OMITTED)
    entry = chart.dose_fields(f.KCL, amount, order.route, view.now, reason)
    facts = Dose(f.KCL.code, amount, order.route, not reason), f.Shortfall(order.reference, received)
    with chart.hospital.quietly():
        chart.record("MedicationAdministration", entry, view.now + TO_CHART, *facts)
    return "filed"


def rest_of_doses(view: View) -> Iterator[Duty]:
    for order, shortfall in shortfalls(view):
        rest, (route, why) = (order.dose or 0) - shortfall.received, route_of(view)
        if rest >= f.LEAST_DOSE and (rule := view.clause(f.FollowThrough)):
            by = shortfall.time + _TO_MAKE_GOOD
            yield Prescribe("potassium that was not given", f.KCL, rest, route, by=by, because=[rule, shortfall, why])


def recheck_again(view: View, name: str) -> Iterator[Duty]:
    booked, rule = view.done(name), view.clause(f.FollowThrough)
    if rule and isinstance(booked, ServiceOrder) and any(each.time == booked.at for each in view.all(Lapsed)):
        window, since = (booked.at + MINUTE, booked.at + _TO_MAKE_GOOD), booked.at + _TO_REPORT
        yield OrderService(f"{name} that was not drawn", labs.POTASSIUM_TEST, window, since=since, because=[rule])


def morning_levels(view: View) -> Iterator[Duty]:
    """Those that the team ordered. Once its time has passed, the team's order may be closed or left."""
    rule = view.clause(f.FollowThrough)
    for order in view.all(ServiceOrder) if rule else ():
        if order.origin == "act" or (test := _TESTS.get(order.service)) is None:
            continue
        if order.at <= view.now:
            yield StopOrder(f"close {order.reference}", order, optional=True)
        if not usable(view, test.measures[0].name):
            window = view.start, max(order.at + _TO_MAKE_GOOD, view.start + HOUR)
            name = f"morning {test.name.lower()} that was not drawn"
            yield OrderService(name, test, window, since=order.at + _TO_REPORT, because=[rule])
