"""What the rule needs to know of a patient, worked out from several records."""

from datetime import datetime
from math import sqrt
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import DAY, HOUR, MINUTE, Dose, DrugOrder, Fact, LabResult, View, labs
from medagentbench.tasks.workflows.electrolytes import facts as f

Because = list[Fact | None]
TO_CHART = 5 * MINUTE
_PER_UNIT = {f.KCL.code: 1, f.POTASSIUM_PHOSPHATE.code: f.POTASSIUM_PER_MMOL}
_PER_LITRE = {drug.code: meq for drug, meq in f.FLUIDS.items()}
_AS_IV_FUROSEMIDE = {(f.FUROSEMIDE.code, "IV"): 1, (f.FUROSEMIDE.code, "oral"): 0.5}
_AS_IV_FUROSEMIDE |= {(f.BUMETANIDE.code, route): 40 for route in ("IV", "oral")}


class Kidneys(NamedTuple):
    share: float  # Of each dose: 1, a half, or 0 for a patient who is excluded.
    because: Because


class Potassium(NamedTuple):
    """A dose of either salt."""

    time: datetime
    meq: float
    source: Fact

    @property
    def is_phosphate(self) -> bool:
        return isinstance(self.source, DrugOrder) and self.source.drug == f.POTASSIUM_PHOSPHATE.code


def kidneys_of(view: View) -> Kidneys:
    if (rule := view.clause(f.KidneyRule)) is None:
        return Kidneys(1, [])
    if (dialysis := view.latest(f.OnDialysis)) and dialysis.applies:
        return Kidneys(0, [rule, dialysis])
    creatinines, weight = view.results(labs.CREATININE.name), view.results(labs.WEIGHT.name)[-1]
    # Where a later test only repeats the morning's value, the morning's is the one that must have been seen.
    morning = [each for each in creatinines if each.drawn <= view.start][-1]
    creatinine = morning if morning.value == creatinines[-1].value else creatinines[-1]
    reweighed = view.latest(f.Reweighed)
    kilograms = reweighed.kilograms if reweighed else weight.value
    clearance = labs.creatinine_clearance(view.who.age, view.who.gender, kilograms, creatinine.value)
    if clearance < rule.halve_below:
        return Kidneys(0 if clearance < rule.exclude_below else 0.5, [rule, creatinine, reweighed or weight])
    if rule.rise and creatinine.value - min(each.value for each in creatinines) >= rule.rise:
        return Kidneys(0.5, [rule, creatinine])
    overnight = [each for each in view.results(f.URINE.name) if each.drawn > view.start - 12 * HOUR]
    if (urine := view.clause(f.UrineRule)) and overnight:
        total = sum(each.value for each in overnight) + sum(each.millilitres for each in view.all(f.UnchartedUrine))
        if total / 12 / kilograms < urine.least:
            return Kidneys(0.5, [urine, *overnight])
    return Kidneys(1, [creatinine] if view.retracted(LabResult) else [])


def route_of(view: View) -> tuple[str, Fact | None]:
    if (change := view.latest(f.RouteChange)) and change.at <= view.now:
        return "oral" if change.able else "IV", change
    said = view.latest(f.ByMouth) if view.clause(f.RouteRule) else None
    if said and said.able is None:
        said = view.ask(f.ByMouth)
    is_default = said is None or (said.able and said.origin == "record")
    return "IV" if said and not said.able else "oral", None if is_default else said


def cardiac_risk(view: View, level: LabResult) -> Because:
    """What puts the patient at risk, if anything does, for a decision on that level."""
    if digoxin := view.orders(f.DIGOXIN.code):
        return [digoxin[0]]
    if (arrhythmia := view.latest(f.Arrhythmia)) and arrhythmia.applies:
        return [arrhythmia]
    rule, tracing = view.clause(f.QtRule), view.latest(f.Tracing)
    if not (rule and tracing and tracing.qt * sqrt(tracing.rate / 60) >= rule.at_least):
        return []
    if (listed := view.clause(f.QtList)) and (orders := view.orders(*listed.drugs)):
        return [rule, tracing, listed, orders[0]]
    if (added := view.clause(f.QtAddition)) and level.drawn >= added.drawn_from and (orders := view.orders(added.drug)):
        return [rule, tracing, added, orders[0]]
    return []


