"""What withholds a medicine or limits its dose today. A level has only some of the clauses."""

from collections.abc import Iterator
from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import DAY, Analyte, Fact, LabResult, ServiceOrder, View, labs
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation import medicines as m
from medagentbench.tasks.workflows.reconciliation.home import earlier_stays

_HELD_IN_INJURY = (m.RAAS, m.LOOP, m.THIAZIDE, m.SPARING, m.BIGUANIDE)


def holds(view: View, kind: str) -> Iterator[Fact]:
    """For each reason to withhold the class, the record that shows it."""
    potassium = view.clause(f.PotassiumHold)
    if potassium and kind in (m.RAAS, m.SPARING) and (level := latest(view, labs.POTASSIUM)).value >= potassium.level:
        yield level
    if (injury := view.clause(f.InjuryHold)) and kind in _HELD_IN_INJURY:
        creatinine, exam = latest(view, labs.CREATININE), view.latest(f.Overloaded)
        is_excepted = kind == m.LOOP and view.clause(f.OverloadException) and exam and exam.applies
        if creatinine.value >= injury.ratio * _baseline(view, labs.CREATININE).value and not is_excepted:
            yield creatinine
    if (vitals := view.clause(f.VitalLimits)) and kind in (m.RAAS, m.CALCIUM, m.THIAZIDE):
        yield from _running_low(view, labs.SYSTOLIC, vitals.systolic)
    if kind == m.BIGUANIDE and (ends := contrast_hold_ends(view)) and ends > view.end:
        yield view.all(f.Contrast)[-1]
    if (sodium := view.clause(f.SodiumHold)) and kind in (m.THIAZIDE, m.MOOD) and measured(view, labs.SODIUM):
        level, glucose = latest(view, labs.SODIUM), latest(view, labs.GLUCOSE)
        if level.value + 0.02 * max(0, glucose.value - 100) < sodium.level:
            yield level
    if kind == m.ACID and (turn := view.latest(f.GoesWithout)) and turn.applies:
        yield from view.all(f.Shortage)
    if (rule := view.clause(f.AnticoagulantRule)) and kind == m.ANTICOAGULANT:
        hemoglobin = latest(view, labs.HEMOGLOBIN)
        if _baseline(view, labs.HEMOGLOBIN).value - hemoglobin.value >= rule.fall:
            yield hemoglobin


def ceilings(view: View, drug: str, dose: float) -> Iterator[tuple[float, Fact]]:
    """Each limit on one dose of a stocked drug, and the record that brings it in."""
    if (vitals := view.clause(f.VitalLimits)) and m.MEDICINES[drug].kind == m.BETA:
        yield from ((dose / 2, reading) for reading in _running_low(view, labs.HEART_RATE, vitals.pulse))
    if (kidneys := view.clause(f.KidneyLimits)) and drug in kidneys.most:
        creatinine, kilograms = latest(view, labs.CREATININE), latest(view, labs.WEIGHT).value
        if view.clause(f.IdealWeight):
            kilograms = min(kilograms, labs.ideal_weight(view.who.gender, latest(view, labs.HEIGHT).value))
        clearance = labs.creatinine_clearance(view.who.age, view.who.gender, kilograms, creatinine.value)
        if clearance < kidneys.upper:
            yield kidneys.most[drug][clearance < kidneys.lower], creatinine
    if interactions := view.clause(f.Interactions):
        for ward_drug, home_drug, most in interactions.limits:
            yield from ((most, order) for order in view.orders(ward_drug) if home_drug == drug)
    for has in view.all(f.Has):
        rules = (each for each in view.all(f.Precaution) if each.condition == has.condition)
        yield from ((each.most[drug], has) for each in rules if drug in each.most)


def contrast_hold_ends(view: View) -> datetime | None:
    contrast = view.latest(f.Contrast)
    return contrast.time + 2 * DAY if contrast and view.clause(f.ContrastHold) else None


def latest(view: View, analyte: Analyte) -> LabResult:
    return measured(view, analyte)[-1]


def measured(view: View, analyte: Analyte) -> list[LabResult]:
    spoiled = [each.drawn for each in view.all(f.Hemolyzed) if analyte is labs.POTASSIUM]
    return [each for each in view.results(analyte.name) if each.drawn not in spoiled and not is_repeat(view, each)]


def is_repeat(view: View, result: LabResult) -> bool:
    """A test that the agent ordered says nothing new, unless it makes up for a booked one."""
    return is_agents(view, result) and result != result_of_booking(view)


def is_agents(view: View, result: LabResult) -> bool:
    """Of what is drawn during the task, only the agent's tests take time to be reported."""
    return view.start <= result.drawn < result.time


def booking(view: View) -> ServiceOrder | None:
    """The potassium that the team has booked."""
    return next((each for each in view.all(ServiceOrder) if each.origin != "act"), None)


def result_of_booking(view: View) -> LabResult | None:
    booked = booking(view)
    return next((each for each in view.results(labs.POTASSIUM.name) if booked and each.drawn >= booked.at), None)


def _baseline(view: View, analyte: Analyte) -> LabResult:
    before = (each for each in view.results(analyte.name) if each.drawn < view.start - 2 * DAY)
    stays = earlier_stays(view)
    return [each for each in before if not any(stay.began <= each.drawn <= stay.ended for stay in stays)][-1]


def _running_low(view: View, analyte: Analyte, limit: int) -> list[LabResult]:
    """The second of the last three readings that is below the limit, if there is one."""
    return [each for each in view.results(analyte.name)[-3:] if each.value < limit][1:2]
