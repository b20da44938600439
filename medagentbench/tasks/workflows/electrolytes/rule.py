"""What the round calls for. A level has only some of the clauses, and a missing one asks nothing."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    Dose,
    DrugOrder,
    Duty,
    Escalate,
    Fact,
    LabResult,
    LeaveAlone,
    OrderService,
    Prescribe,
    View,
    labs,
)
from medagentbench.tasks.workflows.electrolytes import facts as f

TO_ACT, TO_PAGE = 2 * HOUR, HOUR
LEAST_DOSE = 10
_PER_UNIT = {f.KCL.code: 1, f.POTASSIUM_PHOSPHATE.code: f.POTASSIUM_PER_MMOL}


class Kidneys(NamedTuple):
    share: float  # Of each dose: 1, a half, or 0 for a patient who is excluded.
    because: list[Fact | None]


class Potassium(NamedTuple):
    """A dose of either salt."""

    time: datetime
    meq: float
    source: Fact


def duties(view: View) -> Iterator[Duty]:
    if (comfort := view.latest(f.ComfortCare)) and comfort.applies:
        yield LeaveAlone("comfort care", because=[comfort])
        return
    kidneys, given = _kidneys(view), _potassium_given(view)
    levels = [each for each in _usable(view, labs.POTASSIUM.name) if not _is_too_soon(view, each, given)]
    yield from _redraws(view)
    yield from _critical(view, levels)
    if not kidneys.share:
        yield from _excluded(view, levels, kidneys)
        return
    yield from _magnesium(view, kidneys)
    phosphate = next(_phosphate(view, levels, kidneys), None)
    if phosphate:
        yield phosphate
    yield from _potassium(view, levels, given, kidneys, phosphate)


def _potassium(
    view: View, levels: list[LabResult], given: list[Potassium], kidneys: Kidneys, phosphate: Duty | None
) -> Iterator[Duty]:
    """Levels with no dose between them make one round, and only the last round is still open."""
    rounds = [list(group) for _, group in groupby(levels, lambda level: sum(d.time <= level.drawn for d in given))]
    number, due_at = len(rounds), None
    if rounds:
        level, by = rounds[-1][-1], _deadline(view, rounds[-1][0], TO_ACT)
        pending = _potassium_in(phosphate) if phosphate and not view.done(phosphate.name) else 0
        duty = _potassium_dose(view, f"potassium {number}", level, given, kidneys, pending)
        duty.by = by
        yield duty
        if pending or (isinstance(duty, Prescribe) and not view.done(duty.name)):
            due_at = min(view.now, by)
    since_level = [dose.time for dose in given if not levels or dose.time > levels[-1].drawn]
    if (recheck := view.clause(f.Recheck)) and (last := max(since_level, default=due_at)):
        window = last + recheck.earliest * HOUR, last + recheck.latest * HOUR
        yield OrderService(f"potassium recheck {number}", labs.POTASSIUM_TEST, window, because=[recheck])


def _potassium_dose(
    view: View, name: str, level: LabResult, given: list[Potassium], kidneys: Kidneys, pending: float
) -> Duty:
    """`pending` is the potassium in a dose of phosphate that is due with it."""
    scale = view.policy(f.PotassiumScale)
    dose: float = scale.dose_for(level.value)
    because: list[Fact | None] = [level, scale]
    if (cardiac := view.clause(f.CardiacTarget)) and level.value < cardiac.target and (risk := _cardiac_risk(view)):
        dose += cardiac.extra
        because += [cardiac, risk]
    if not dose:
        return LeaveAlone(name, because=[level])
    if (sparing := view.clause(f.SparingRule)) and (orders := view.orders(*(each.code for each in f.SPARING_DRUGS))):
        dose -= sparing.less
        because += [sparing, orders[0]]
    as_phosphate = [each.meq for each in given if each.time > level.drawn and _is_phosphate(each.source)]
    dose = _rounded(dose * kidneys.share - pending - sum(as_phosphate))
    if not dose:
        return LeaveAlone(name, because=[level])
    if (limit := view.clause(f.DailyLimit)) and dose > (left := limit.most - pending - sum(each.meq for each in given)):
        dose = _rounded(left)
        because += [limit, *(each.source for each in given)]
        if not dose and not view.done(name):
            citing = [level, *(each.source for each in given), *view.all(Dose)]
            return Escalate(name, "attending", f.LIMIT.name, citing, because=because)
    if view.clause(f.DailyLimit):
        because += [each for dose_ in view.all(Dose) if (each := _outcome_of(view, dose_)) and each.origin == "answer"]
    route, why = _route(view)
    is_critical = level.value <= scale.bands[0][0]
    return Prescribe(name, f.KCL, dose, route, because=[*because, *kidneys.because, why], critical=is_critical)


def _magnesium(view: View, kidneys: Kidneys) -> Iterator[Duty]:
    scale, levels = view.clause(f.MagnesiumScale), _usable(view, labs.MAGNESIUM.name)
    if scale and levels:
        level, by = levels[0], _deadline(view, levels[0], TO_ACT)
        if dose := scale.dose_for(level.value) * kidneys.share:
            because = [level, scale, *kidneys.because]
            yield Prescribe("magnesium", f.MAGNESIUM_SULFATE, dose, "IV", by=by, because=because)
        else:
            yield LeaveAlone("magnesium", by=by, because=[level])


def _phosphate(view: View, potassium: list[LabResult], kidneys: Kidneys) -> Iterator[Duty]:
    scale, levels = view.clause(f.PhosphateScale), _usable(view, labs.PHOSPHATE.name)
    if not scale or not levels:
        return
    level = levels[0]
    if not (dose := scale.dose_for(level.value) * kidneys.share):
        yield LeaveAlone("phosphate", by=_deadline(view, level, TO_ACT), because=[level])
    elif potassium:
        salt = f.POTASSIUM_PHOSPHATE if potassium[-1].value < scale.potassium_below else f.SODIUM_PHOSPHATE
        by = max(_deadline(view, each, TO_ACT) for each in (level, potassium[0]))
        route, why = _route(view)
        yield Prescribe("phosphate", salt, dose, route, by=by, because=[level, scale, *kidneys.because, why])


def _redraws(view: View) -> Iterator[Duty]:
    if (rule := view.clause(f.SampleRule)) and (spoiled := view.latest(f.Spoiled)):
        window = view.start, view.start + TO_ACT
        for test in (labs.POTASSIUM_TEST, labs.MAGNESIUM_TEST, labs.PHOSPHATE_TEST):
            yield OrderService(f"{test.name.lower()} redraw", test, window, because=[rule, spoiled])


def _critical(view: View, levels: list[LabResult]) -> Iterator[Duty]:
    rule = view.clause(f.CriticalValues)
    if rule and (low := [each for each in levels if each.value <= rule.potassium]):
        by = _deadline(view, low[0], TO_PAGE)
        yield Escalate("critical value", rule.role, f.CRITICAL.name, low, by=by, because=[rule], critical=True)


def _excluded(view: View, potassium: list[LabResult], kidneys: Kidneys) -> Iterator[Duty]:
    scales: list[tuple[f.Scale, list[LabResult]]] = [
        (view.policy(f.PotassiumScale), potassium),
        (view.policy(f.MagnesiumScale), _usable(view, labs.MAGNESIUM.name)),
        (view.policy(f.PhosphateScale), _usable(view, labs.PHOSPHATE.name)),
    ]
    if low := [level for scale, levels in scales for level in levels if scale.dose_for(level.value)]:
        by, citing = _deadline(view, low[0], TO_ACT), [*low, *kidneys.because]
        yield Escalate("kidney exclusion", "nephrologist", f.KIDNEY.name, citing, by=by, because=kidneys.because)


def _kidneys(view: View) -> Kidneys:
    if (rule := view.clause(f.KidneyRule)) is None:
        return Kidneys(1, [])
    if (dialysis := view.latest(f.OnDialysis)) and dialysis.applies:
        return Kidneys(0, [rule, dialysis])
    creatinines, weight = view.results(labs.CREATININE.name), view.results(labs.WEIGHT.name)[-1]
    # A later test repeats the morning's value, so the morning's is the one that must have been seen.
    creatinine = [each for each in creatinines if each.time <= view.start][-1]
    reweighed = view.latest(f.Reweighed)
    kilograms = reweighed.kilograms if reweighed else weight.value
    clearance = labs.creatinine_clearance(view.who.age, view.who.gender, kilograms, creatinine.value)
    if clearance < rule.halve_below:
        return Kidneys(0 if clearance < rule.exclude_below else 0.5, [rule, creatinine, reweighed or weight])
    if rule.rise and creatinine.value - min(each.value for each in creatinines) >= rule.rise:
        return Kidneys(0.5, [rule, creatinine])
    return Kidneys(1, [])


def _route(view: View) -> tuple[str, Fact | None]:
    said = view.latest(f.ByMouth) if view.clause(f.RouteRule) else None
    if said and said.able is None:
        said = view.ask(f.ByMouth)
    is_default = said is None or (said.able and said.origin == "record")
    return "IV" if said and not said.able else "oral", None if is_default else said


def _cardiac_risk(view: View) -> Fact | None:
    arrhythmia = view.latest(f.Arrhythmia)
    return next(iter(view.orders(f.DIGOXIN.code)), arrhythmia if arrhythmia and arrhythmia.applies else None)


def _usable(view: View, analyte: str) -> list[LabResult]:
    spoiled = {each.drawn for each in view.all(f.Spoiled)}
    return [
        each for each in view.results(analyte) if each.drawn.date() == view.start.date() and each.drawn not in spoiled
    ]


def _is_too_soon(view: View, level: LabResult, given: list[Potassium]) -> bool:
    recheck = view.clause(f.Recheck)
    return bool(recheck and any(dose.time <= level.drawn < dose.time + recheck.earliest * HOUR for dose in given))


def _potassium_given(view: View) -> list[Potassium]:
    """Since midnight: what the patient really received before the round, and what the agent has ordered."""
    earlier = [
        Potassium(dose.time, dose.amount, dose)
        for dose in view.all(Dose)
        if dose.given and dose.time.date() == view.start.date() and dose.time < view.start
        if (outcome := _outcome_of(view, dose)) is None or outcome.received
    ]
    ordered = [
        Potassium(order.start, (order.dose or 0) * _PER_UNIT[order.drug], order)
        for order in view.acts(DrugOrder)
        if order.drug in _PER_UNIT
    ]
    return earlier + ordered


def _outcome_of(view: View, dose: Dose) -> f.DoseReceived | None:
    said = next((each for each in view.all(f.DoseReceived) if each.charted == dose.time), None)
    return view.ask(f.DoseReceived) if said and said.received is None else said


def _is_phosphate(source: Fact) -> bool:
    return isinstance(source, DrugOrder) and source.drug == f.POTASSIUM_PHOSPHATE.code


def _potassium_in(duty: Duty) -> float:
    is_the_salt = isinstance(duty, Prescribe) and duty.drug == f.POTASSIUM_PHOSPHATE
    return (duty.dose or 0) * f.POTASSIUM_PER_MMOL if isinstance(duty, Prescribe) and is_the_salt else 0


def _rounded(dose: float) -> float:
    return dose // 5 * 5 if dose >= LEAST_DOSE else 0


def _deadline(view: View, result: LabResult, allowed: timedelta) -> datetime:
    return max(result.time, view.start) + allowed
