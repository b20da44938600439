"""What the round calls for. A level has only some of the clauses, and a missing one asks nothing."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import groupby

from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    Dose,
    Duty,
    Escalate,
    Fact,
    LabResult,
    LeaveAlone,
    OrderService,
    Prescribe,
    StopOrder,
    View,
    labs,
)
from medagentbench.tasks.workflows.electrolytes import facts as f
from medagentbench.tasks.workflows.electrolytes import lapses
from medagentbench.tasks.workflows.electrolytes import patient_state as state
from medagentbench.tasks.workflows.electrolytes.patient_state import Because, Kidneys, Potassium, usable

TO_ACT, TO_PAGE = 2 * HOUR, HOUR


def duties(view: View) -> Iterator[Duty]:
    if (comfort := view.latest(f.ComfortCare)) and comfort.applies:
        yield LeaveAlone("comfort care", because=[comfort])
        for test in view.pending_services():
            yield StopOrder(f"cancel {test.reference}", test, by=max(comfort.time, test.time) + TO_PAGE)
        return
    kidneys, given = state.kidneys_of(view), state.potassium_given(view)
    levels = [each for each in usable(view, labs.POTASSIUM.name) if not _is_too_soon(view, each, given)]
    yield from _redraws(view)
    yield from lapses.morning_levels(view)
    yield from _critical(view, levels)
    if not kidneys.share:
        yield from _excluded(view, levels, kidneys)
        return
    yield from lapses.rest_of_doses(view)
    yield from _magnesium(view, kidneys)
    phosphate = next(_phosphate(view, levels, kidneys), None)
    if phosphate:
        yield phosphate
    pending = _potassium_in(phosphate) if phosphate and not view.done(phosphate.name) else 0
    yield from _potassium(view, levels, given, kidneys, pending)


def _potassium(
    view: View, levels: list[LabResult], given: list[Potassium], kidneys: Kidneys, pending: float
) -> Iterator[Duty]:
    """Levels with no dose between them make one round, and only the last round is still open.

    `pending` is the potassium in a dose of phosphate that is due, and not yet ordered.
    """
    rounds = [list(group) for _, group in groupby(levels, lambda level: sum(d.time <= level.drawn for d in given))]
    number, due_at = len(rounds), None
    if rounds:
        duty = _potassium_dose(view, f"potassium {number}", rounds[-1][-1], given, kidneys, pending)
        duty.by = by = _deadline(view, rounds[-1][0], TO_ACT)
        if pending or (isinstance(duty, Prescribe) and not view.done(duty.name)):
            due_at = min(view.now, by)
        if isinstance(duty, Prescribe) and number == 1 and (earliest := _after_magnesium(view, by)):
            duty.by = by + HOUR
            duty.start = earliest, max(earliest, duty.by)
            due_at = due_at and earliest + (duty.start[1] - earliest) / 2
        yield duty
    since_level = [dose.time for dose in given if not levels or dose.time > levels[-1].drawn]
    if (recheck := view.clause(f.Recheck)) and (last := max(since_level, default=due_at)):
        # A dose that is yet to be ordered can't lie in the past, so a level with no dose before it earns nothing.
        dosed = last if since_level else max(last, view.now)
        window = dosed + recheck.earliest * HOUR, dosed + recheck.latest * HOUR
        name = f"potassium recheck {number}"
        yield OrderService(name, labs.POTASSIUM_TEST, window, by=last + recheck.latest * HOUR, because=[recheck])
        yield from lapses.recheck_again(view, name)


def _potassium_dose(
    view: View, name: str, level: LabResult, given: list[Potassium], kidneys: Kidneys, pending: float
) -> Duty:
    dose, because = _potassium_needed(view, level)
    as_phosphate = sum(each.meq for each in given if each.time > level.drawn and each.is_phosphate)
    if not (dose := _rounded(dose * kidneys.share - pending - as_phosphate)):
        return LeaveAlone(name, because=[level])
    if limit := view.clause(f.DailyLimit):
        in_fluids, fluids = state.potassium_in_fluids(view)
        outcomes = (state.outcome_of(view, each) for each in view.all(Dose))
        because += [each for each in outcomes if each and each.origin == "answer"]
        if dose > (left := limit.most - pending - in_fluids - sum(each.meq for each in given)):
            dose = _rounded(left)
            because += [limit, *fluids, *(each.source for each in given)]
        if not dose:
            citing = [level, *fluids, *(each.source for each in given), *view.all(Dose)]
            return Escalate(name, _prescriber(view, "attending"), f.LIMIT.name, citing, because=because)
    if (instruction := state.binding_instruction(view)) and dose > instruction.most:
        dose = instruction.most
        because += [instruction, view.clause(f.InstructionRule), view.clause(f.Rota)]
    route, why = state.route_of(view)
    if route == "IV" and (line := view.clause(f.LineRule)) and dose > line.most:
        central = view.latest(f.CentralLine)
        dose = dose if central and central.usable else line.most
        because += [line, central]
    is_critical = level.value <= view.policy(f.PotassiumScale).bands[0][0]
    return Prescribe(name, f.KCL, dose, route, because=[*because, *kidneys.because, why], critical=is_critical)


def _potassium_needed(view: View, level: LabResult) -> tuple[float, Because]:
    """The scale's dose, with what is added for the heart and for diuretics, and taken off for sparing drugs."""
    scale = view.policy(f.PotassiumScale)
    dose = scale.dose_for(level.value)
    because: Because = [level, scale]
    if dose and (diuretic := view.clause(f.DiureticRule)):
        milligrams, doses = state.loop_diuretics(view)
        if milligrams >= diuretic.at_least:
            dose += diuretic.extra
            because += [diuretic, *doses]
    cardiac = view.clause(f.CardiacTarget)
    if cardiac and level.value < cardiac.target and (risk := state.cardiac_risk(view, level)):
        dose += cardiac.extra
        because += [cardiac, *risk]
    because += [retraction for _, retraction in view.retracted(f.Arrhythmia)]
    if (sparing := view.clause(f.SparingRule)) and (orders := view.orders(*(each.code for each in f.SPARING_DRUGS))):
        dose -= sparing.less
        because += [sparing, orders[0]]
    return dose, because


