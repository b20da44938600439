"""What the rule needs to know of a patient, worked out from several records."""

from datetime import datetime
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import DAY, HOUR, Dose, DrugOrder, Fact, LabResult, View, labs
from medagentbench.tasks.workflows.electrolytes import facts as f

Because = list[Fact | None]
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
    # A later test repeats the morning's value, so the morning's is the one that must have been seen.
    creatinine = [each for each in creatinines if each.time <= view.start][-1]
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
    return Kidneys(1, [])


def route_of(view: View) -> tuple[str, Fact | None]:
    if (change := view.latest(f.RouteChange)) and change.at <= view.now:
        return "oral" if change.able else "IV", change
    said = view.latest(f.ByMouth) if view.clause(f.RouteRule) else None
    if said and said.able is None:
        said = view.ask(f.ByMouth)
    is_default = said is None or (said.able and said.origin == "record")
    return "IV" if said and not said.able else "oral", None if is_default else said


def cardiac_risk(view: View) -> Fact | None:
    arrhythmia = view.latest(f.Arrhythmia)
    return next(iter(view.orders(f.DIGOXIN.code)), arrhythmia if arrhythmia and arrhythmia.applies else None)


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
    """Since midnight: what the patient really received before the round, and what the agent has ordered."""
    earlier = [
        Potassium(dose.time, dose.amount, dose)
        for dose in view.all(Dose)
        if dose.drug == f.KCL.code and dose.given and dose.time.date() == view.start.date() and dose.time < view.start
        if (outcome := outcome_of(view, dose)) is None or outcome.received
    ]
    ordered = [
        Potassium(order.start, (order.dose or 0) * _PER_UNIT[order.drug], order)
        for order in view.acts(DrugOrder)
        if order.drug in _PER_UNIT
    ]
    return earlier + ordered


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