def refeeding_dose(view: View, phosphate: LabResult) -> tuple[int, Because]:
    rule, intake = view.clause(f.RefeedingRule), view.latest(f.PoorIntake)
    if not (rule and intake and intake.days >= rule.days and phosphate.value < rule.below):
        return 0, []
    weights = [each for each in view.results(labs.WEIGHT.name) if each.drawn >= view.start - 180 * DAY]
    highest = max(weights, key=lambda each: each.value)
    has_lost = weights[-1].value <= highest.value * (100 - rule.percent) / 100
    return (rule.dose, [rule, intake, highest]) if has_lost else (0, [])


def binding_instruction(view: View) -> f.Instruction | None:
    said, rota = view.latest(f.Instruction), view.clause(f.Rota)
    is_binding = said and rota and view.clause(f.InstructionRule) and said.author == rota.names[said.time.hour >= 12]
    return said if is_binding else None


def loop_diuretics(view: View) -> tuple[float, Because]:
    """What was given in the 24 hours before the round, as mg of IV furosemide."""
    doses = [
        each
        for each in view.all(Dose)
        if each.given and (each.drug, each.route) in _AS_IV_FUROSEMIDE and view.start - DAY < each.time <= view.start
    ]
    return sum(each.amount * _AS_IV_FUROSEMIDE[each.drug, each.route] for each in doses), [*doses]


def corrected_calcium(view: View) -> tuple[float, Because]:
    calcium, albumin = view.results(f.CALCIUM.name)[-1], view.results(f.ALBUMIN.name)[-1]
    return calcium.value + 0.8 * (4 - albumin.value), [calcium, albumin]


def usable(view: View, analyte: str) -> list[LabResult]:
    spoiled, today = {each.drawn for each in view.all(f.Spoiled)}, view.start.date()
    return [each for each in view.results(analyte) if each.drawn.date() == today and each.drawn not in spoiled]


def potassium_given(view: View) -> list[Potassium]:
    """Since midnight: what the patient really received before the round, and of what the agent has ordered."""
    earlier = [
        Potassium(dose.time, dose.amount, dose)
        for dose in view.all(Dose)
        if dose.drug == f.KCL.code and dose.given and dose.time.date() == view.start.date() and dose.time < view.start
        if (outcome := outcome_of(view, dose)) is None or outcome.received
    ]
    received = {order: shortfall.received for order, shortfall in shortfalls(view)}
    ordered = [
        Potassium(order.start, received.get(order, order.dose or 0) * _PER_UNIT[order.drug], order)
        for order in view.acts(DrugOrder)
        if order.drug in _PER_UNIT and received.get(order) != 0
    ]
    return earlier + ordered


def shortfalls(view: View) -> list[tuple[DrugOrder, f.Shortfall]]:
    """Each with the dose that fell short. A record that is made active again is another dose."""
    orders = view.acts(DrugOrder)[::-1]
    return [
        (next(one for one in orders if one.reference == each.order and one.start + TO_CHART <= each.time), each)
        for each in view.all(f.Shortfall)
    ]


def potassium_in_fluids(view: View) -> tuple[float, Because]:
    """All that has run in, or will, between the two midnights."""
    midnight, stopped = view.start.replace(hour=0), view.latest(f.FluidsStopped)
    orders = [each for each in view.all(DrugOrder) if _PER_LITRE.get(each.drug) and each.origin != "act"]
    total = 0.0
    for order in orders:
        end = min(filter(None, (midnight + DAY, order.end, stopped.at if stopped else None)))
        total += max(0, (end - max(order.start, midnight)) / HOUR) * (order.rate or 0) * _PER_LITRE[order.drug] / 1000
    return total, [*orders]


def outcome_of(view: View, dose: Dose) -> f.DoseReceived | None:
    said = next((each for each in view.all(f.DoseReceived) if each.charted == dose.time), None)
    return view.ask(f.DoseReceived) if said and said.received is None else said
