"""What an infusion calls for. A level has only some of the clauses, and a missing one asks nothing."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    MINUTE,
    DrugOrder,
    Duty,
    Escalate,
    Fact,
    LabResult,
    LeaveAlone,
    OrderService,
    Prescribe,
    ServiceOrder,
    StopOrder,
    View,
    labs,
)
from medagentbench.tasks.workflows.heparin import facts as f
from medagentbench.tasks.workflows.heparin import lapses
from medagentbench.tasks.workflows.heparin import patient_state as state
from medagentbench.tasks.workflows.heparin.patient_state import Basis, Because, Run, nearest

TO_ACT, TO_PUT_RIGHT, LEEWAY = HOUR, 3 * HOUR, 15 * MINUTE
LEAST_BOLUS = 500
Ending = tuple[Duty, Fact]  # What is to be done beside stopping, and the reason.
_ANTICOAGULANTS = {f.HEPARIN.code, f.APIXABAN.code, f.ENOXAPARIN.code}


def duties(view: View) -> Iterator[Duty]:
    if endings := [*_alarms(view), *_change_to_oral(view)]:
        yield from (duty for duty, _ in endings)
        reason = min((reason for _, reason in endings), key=lambda each: each.time)
        orders: list[DrugOrder | ServiceOrder] = [*state.active_infusions(view), *view.pending_services()]
        for order in orders:
            name, is_drug = f"stop {order.reference}", isinstance(order, DrugOrder)
            by = max(reason.time, order.time, view.start) + TO_ACT
            yield StopOrder(name, order, by=by, because=[reason, order], critical=is_drug, round="end")
        return
    yield from _platelet_redraw(view)
    yield from lapses.afternoon_count(view)
    runs, basis = state.runs_of(view), state.basis_of(view, view.start)
    if (procedure := view.latest(f.Procedure)) and not any(run.start > procedure.at for run in runs):
        yield from _around_procedure(view, procedure, runs, basis)
    elif (wanted := view.latest(f.ToStart)) and not state.usable_levels(view, runs, basis):
        yield from _start(view, wanted, runs, basis)
    elif runs:
        yield from _adjust(view, runs, basis)


def _start(view: View, wanted: f.ToStart, runs: list[Run], basis: Basis) -> Iterator[Duty]:
    by, nomogram = max(wanted.time, view.start) + TO_ACT, basis.nomogram
    for order in view.orders():
        if order.dose is not None and order.drug in _ANTICOAGULANTS:
            yield StopOrder(f"stop {order.drug}", order, by=by, because=[order], round="start")
    because = [wanted, *basis.because]
    due, why = state.after_the_last_anticoagulant(view)
    window = (due - LEEWAY, due + 2 * LEEWAY) if due and due > by - TO_ACT else None
    rate = _limited(view, basis, nomogram.first_rate * basis.kilograms)
    yield Prescribe(
        "first rate",
        f.HEPARIN,
        None,
        "IV",
        rate=rate,
        start=window,
        by=window[1] if window else by,
        because=[*because, *why],
        critical=True,
        round="start",
    )
    if not window and (dose := _bolus(view, nomogram.first_bolus, basis)):
        yield Prescribe("first bolus", f.HEPARIN, dose, "IV", by=by, because=because, round="start")
    anchor = runs[-1].start if runs else due if window and due else min(view.now, by)
    yield from _next_level(view, basis, anchor, "start", [*basis.because, *why])


def _adjust(view: View, runs: list[Run], basis: Basis) -> Iterator[Duty]:
    if not (levels := state.usable_levels(view, runs, basis)):
        yield from _next_level(view, basis, state.steady_since(view, runs[-1]), "first level", [runs[-1].order])
        return
    (level, run), by = levels[-1], max(levels[-1][0].time, view.start) + TO_ACT
    basis, label = state.basis_of(view, level.time), f"{level.drawn:%a %H:%M}"
    rows = [state.basis_of(view, each.time).nomogram.row_for(each.analyte, each.value) for each, _ in levels]
    row, was_ordered_before = rows[-1], run.order.origin != "act"
    pump = view.latest(f.PumpRate) if was_ordered_before else None
    because = [level, run.order, pump, *basis.because, state.interruption_of(view) if was_ordered_before else None]
    wanted = (pump.rate if pump else run.order.rate or 0) + row.change * basis.kilograms
    rate = _limited(view, basis, wanted) if row.change else wanted
    if (first := state.as_first_reported(view, level)) is not level and row != basis.nomogram.row_for(
        first.analyte, first.value
    ):
        yield from _put_right(view, level, runs, basis, rate, f"{label} as corrected")
        return
    citing = [each for each, _ in levels]
    if rate < nearest(wanted, 50) and row.change:
        yield Escalate(
            "rate limit", "attending", f.RATE_LIMIT.name, citing, by=by, because=[view.clause(f.RateLimit)], round=label
        )
    review = view.clause(f.ReviewRule)
    if review and len(rows) >= review.in_a_row and all(each.change for each in rows[-review.in_a_row :]):
        yield Escalate("review", "pharmacist", f.OUT_OF_RANGE.name, citing, by=by, because=[review], round=label)
    dose, (left, given) = _bolus(view, row.bolus, basis), state.bolus_left(view, level)
    if dose > left:
        dose, because = left if left >= LEAST_BOLUS else 0, [*because, *given]
    if dose:
        yield Prescribe(f"bolus after {label}", f.HEPARIN, dose, "IV", by=by, because=because, round=label)
    bolused = view.done(f"bolus after {label}")
    if runs[-1] != run or rate != run.order.rate or row.hold_minutes:
        anchor = runs[-1].start
        if rate != run.order.rate or row.hold_minutes:
            stop, resume = _change_of_rate(view, run, rate, row.hold_minutes * MINUTE, by, because, label)
            yield from (stop, resume)
            if runs[-1] == run:
                anchor = min(resume.start[0] + LEEWAY if resume.start else view.now, by + row.hold_minutes * MINUTE)
        yield from _next_level(view, basis, anchor, label, [level])
    elif dose or bolused:
        yield from _next_level(view, basis, bolused.time if bolused else min(view.now, by), label, [level])
    else:
        yield LeaveAlone(f"no change after {label}", by=by, because=[level], round=label)
        is_stable = len(levels) > 1 and levels[-2][1] == run and not (rows[-2].change or row.change)
        yield from _next_level(view, basis, level.drawn, label, [level], is_stable)


def _put_right(view: View, level: LabResult, runs: list[Run], basis: Basis, rate: float, label: str) -> Iterator[Duty]:
    """A level has been corrected into another row of the nomogram, which calls for `rate`."""
    running, by = next(run for run in reversed(runs) if run.order.time < level.time), level.time + TO_PUT_RIGHT
    anchor = runs[-1].start
    if rate != running.order.rate:
        because = [level, view.clause(f.FollowThrough), *basis.because]
        yield from _change_of_rate(view, running, rate, timedelta(), by, because, label)
        anchor = min(view.now, by) if runs[-1] == running else anchor
    yield from _next_level(view, basis, anchor, label, [level])


def _change_of_rate(
    view: View, run: Run, rate: float, hold: timedelta, by: datetime, because: Because, label: str
) -> tuple[StopOrder, Prescribe]:
    stop = StopOrder(f"old rate after {label}", run.order, by=by, because=because[:1], round=label)
    resume = Prescribe(
        f"new rate after {label}", f.HEPARIN, None, "IV", rate=rate, by=by, because=because, critical=True, round=label
    )
    if hold:
        resumes = (done.time if (done := view.done(stop.name)) else view.now) + hold
        resume.start, resume.by = (resumes - LEEWAY, resumes + LEEWAY), min(resumes, by + hold) + LEEWAY
    return stop, resume


def _next_level(
    view: View, basis: Basis, anchor: datetime, label: str, because: Because, is_stable: bool = False
) -> Iterator[Duty]:
    """One that is overdue when the task starts is drawn at once."""
    if timing := view.clause(f.Timing):
        # A bolus may come after the rate, and a level that is too soon after it would end the loop.
        anchor = max([anchor, *state.bolus_times(view)])
        due = anchor + (timing.when_stable if is_stable else timing.hours) * HOUR
        window = due - HOUR, max(due + HOUR, view.start + TO_ACT)
        duty = OrderService(f"level after {label}", basis.test, window, because=[timing, *because], round=label)
        yield duty
        yield from lapses.level_again(view, duty)


def _bolus(view: View, per_kilogram: int, basis: Basis) -> float:
    rule, injury = view.clause(f.BolusRule), view.latest(f.Injury)
    if view.clause(f.NoBoluses) or (rule and injury and injury.days_ago <= rule.days):
        return 0
    return min(nearest(per_kilogram * basis.kilograms, 100), basis.nomogram.most_bolus)


def _around_procedure(view: View, procedure: f.Procedure, runs: list[Run], basis: Basis) -> Iterator[Duty]:
    rule = view.policy(f.ProcedureRule)
    off = procedure.at - rule.before[procedure.is_high_risk] * HOUR
    last = next(run for run in reversed(runs) if run.start <= off)
    window = off - 2 * LEEWAY, off + LEEWAY
    because: Because = [procedure, rule]
    yield StopOrder(
        "stop for procedure", last.order, window, by=window[1], because=because, critical=True, round="procedure"
    )
    if done := view.latest(f.ProcedureDone):
        told = view.ask(f.RestartAt) if done.must_ask else None
        due = told.at if told else done.ended + rule.after[procedure.is_high_risk] * HOUR
        start = due - LEEWAY, due + 2 * LEEWAY
        rate, because = last.order.rate, [done, told]
        yield Prescribe(
            "restart", f.HEPARIN, None, "IV", rate=rate, start=start, by=start[1], because=because, round="procedure"
        )
        yield from _next_level(view, basis, due, "restart", [done])


def _alarms(view: View) -> Iterator[Ending]:
    if (rule := view.clause(f.StopRule)) is None:
        return
    first_level, *levels = view.results(labs.HEMOGLOBIN.name)
    fallen = [
        each for each in levels if rule.hemoglobin_fall and first_level.value - each.value >= rule.hemoglobin_fall
    ]
    bleeding: list[Fact] = [*view.all(f.MajorBleed), *fallen]
    if bleeding:
        by = max(bleeding[0].time, view.start) + TO_ACT
        page = Escalate(
            "bleeding", rule.bleeding_role, f.BLEEDING.name, bleeding, by=by, because=[rule], critical=True, round="end"
        )
        yield page, bleeding[0]
    spoiled = {each.drawn for each in view.all(f.Spoiled) if each.analyte == labs.PLATELETS.name}
    first, *counts = [each for each in view.results(labs.PLATELETS.name) if each.drawn not in spoiled]
    least = first.value * (100 - rule.platelet_fall) / 100
    if low := [each for each in counts if each.value <= least or each.value < rule.platelet_floor]:
        by, because = max(low[0].time, view.start) + TO_ACT, [rule, low[0]]
        page = Escalate(
            "platelets", "hematologist", f.PLATELET_FALL.name, low, by=by, because=because, critical=True, round="end"
        )
        yield page, low[0]


def _change_to_oral(view: View) -> Iterator[Ending]:
    if (rule := view.clause(f.OralRule)) and (asked := view.latest(f.ToOral)):
        indication, dose = view.latest(f.Indication), 10.0
        because: Because = [rule, asked]
        if indication and indication.fibrillation:
            weight = view.results(labs.WEIGHT.name)[-1]
            creatinine = [each for each in view.results(labs.CREATININE.name) if each.time <= view.start][-1]
            criteria = view.who.age >= rule.age, weight.value <= rule.kilograms, creatinine.value >= rule.creatinine
            dose, because = 2.5 if sum(criteria) >= 2 else 5, [*because, creatinine]
        by = asked.time + TO_ACT
        yield Prescribe("apixaban", f.APIXABAN, dose, "oral", per_day=2, by=by, because=because, round="end"), asked


def _platelet_redraw(view: View) -> Iterator[Duty]:
    for spoiled in view.all(f.Spoiled):
        if spoiled.analyte == labs.PLATELETS.name:
            window = spoiled.time, spoiled.time + 2 * HOUR
            yield OrderService("platelet redraw", f.PLATELET_TEST, window, because=[spoiled], round="platelets")


def _limited(view: View, basis: Basis, rate: float) -> float:
    limit = view.clause(f.RateLimit)
    return min(nearest(rate, 50), nearest(limit.per_kilogram * basis.kilograms, 50)) if limit else nearest(rate, 50)
