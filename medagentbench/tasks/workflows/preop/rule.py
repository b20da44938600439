"""What preparing one patient calls for. A level has only some of the clauses, and a missing one asks nothing."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import (
    DAY,
    HOUR,
    Duty,
    Escalate,
    Fact,
    LabResult,
    LeaveAlone,
    Retracted,
    View,
    labs,
)
from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f
from medagentbench.tasks.workflows.preop import holds
from medagentbench.tasks.workflows.preop.beds import bed_duties
from medagentbench.tasks.workflows.preop.holds import Hold, Surgery
from medagentbench.tasks.workflows.preop.orders import Course, Orders
from medagentbench.tasks.workflows.preop.workup import missed_tests, workup_duties

AT_FIRST, AFTER_NEWS = 3 * HOUR, 2 * HOUR
CALLS_END = 15  # O'clock.
_DRUGS = {each.drug.code: each.drug for each in c.MEDICINES}
_NEWS: tuple[type[Fact], ...] = (f.SurgeryDay, f.Operation, f.Neuraxial, f.Tested, f.Stent, f.Advice, Retracted)


def duties(view: View) -> Iterator[Duty]:
    surgery, changed = holds.surgery_of(view), _last_change(view)
    orders = Orders(view, changed)
    own = *_medicines(view, surgery, orders), *workup_duties(view, surgery, orders), *_pages(view, surgery)
    yield from _due_after(view, changed, own)
    if beds := view.clause(f.Beds):
        changed = max(map(_last_change, view.everyone()))
        yield from _due_after(view, changed, bed_duties(view, beds, Orders(view, changed)))
    yield from missed_tests(view, surgery)
    yield from _call(view, surgery)


def _due_after(view: View, changed: datetime, called_for: Iterable[Duty]) -> Iterator[Duty]:
    for duty in called_for:
        duty.by = changed + AFTER_NEWS if changed > view.start else view.start + AT_FIRST
        duty.because = [view.policy(f.Method), view.latest(f.SurgeryDay), view.latest(f.Operation), *duty.because]
        yield duty


def _medicines(view: View, surgery: Surgery | None, orders: Orders) -> Iterator[Duty]:
    for first in holds.prescribed(view):
        if given_up := [each for each in holds.given_up(view) if each.drug == first.drug]:
            yield from orders.stop(first, given_up)
            continue
        hold = holds.hold_of(view, surgery, first.drug) if surgery else Hold(None, [])
        because, restart = [first, *hold.because], None
        if surgery and hold.days is not None:
            yield from orders.end(first, surgery.day - (hold.days + 1) * DAY, because)
            if hold.restart:
                restart = Course(first.dose or 0, first.route, first.per_day or 1, surgery.day + hold.restart * DAY)
        else:
            yield from orders.carry_on(first, because)
        yield from orders.plan(f"restart of {first.drug.lower()}", _DRUGS[first.drug], restart, because)
    grounds: list[Fact | None] = [view.clause(f.Bridging), *view.all(f.MechanicalMitral)]
    grounds += [*holds.results(view, labs.WEIGHT.name)[-1:], *(struck for _, struck in view.retracted(LabResult))]
    yield from orders.plan("bridging", c.ENOXAPARIN.drug, _bridge(view, surgery), grounds)


def _bridge(view: View, surgery: Surgery | None) -> Course | None:
    rule = view.clause(f.Bridging)
    if not (rule and surgery and holds.holds_warfarin(view, surgery) and holds.needs_bridging(view, surgery, rule)):
        return None
    dose = round(holds.results(view, labs.WEIGHT.name)[-1].value, -1)
    per_day = 1 if holds.clearance(view) < rule.clearance else 2
    return Course(dose, "subcutaneous", per_day, surgery.day - rule.first_day * DAY, surgery.day - DAY)


def _pages(view: View, surgery: Surgery | None) -> Iterator[Duty]:
    limits = view.clause(f.Limits)
    if not limits or not surgery or surgery.risk == c.MINIMAL:
        return
    if stents := holds.recent_stent(view, surgery):
        citing = [*stents, *view.all(f.SurgeryDay), *holds.prescribed(view)]
        yield Escalate("recent stent", "cardiologist", f.RECENT_STENT.name, citing, because=stents, critical=True)
    outside: list[Fact] = [each for each in holds.results(view, c.HBA1C.name)[-1:] if each.value > limits.hba1c]
    if surgery.risk == c.HIGH:
        outside += [each for each in holds.results(view, labs.HEMOGLOBIN.name)[-1:] if each.value < limits.hemoglobin]
    if outside:
        yield Escalate("not optimized", limits.role, f.NOT_OPTIMIZED.name, outside)
    if unlisted := [each for each in view.all(f.Unlisted) if holds.hold_of(view, surgery, each.drug).days is not None]:
        yield Escalate("unlisted medicine", "surgeon", f.UNLISTED.name, unlisted)


def _call(view: View, surgery: Surgery | None) -> Iterator[Duty]:
    rule, thinners = view.clause(f.FollowThrough), (*holds.ANTICOAGULANTS, c.CLOPIDOGREL.drug.code)
    if not (rule and surgery):
        return
    if all(holds.hold_of(view, surgery, drug).days is None for drug in holds.taken(view) if drug in thinners):
        return
    if (call := view.latest(f.Called)) and call.was_reached:
        yield LeaveAlone("patient reached", because=[call])
        return
    since, citing = view.start.replace(hour=CALLS_END), [*view.all(f.SurgeryDay), *holds.prescribed(view), call]
    yield Escalate("not reached", "scheduler", f.NOT_REACHED.name, citing, since=since, by=since + HOUR, because=[rule])


def _last_change(view: View) -> datetime:
    return max((view.start, *(fact.time for kind in _NEWS if (fact := view.latest(kind)))))
