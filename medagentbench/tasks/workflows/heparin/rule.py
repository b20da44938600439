"""What an infusion calls for. A level has only some of the clauses, and a missing one asks nothing."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from math import floor
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    MINUTE,
    Dose,
    DrugOrder,
    Duty,
    Escalate,
    Fact,
    LabResult,
    LeaveAlone,
    OrderService,
    Prescribe,
    Service,
    ServiceOrder,
    StopOrder,
    Stopped,
    View,
    labs,
)
from medagentbench.tasks.workflows.heparin import facts as f

TO_ACT, LEEWAY = HOUR, 15 * MINUTE
_ANTICOAGULANTS = {f.HEPARIN.code, f.APIXABAN.code, f.ENOXAPARIN.code}
Because = list[Fact | None]


class Run(NamedTuple):
    """An infusion order, and the time for which it was, or is to be, in effect."""

    order: DrugOrder
    start: datetime
    end: datetime | None


class Basis(NamedTuple):
    """What every dose for this patient rests on."""

    nomogram: f.Nomogram
    kilograms: int
    test: Service
    because: Because


def duties(view: View) -> Iterator[Duty]:
    if endings := [*_alarms(view), *_change_to_oral(view)]:
        yield from endings
        by = min(each.by for each in endings if each.by)
        orders: list[DrugOrder | ServiceOrder] = [*_active_infusions(view), *view.pending_services()]
        for order in orders:
            name, is_drug = f"stop {order.reference}", isinstance(order, DrugOrder)
            yield StopOrder(name, order, by=max(by, order.time + TO_ACT), critical=is_drug, round="end")
        return
    yield from _platelet_redraw(view)
    runs, basis = runs_of(view), _basis(view, view.start)
    if (procedure := view.latest(f.Procedure)) and not any(run.start > procedure.at for run in runs):
        yield from _around_procedure(view, procedure, runs, basis)
    elif (wanted := view.latest(f.ToStart)) and not _levels(view, runs, basis):
        yield from _start(view, wanted, runs, basis)
    elif runs:
        yield from _adjust(view, runs, basis)


def _start(view: View, wanted: f.ToStart, runs: list[Run], basis: Basis) -> Iterator[Duty]:
    by, nomogram = max(wanted.time, view.start) + TO_ACT, basis.nomogram
    for order in view.orders():
        if order.dose is not None and order.drug in _ANTICOAGULANTS:
            yield StopOrder(f"stop {order.drug}", order, by=by, round="start")
    because = [wanted, *basis.because]
    due, why = _after_the_last_anticoagulant(view)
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
    if not window:
        yield from _bolus(view, "first bolus", nomogram.first_bolus, basis, by, because, "start")
    yield from _next_level(
        view, basis, runs[-1].start if runs else due if window and due else min(view.now, by), "start"
    )


def _adjust(view: View, runs: list[Run], basis: Basis) -> Iterator[Duty]:
    if not (levels := _levels(view, runs, basis)):
        yield from _next_level(view, basis, _steady_since(view, runs[-1]), "first level")
        return
    (level, run), by = levels[-1], max(levels[-1][0].time, view.start) + TO_ACT
    basis, label = _basis(view, level.time), f"{level.drawn:%a %H:%M}"
    rows = [_basis(view, each.time).nomogram.row_for(each.analyte, each.value) for each, _ in levels]
    row, was_ordered_before = rows[-1], run.order.origin != "act"
    pump = view.latest(f.PumpRate) if was_ordered_before else None
    because = [level, run.order, pump, *basis.because, _interruption(view) if was_ordered_before else None]
    wanted = (pump.rate if pump else run.order.rate or 0) + row.change * basis.kilograms
    rate = _limited(view, basis, wanted) if row.change else wanted
    citing = [each for each, _ in levels]
    if rate < _nearest(wanted, 50) and row.change:
        yield Escalate("rate limit", "attending", f.RATE_LIMIT.name, citing, by=by, round=label)
    review = view.clause(f.ReviewRule)
    if review and len(rows) >= review.in_a_row and all(each.change for each in rows[-review.in_a_row :]):
        yield Escalate("review", "pharmacist", f.OUT_OF_RANGE.name, citing, by=by, round=label)
    yield from (boluses := list(_bolus(view, f"bolus after {label}", row.bolus, basis, by, because, label)))
    bolused = view.done(f"bolus after {label}")
    if runs[-1] != run or rate != run.order.rate or row.hold_minutes:
        anchor = runs[-1].start
        if rate != run.order.rate or row.hold_minutes:
            stop, resume = _change_of_rate(view, run, rate, row.hold_minutes * MINUTE, by, because, label)
            yield from (stop, resume)
            if runs[-1] == run:
                anchor = min(resume.start[0] + LEEWAY if resume.start else view.now, by + row.hold_minutes * MINUTE)
        yield from _next_level(view, basis, anchor, label)
    elif boluses or bolused:
        yield from _next_level(view, basis, bolused.time if bolused else min(view.now, by), label)
    else:
        yield LeaveAlone(f"no change after {label}", by=by, because=[level], round=label)
        is_stable = len(levels) > 1 and levels[-2][1] == run and not (rows[-2].change or row.change)
        yield from _next_level(view, basis, level.drawn, label, is_stable)


def _change_of_rate(
    view: View, run: Run, rate: float, hold: timedelta, by: datetime, because: Because, label: str
) -> tuple[StopOrder, Prescribe]:
    stop = StopOrder(f"old rate after {label}", run.order, by=by, because=because[:1], round=label)
    resume = Prescribe(f"new rate after {label}", f.HEPARIN, None, "IV", rate=rate, by=by, because=because, round=label)
    if hold:
        resumes = (done.time if (done := view.done(stop.name)) else view.now) + hold
        resume.start, resume.by = (resumes - LEEWAY, resumes + LEEWAY), min(resumes, by + hold) + LEEWAY
    return stop, resume


def _next_level(view: View, basis: Basis, anchor: datetime, label: str, is_stable: bool = False) -> Iterator[Duty]:
    """One that is overdue when the task starts is drawn at once."""
    if timing := view.clause(f.Timing):
        due = anchor + (timing.when_stable if is_stable else timing.hours) * HOUR
        window = due - HOUR, max(due + HOUR, view.start + TO_ACT)
        yield OrderService(f"level after {label}", basis.test, window, because=[timing], round=label)


def _bolus(
    view: View, name: str, per_kilogram: int, basis: Basis, by: datetime, because: Because, label: str
) -> Iterator[Duty]:
    rule, injury = view.clause(f.BolusRule), view.latest(f.Injury)
    if per_kilogram and not view.clause(f.NoBoluses) and not (rule and injury and injury.days_ago <= rule.days):
        dose = min(_nearest(per_kilogram * basis.kilograms, 100), basis.nomogram.most_bolus)
        yield Prescribe(name, f.HEPARIN, dose, "IV", by=by, because=because, round=label)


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
        yield from _next_level(view, basis, due, "restart")


def _alarms(view: View) -> Iterator[Duty]:
    if (rule := view.clause(f.StopRule)) is None:
        return
    first_level, *levels = view.results(labs.HEMOGLOBIN.name)
    fallen = [
        each for each in levels if rule.hemoglobin_fall and first_level.value - each.value >= rule.hemoglobin_fall
    ]
    bleeding: list[Fact] = [*view.all(f.MajorBleed), *fallen]
    if bleeding:
        by = max(bleeding[0].time, view.start) + TO_ACT
        yield Escalate("bleeding", rule.bleeding_role, f.BLEEDING.name, bleeding, by=by, critical=True, round="end")
    spoiled = {each.drawn for each in view.all(f.Spoiled) if each.analyte == labs.PLATELETS.name}
    first, *counts = [each for each in view.results(labs.PLATELETS.name) if each.drawn not in spoiled]
    least = first.value * (100 - rule.platelet_fall) / 100
    if low := [each for each in counts if each.value <= least or each.value < rule.platelet_floor]:
        by, because = max(low[0].time, view.start) + TO_ACT, [rule, low[0]]
        yield Escalate(
            "platelets", "hematologist", f.PLATELET_FALL.name, low, by=by, because=because, critical=True, round="end"
        )


def _change_to_oral(view: View) -> Iterator[Duty]:
    if (rule := view.clause(f.OralRule)) and (asked := view.latest(f.ToOral)):
        indication, dose = view.latest(f.Indication), 10.0
        because: Because = [rule, asked]
        if indication and indication.fibrillation:
            weight = view.results(labs.WEIGHT.name)[-1]
            creatinine = [each for each in view.results(labs.CREATININE.name) if each.time <= view.start][-1]
            criteria = view.who.age >= rule.age, weight.value <= rule.kilograms, creatinine.value >= rule.creatinine
            dose, because = 2.5 if sum(criteria) >= 2 else 5, [*because, creatinine]
        by = asked.time + TO_ACT
        yield Prescribe("apixaban", f.APIXABAN, dose, "oral", per_day=2, by=by, because=because, round="end")


def _platelet_redraw(view: View) -> Iterator[Duty]:
    for spoiled in view.all(f.Spoiled):
        if spoiled.analyte == labs.PLATELETS.name:
            window = spoiled.time, spoiled.time + 2 * HOUR
            yield OrderService("platelet redraw", f.PLATELET_TEST, window, because=[spoiled], round="platelets")


def _basis(view: View, time: datetime) -> Basis:
    """With the nomogram that applied at that time."""
    indication, lupus = view.latest(f.Indication), view.latest(f.LupusAnticoagulant)
    taken = {order.drug for order in view.orders() if order.time <= max(time, view.start)}
    is_on_two = f.ASPIRIN.code in taken and any(drug.code in taken for drug in f.P2Y12_INHIBITORS)
    is_low = (indication and indication.coronary) or (is_on_two and view.clause(f.AntiplateletRule))
    nomogram = view.policy(f.CoronaryNomogram if is_low else f.ClotNomogram)
    corrected = view.latest(f.Weight)
    source: Fact = corrected or view.results(labs.WEIGHT.name)[0]
    kilograms = corrected.kilograms if corrected else view.results(labs.WEIGHT.name)[0].value
    because: Because = [nomogram, source]
    if (rule := view.clause(f.WeightRule)) and rule.adjust_above:
        height = view.results(labs.HEIGHT.name)[0]
        ideal = ideal_weight(view.who.gender, height.value)
        if kilograms > ideal * rule.adjust_above / 100:
            kilograms = ideal + 0.4 * (kilograms - ideal)
            because += [rule, height]
    test = f.ANTI_XA_TEST if lupus and lupus.present else f.APTT_TEST
    return Basis(nomogram, round(_nearest(kilograms, 1)), test, because)


def ideal_weight(gender: str, centimetres: float) -> float:
    return (50 if gender == "male" else 45.5) + 0.9 * (centimetres - 152)


def _levels(view: View, runs: list[Run], basis: Basis) -> list[tuple[LabResult, Run]]:
    """Those that can be used, each with the order that was running when it was drawn."""
    timing = view.clause(f.Timing)
    settled = (timing.hours - 1) * HOUR if timing else 0 * HOUR
    spoiled = {each.drawn for each in view.all(f.Spoiled) if each.analyte != labs.PLATELETS.name}
    boluses = [each.start for each in view.acts(DrugOrder) if each.drug == f.HEPARIN.code and each.is_single]
    return [
        (level, run)
        for level in view.results(basis.test.measures[0].name)
        if level.drawn not in spoiled and not any(level.drawn - settled < time < level.time for time in boluses)
        for run in runs
        if _steady_since(view, run) + settled <= level.drawn and (run.end is None or level.time <= run.end)
    ]


def runs_of(view: View) -> list[Run]:
    runs = []
    for order in view.all(DrugOrder):
        if order.drug == f.HEPARIN.code and order.dose is None and order.status == "active":
            stops = [s.at for s in view.all(Stopped) if s.reference == order.reference and s.step > order.step]
            runs.append(Run(order, order.start, min(filter(None, (order.end, *stops)), default=None)))
    return [run for run in runs if run.end is None or run.start < run.end]


def _steady_since(view: View, run: Run) -> datetime:
    interruption = _interruption(view) if run.order.origin != "act" else None
    return interruption.resumed if interruption and interruption.resumed else run.start


def _interruption(view: View) -> f.Interrupted | None:
    said = view.latest(f.Interrupted)
    return view.ask(f.Interrupted) if said and said.resumed is None else said


def _active_infusions(view: View) -> list[DrugOrder]:
    return [order for order in view.orders(f.HEPARIN.code) if order.dose is None]


def _after_the_last_anticoagulant(view: View) -> tuple[datetime | None, Because]:
    missed = {each.charted for each in view.all(f.DoseMissed)}
    doses = [each for each in view.all(Dose) if each.given and each.drug != f.HEPARIN.code and each.time not in missed]
    if (rule := view.clause(f.SwitchRule)) and doses:
        return doses[-1].time + rule.hours * HOUR, [rule, doses[-1]]
    return None, []


def _limited(view: View, basis: Basis, rate: float) -> float:
    limit = view.clause(f.RateLimit)
    return min(_nearest(rate, 50), _nearest(limit.per_kilogram * basis.kilograms, 50)) if limit else _nearest(rate, 50)


def _nearest(amount: float, step: int) -> float:
    """A half goes up."""
    return floor(amount / step + 0.5) * step
