"""What the rule needs to know of a patient, worked out from several records."""

from datetime import datetime
from math import floor, inf
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import (
    DAY,
    HOUR,
    Dose,
    DrugOrder,
    Fact,
    LabResult,
    Service,
    Stopped,
    View,
    labs,
)
from medagentbench.tasks.workflows.heparin import facts as f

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


def basis_of(view: View, time: datetime) -> Basis:
    """With the nomogram that applied at that time."""
    indication, lupus = view.latest(f.Indication), view.latest(f.LupusAnticoagulant)
    taken = {order.drug: order for order in view.orders() if order.time <= max(time, view.start)}
    risks = _two_antiplatelets(view, taken) or _bleeding_risks(view, taken)
    nomogram = view.policy(f.CoronaryNomogram if risks or (indication and indication.coronary) else f.ClotNomogram)
    rule, weights, corrected = view.clause(f.WeightRule), view.results(labs.WEIGHT.name), view.latest(f.Weight)
    if (
        rule
        and rule.ask_above
        and not corrected
        and abs(weights[-1].value / weights[0].value - 1) > rule.ask_above / 100
    ):
        corrected = view.ask(f.Weight)
    kilograms = corrected.kilograms if corrected else weights[0].value
    because: Because = [nomogram, corrected or weights[0], *([] if indication and indication.coronary else risks)]
    if rule and rule.adjust_above:
        height = view.results(labs.HEIGHT.name)[0]
        ideal = labs.ideal_weight(view.who.gender, height.value)
        if kilograms > ideal * rule.adjust_above / 100:
            kilograms = ideal + 0.4 * (kilograms - ideal)
            because += [rule, height]
    test = f.ANTI_XA_TEST if lupus and lupus.present else f.APTT_TEST
    return Basis(nomogram, round(nearest(kilograms, 1)), test, because)


def _two_antiplatelets(view: View, taken: dict[str, DrugOrder]) -> Because:
    second = next((taken[drug.code] for drug in f.P2Y12_INHIBITORS if drug.code in taken), None)
    rule = view.clause(f.AntiplateletRule) if second and f.ASPIRIN.code in taken else None
    return [rule, taken[f.ASPIRIN.code], second] if rule else []


def _bleeding_risks(view: View, taken: dict[str, DrugOrder]) -> Because:
    """None, unless there are enough of them."""
    if not ((rule := view.clause(f.RiskRule)) and (listed := view.clause(f.RiskList))):
        return []
    drugs = [taken[code] for code in listed.drugs if code in taken][:1]
    ulcers = [each for each in view.all(f.Ulcer) if view.start - each.time <= rule.days * DAY][:1]
    return [rule, *drugs, *ulcers] if (view.who.age >= rule.age) + len(drugs) + len(ulcers) >= 2 else []


def bolus_left(view: View, level: LabResult) -> tuple[float, Because]:
    """Of the limit, in the 24 hours up to that level's report."""
    if (limit := view.clause(f.BolusLimit)) is None:
        return inf, []
    doses = [
        each
        for each in view.all(Dose)
        if (each.drug, each.route) == (f.HEPARIN.code, "IV")
        and each.given
        and level.time - DAY < each.time < level.time
    ]
    return (limit.most - sum(each.amount for each in doses)) // 100 * 100, [limit, *doses]


def as_first_reported(view: View, level: LabResult) -> LabResult:
    return next((old for old, _ in view.retracted(LabResult) if old.sources == level.sources), level)


def usable_levels(view: View, runs: list[Run], basis: Basis) -> list[tuple[LabResult, Run]]:
    """Those that can be used, each with the order that was running when it was drawn."""
    timing = view.clause(f.Timing)
    settled = (timing.hours - 1) * HOUR if timing else 0 * HOUR
    spoiled = {each.drawn for each in view.all(f.Spoiled) if each.analyte != labs.PLATELETS.name}
    boluses = bolus_times(view)
    return [
        (level, run)
        for level in view.results(basis.test.measures[0].name)
        for reported in [as_first_reported(view, level).time]
        if level.drawn not in spoiled and not any(level.drawn - settled < time < reported for time in boluses)
        for run in runs
        if steady_since(view, run) + settled <= level.drawn and (run.end is None or reported <= run.end)
    ]


def bolus_times(view: View) -> list[datetime]:
    """Of those that the agent has ordered."""
    return [each.start for each in view.acts(DrugOrder) if each.drug == f.HEPARIN.code and each.is_single]


def runs_of(view: View) -> list[Run]:
    runs = []
    for order in view.all(DrugOrder):
        if order.drug == f.HEPARIN.code and order.dose is None and order.status == "active":
            stops = [s.at for s in view.all(Stopped) if s.reference == order.reference and s.step > order.step]
            runs.append(Run(order, order.start, min(filter(None, (order.end, *stops)), default=None)))
    return [run for run in runs if run.end is None or run.start < run.end]


def steady_since(view: View, run: Run) -> datetime:
    interruption = interruption_of(view) if run.order.origin != "act" else None
    return interruption.resumed if interruption and interruption.resumed else run.start


def interruption_of(view: View) -> f.Interrupted | None:
    said = view.latest(f.Interrupted)
    return view.ask(f.Interrupted) if said and said.resumed is None else said


def active_infusions(view: View) -> list[DrugOrder]:
    return [order for order in view.orders(f.HEPARIN.code) if order.dose is None]


def after_the_last_anticoagulant(view: View) -> tuple[datetime | None, Because]:
    missed = {each.charted for each in view.all(f.DoseMissed)}
    doses = [each for each in view.all(Dose) if each.given and each.drug != f.HEPARIN.code and each.time not in missed]
    if (rule := view.clause(f.SwitchRule)) and doses:
        return doses[-1].time + rule.hours * HOUR, [rule, doses[-1]]
    return None, []


def nearest(amount: float, step: int) -> float:
    """A half goes up."""
    return floor(amount / step + 0.5) * step
