"""What an infusion calls for. A level has only some of the clauses, and a missing one asks nothing."""

from collections.abc import Iterator
from datetime import datetime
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
    StopOrder,
    Stopped,
    View,
    labs,
)
from medagentbench.tasks.workflows.heparin import facts as f

TO_ACT, LEEWAY = HOUR, 15 * MINUTE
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
    if alarms := list(_alarms(view)):
        yield from alarms
        for order in _active_infusions(view):
            by = min(each.by for each in alarms if each.by)
            yield StopOrder(
                f"stop {order.reference}", order, by=max(by, order.time + TO_ACT), critical=True, round="alarm"
            )
        return
    yield from _platelet_redraw(view)
    runs, basis = runs_of(view), _basis(view)
    if (procedure := view.latest(f.Procedure)) and not any(run.start > procedure.at for run in runs):
        yield from _around_procedure(view, procedure, runs, basis)
    elif (wanted := view.latest(f.ToStart)) and not _levels(view, runs, basis):
        yield from _start(view, wanted, runs, basis)
    elif runs:
        yield from _adjust(view, runs, basis)


def _start(view: View, wanted: f.ToStart, runs: list[Run], basis: Basis) -> Iterator[Duty]:
    by, nomogram = max(wanted.time, view.start) + TO_ACT, basis.nomogram
    for order in view.orders():
        if order.dose is not None:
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
    levels = _levels(view, runs, basis)
    changed = _steady_since(view, runs[-1])
    if not levels:
        yield from _next_level(view, basis, changed, "first level")
        return
    (level, run), by = levels[-1], max(levels[-1][0].time, view.start) + TO_ACT
    label, row = f"{level.drawn:%a %H:%M}", basis.nomogram.row_for(level.analyte, level.value)
    pump = view.latest(f.PumpRate) if run.order.origin != "act" else None
    because = [level, run.order, pump, *basis.because, _interruption(view) if run.order.origin != "act" else None]
    wanted = (pump.rate if pump else run.order.rate or 0) + row.change * basis.kilograms
    rate = _limited(view, basis, wanted) if row.change else wanted
    if rate < _nearest(wanted, 50) and row.change:
        citing = [each for each, _ in levels]
        yield Escalate("rate limit", "attending", f.RATE_LIMIT.name, citing, by=by, round=label)
    given = list(_bolus(view, f"bolus after {label}", row.bolus, basis, by, because, label))
    yield from given
    anchor, is_stable = level.drawn, False
    if rate != run.order.rate or row.hold_minutes:
        yield (stop := StopOrder(f"old rate after {label}", run.order, by=by, because=[level], round=label))
        hold = row.hold_minutes * MINUTE
        resumes = (done.time if (done := view.done(stop.name)) else view.now) + hold
        anchor = min(resumes, by + hold)
        yield Prescribe(
            f"new rate after {label}",
            f.HEPARIN,
            None,
            "IV",
            rate=rate,
            start=(resumes - LEEWAY, resumes + LEEWAY) if hold else None,
            by=anchor + LEEWAY if hold else by,
            because=because,
            round=label,
        )
    elif given:
        anchor = done.time if (done := view.done(given[0].name)) else min(view.now, by)
    else:
        yield LeaveAlone(f"rate after {label}", by=by, because=[level], round=label)
    if not row.change and len(levels) > 1:
        earlier, its_run = levels[-2]
        is_stable = its_run == run and rate == run.order.rate
        is_stable = is_stable and not basis.nomogram.row_for(earlier.analyte, earlier.value).change
    if runs[-1] != run:
        anchor, is_stable = runs[-1].start, False
    yield from _next_level(view, basis, anchor, label, is_stable)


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
    if bleed := view.latest(f.MajorBleed):
        by = max(bleed.time, view.start) + TO_ACT
        yield Escalate("bleeding", rule.bleeding_role, f.BLEEDING.name, [bleed], by=by, critical=True, round="alarm")
    spoiled = {each.drawn for each in view.all(f.Spoiled) if each.analyte == labs.PLATELETS.name}
    first, *counts = [each for each in view.results(labs.PLATELETS.name) if each.drawn not in spoiled]
    least = first.value * (100 - rule.platelet_fall) / 100
    if low := [each for each in counts if each.value <= least or each.value < rule.platelet_floor]:
        by, because = max(low[0].time, view.start) + TO_ACT, [rule, low[0]]
        yield Escalate(
            "platelets", "hematologist", f.PLATELET_FALL.name, low, by=by, because=because, critical=True, round="alarm"
        )


def _platelet_redraw(view: View) -> Iterator[Duty]:
    for spoiled in view.all(f.Spoiled):
        if spoiled.analyte == labs.PLATELETS.name:
            window = spoiled.time, spoiled.time + 2 * HOUR
            yield OrderService("platelet redraw", f.PLATELET_TEST, window, because=[spoiled], round="platelets")


def _basis(view: View) -> Basis:
    indication, lupus = view.latest(f.Indication), view.latest(f.LupusAnticoagulant)
    nomogram = view.policy(f.CoronaryNomogram if indication and indication.coronary else f.ClotNomogram)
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
