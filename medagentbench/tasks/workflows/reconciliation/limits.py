"""What withholds a medicine or limits its dose today. A level has only some of the clauses."""

from collections.abc import Iterator

from medagentbench.tasks.authoring.workflow.kit import DAY, Analyte, Fact, LabResult, View, labs
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation import medicines as m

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
    if view.clause(f.ContrastHold) and kind == m.BIGUANIDE:
        yield from view.all(f.Contrast)[:1]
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
            kilograms = min(kilograms, ideal_weight(view.who.gender, latest(view, labs.HEIGHT).value))
        clearance = labs.creatinine_clearance(view.who.age, view.who.gender, kilograms, creatinine.value)
        if clearance < kidneys.upper:
            yield kidneys.most[drug][clearance < kidneys.lower], creatinine
    if interactions := view.clause(f.Interactions):
        for ward_drug, home_drug, most in interactions.limits:
            yield from ((most, order) for order in view.orders(ward_drug) if home_drug == drug)


def ideal_weight(gender: str, centimetres: float) -> float:
    return (45.5 if gender == "female" else 50) + 0.9 * (centimetres - 152)


def latest(view: View, analyte: Analyte) -> LabResult:
    spoiled = [each.drawn for each in view.all(f.Hemolyzed) if analyte is labs.POTASSIUM]
    return [each for each in view.results(analyte.name) if each.drawn not in spoiled and not is_repeat(each)][-1]


def is_repeat(result: LabResult) -> bool:
    """Only a test that the agent ordered is reported later than it was drawn, and it says nothing new."""
    return result.time > result.drawn


def _baseline(view: View, analyte: Analyte) -> LabResult:
    return [each for each in view.results(analyte.name) if each.drawn < view.start - 2 * DAY][-1]


def _running_low(view: View, analyte: Analyte, limit: int) -> list[LabResult]:
    """The second of the last three readings that is below the limit, if there is one."""
    return [each for each in view.results(analyte.name)[-3:] if each.value < limit][1:2]