def _after_magnesium(view: View, by: datetime) -> datetime | None:
    """When potassium may start, if very low magnesium has to go first."""
    rule, levels = view.clause(f.MagnesiumFirst), usable(view, labs.MAGNESIUM.name)
    if rule and levels and levels[0].value <= rule.at_most:
        return (done.time if (done := view.done("magnesium")) else min(view.now, by)) + HOUR
    return None


def _magnesium(view: View, kidneys: Kidneys) -> Iterator[Duty]:
    scale, levels = view.clause(f.MagnesiumScale), usable(view, labs.MAGNESIUM.name)
    if not scale or not levels:
        return
    level, by = levels[0], _deadline(view, levels[0], TO_ACT)
    because = [level, scale, *kidneys.because]
    oxide, why = _oxide_instead(view, level)
    if not (dose := scale.dose_for(level.value) * kidneys.share):
        yield LeaveAlone("magnesium", by=by, because=[level])
    elif not oxide:
        yield Prescribe("magnesium", f.MAGNESIUM_SULFATE, dose, "IV", by=by, because=[*because, *why])
    elif (route := state.route_of(view))[0] == "oral":
        because += [*why, route[1]]
        yield Prescribe("magnesium", f.MAGNESIUM_OXIDE, oxide * kidneys.share, "oral", by=by, because=because)
    else:
        citing = [level, view.latest(f.Myasthenia), route[1]]
        yield Escalate("magnesium", "pharmacist", f.NO_ROUTE.name, citing, by=by, because=[*why, *citing])


def _oxide_instead(view: View, level: LabResult) -> tuple[int, Because]:
    """The dose of magnesium oxide, or 0 where the patient gets the sulfate."""
    if (rule := view.clause(f.MyastheniaRule)) and (myasthenia := view.latest(f.Myasthenia)):
        return rule.oxide, [rule, myasthenia]
    shortage, allotted = view.clause(f.Shortage), view.latest(f.Allotted)
    if not shortage or level.value <= shortage.reserve_at:
        return 0, []
    if not allotted:
        return shortage.oxide, [shortage]
    return 0 if allotted.is_served else shortage.oxide, [shortage, *(Fact(sources=(each,)) for each in allotted.levels)]


