"""What preparing one patient calls for. A level has only some of the clauses, and a missing one asks nothing."""

from collections.abc import Iterator
from datetime import date, datetime

from medagentbench.tasks.authoring.workflow.kit import DAY, HOUR, Duty, Escalate, Fact, LeaveAlone, View, labs
from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f
from medagentbench.tasks.workflows.preop import holds
from medagentbench.tasks.workflows.preop.holds import Hold, Surgery
from medagentbench.tasks.workflows.preop.orders import Course, Orders

AT_FIRST, AFTER_NEWS = 3 * HOUR, 2 * HOUR
_DRUGS = {each.drug.code: each.drug for each in c.MEDICINES}
_NEED_CHEMISTRY = set(c.codes(*c.DIRECT, *c.RAAS, *c.FLOZINS, c.METFORMIN))


def duties(view: View) -> Iterator[Duty]:
    booking, operation = view.all(f.SurgeryDay)[-1], view.all(f.Operation)[-1]
    surgery = Surgery(booking.day, view.policy(f.Risks).of[operation.name]) if booking.day else None
    changed = _last_change(view)
    orders = Orders(view, changed)
    for duty in (*_medicines(view, surgery, orders), *_tests(view, surgery, orders), *_pages(view, surgery)):
        duty.by = changed + AFTER_NEWS if changed > view.start else view.start + AT_FIRST
        duty.because = [view.policy(f.Method), booking, operation, *duty.because]
        yield duty


def _medicines(view: View, surgery: Surgery | None, orders: Orders) -> Iterator[Duty]:
    for first in holds.prescribed(view):
        if given_up := [each for each in view.all(f.NotTaken) if each.drug == first.drug]:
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
    yield from orders.plan("bridging", c.ENOXAPARIN.drug, _bridge(view, surgery), [])


def _bridge(view: View, surgery: Surgery | None) -> Course | None:
    rule = view.clause(f.Bridging)
    if not (rule and surgery and _holds_warfarin(view, surgery) and holds.needs_bridging(view, surgery, rule)):
        return None
    dose = round(holds.results(view, labs.WEIGHT.name)[-1].value, -1)
    per_day = 1 if holds.clearance(view) < rule.clearance else 2
    return Course(dose, "subcutaneous", per_day, surgery.day - rule.first_day * DAY, surgery.day - DAY)


def _tests(view: View, surgery: Surgery | None, orders: Orders) -> Iterator[Duty]:
    wanted: dict[str, tuple[date, date]] = {}
    if surgery and surgery.risk != c.MINIMAL:
        for test in _called_for(view):
            earlier = [each for each in view.all(f.Tested) if each.test == test]
            done = max(earlier, key=lambda each: each.day, default=None)
            if done and (surgery.day - done.day).days <= view.policy(f.Validity).days[test]:
                yield LeaveAlone(f"{test} still valid", because=[done])
            else:
                wanted[test] = view.start.date(), surgery.day - 2 * DAY
        if (rule := view.clause(f.Screening)) and surgery.risk == c.HIGH:
            wanted[c.TYPE_AND_SCREEN.code] = surgery.day - rule.screen_days * DAY, surgery.day - DAY
        if _holds_warfarin(view, surgery):
            wanted[c.INR.code] = surgery.day - DAY, surgery.day - DAY
    for code, service in c.TESTS.items():
        yield from orders.book(service, wanted.get(code), view.all(f.Tested) if view.level == 1 else [])


def _called_for(view: View) -> Iterator[str]:
    yield labs.CBC.code
    if rule := view.clause(f.Screening):
        diagnoses = holds.diagnoses(view)
        if _NEED_CHEMISTRY.intersection(holds.taken(view)):
            yield labs.BMP.code
        if view.who.age >= rule.ecg_age or view.all(f.Stent) or diagnoses & {c.HEART_FAILURE[0], c.FIBRILLATION[0]}:
            yield labs.ECG.code
        if c.DIABETES[0] in diagnoses:
            yield c.HBA1C_TEST.code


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


def _holds_warfarin(view: View, surgery: Surgery) -> bool:
    return surgery.risk != c.MINIMAL and c.WARFARIN.drug.code in holds.taken(view)


def _last_change(view: View) -> datetime:
    entries = (*view.all(f.SurgeryDay), *view.all(f.Operation), *view.all(f.Neuraxial), *view.all(f.Tested))
    return max((view.start, *(each.time for each in entries)))