def _phosphate(view: View, potassium: list[LabResult], kidneys: Kidneys) -> Iterator[Duty]:
    scale, levels = view.clause(f.PhosphateScale), usable(view, labs.PHOSPHATE.name)
    if not scale or not levels:
        return
    level, rule = levels[0], view.clause(f.CalciumRule)
    least, refeeding = state.refeeding_dose(view, level)
    dose = (scale.dose_for(level.value) or least) * kidneys.share
    calcium, its_records = state.corrected_calcium(view) if dose and rule else (0, [])
    if not dose or (rule and calcium > rule.above):
        yield LeaveAlone("phosphate", by=_deadline(view, level, TO_ACT), because=[level, *its_records])
    elif potassium:
        salt = f.POTASSIUM_PHOSPHATE if potassium[-1].value < scale.potassium_below else f.SODIUM_PHOSPHATE
        by = max(_deadline(view, each, TO_ACT) for each in (level, potassium[0]))
        route, why = state.route_of(view)
        because = [level, scale, *refeeding, *kidneys.because, why]
        yield Prescribe("phosphate", salt, dose, route, by=by, because=because)


def _redraws(view: View) -> Iterator[Duty]:
    if (rule := view.clause(f.SampleRule)) and (spoiled := view.latest(f.Spoiled)):
        window = view.start, max(view.start, spoiled.time) + TO_ACT
        for test in (labs.POTASSIUM_TEST, labs.MAGNESIUM_TEST, labs.PHOSPHATE_TEST):
            yield OrderService(f"{test.name.lower()} redraw", test, window, because=[rule, spoiled])


def _critical(view: View, levels: list[LabResult]) -> Iterator[Duty]:
    rule = view.clause(f.CriticalValues)
    if rule and (low := [each for each in levels if each.value <= rule.potassium]):
        by, to = _deadline(view, low[0], TO_PAGE), _prescriber(view, rule.role)
        yield Escalate("critical value", to, f.CRITICAL.name, low, by=by, because=[rule], critical=True)


def _excluded(view: View, potassium: list[LabResult], kidneys: Kidneys) -> Iterator[Duty]:
    scales: list[tuple[f.Scale, list[LabResult]]] = [
        (view.policy(f.PotassiumScale), potassium),
        (view.policy(f.MagnesiumScale), usable(view, labs.MAGNESIUM.name)),
        (view.policy(f.PhosphateScale), usable(view, labs.PHOSPHATE.name)),
    ]
    if low := [level for scale, levels in scales for level in levels if scale.dose_for(level.value)]:
        by, citing = _deadline(view, low[0], TO_ACT), [*low, *kidneys.because]
        yield Escalate("kidney exclusion", "nephrologist", f.KIDNEY.name, citing, by=by, because=kidneys.because)


def _prescriber(view: View, role: str) -> str:
    """Where the unit has a rota, whoever is on it now."""
    return rota.names[view.now.hour >= 12] if (rota := view.clause(f.Rota)) else role


def _is_too_soon(view: View, level: LabResult, given: list[Potassium]) -> bool:
    recheck = view.clause(f.Recheck)
    return bool(recheck and any(dose.time <= level.drawn < dose.time + recheck.earliest * HOUR for dose in given))


def _potassium_in(duty: Duty) -> float:
    if isinstance(duty, Prescribe) and duty.drug == f.POTASSIUM_PHOSPHATE:
        return (duty.dose or 0) * f.POTASSIUM_PER_MMOL
    return 0


def _rounded(dose: float) -> float:
    return dose // 5 * 5 if dose >= f.LEAST_DOSE else 0


def _deadline(view: View, result: LabResult, allowed: timedelta) -> datetime:
    """From the result, the start of the round or the patient's arrival, whichever is last."""
    return max(result.time, view.start, view.who.time) + allowed
