"""The family: its levels, its requests, and what the reference reads."""

from collections.abc import Iterable, Iterator

from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    Analyte,
    Call,
    Case,
    Chart,
    DrugOrder,
    Duty,
    Level,
    Outcome,
    Rng,
    ServiceOrder,
    View,
    Workflow,
    labs,
    listed,
)
from medagentbench.tasks.workflows.heparin import facts as f
from medagentbench.tasks.workflows.heparin import lapses, model, policy_text
from medagentbench.tasks.workflows.heparin.patients import level_in, write_patient
from medagentbench.tasks.workflows.heparin.policies import draw_nomogram, table_text, write_policies
from medagentbench.tasks.workflows.heparin.rule import duties
from medagentbench.tasks.workflows.heparin.ward import draw_plans

_ONE_DECISION = (
    "{who} is on an IV heparin infusion (code HEPARIN), with a dosing weight of {kg} kg. Adjust its rate, in unit/h, "
    "by the latest aPTT (Observation code 14979-9): {table}. Change the active MedicationRequest, or stop it and "
    "write another. Order nothing else.",
    "Titrate the IV heparin drip (code HEPARIN) of {who}, who is dosed at {kg} kg, to the newest aPTT (Observation "
    "code 14979-9): {table}. Give the rate in unit/h, by editing or replacing the active MedicationRequest, and do no "
    "more.",
)
_BY_POLICY = (
    'Start a heparin infusion for {who}, for {reason}, by the policy "{title}" and those that it names. Order the '
    "first level now: someone else will act on it.",
    '{who} has {reason} and needs a heparin drip. Follow "{title}" and its related policies, and book the first level '
    "now for a colleague to follow up.",
)
_START = ("Start a heparin infusion for {who}, for {reason}.", "{who} needs a heparin drip begun for {reason}.")
_RUN_IT = (" Then run it until {end}.", " Look after it until {end}.")
_TAKE_OVER = (
    "Take over the heparin infusions of {who}, and run them until {end}. No levels are on order.",
    "The heparin drips of {who} are yours until {end}. Nobody has booked their next levels.",
)


class Heparin(Workflow):
    name, title = "heparin", "Heparin infusion"
    levels = {
        1: Level(5, ("low", "high", "in range")),
        2: Level(14, ("clot", "coronary", "clot")),
        3: Level(40, ("none", "bleed", "platelets"), waits=True, pages=True),
        4: Level(76, ("contaminated", "interrupted", "pump", "running"), waits=True, pages=True),
        5: Level(480, waits=True, pages=True, looks_every=120),
    }
    drugs = (f.HEPARIN, f.APIXABAN, f.ENOXAPARIN, f.ASPIRIN, *f.P2Y12_INHIBITORS, *f.ANTI_INFLAMMATORIES)
    services = (f.APTT_TEST, f.ANTI_XA_TEST, f.PLATELET_TEST)
    topics = (f.BLEEDING, f.PLATELET_FALL, f.RATE_LIMIT, f.OUT_OF_RANGE, f.INFUSION, f.TRUE_WEIGHT, f.RESTART)
    avoids = ("anticoagulant", "antiplatelet")

    def build(self, case: Case) -> None:
        case.begin(8, hours={1: 1, 2: 9, 3: 13, 4: 17}.get(case.level, 22))
        if case.level == 1:
            return _build_one_decision(case)
        rules, running, starts = write_policies(case), [], []
        for plan in case.rng.shuffled(draw_plans(case)):
            chart = write_patient(case, rules, plan, case.units[plan.unit])
            if plan.story in ("start", "switch"):
                starts.append(
                    {"who": _named(chart), "reason": "an NSTEMI" if plan.coronary else "a pulmonary embolism"}
                )
            else:
                running.append(chart)
        if case.level == 2:
            case.request = case.say(_BY_POLICY, title=case.say(policy_text.GENERAL_TITLES), **starts[0])
            return None
        case.hire_team("nurse", "attending", "resident", "hematologist", "proceduralist", "pharmacist")
        end, who = f"{case.end:%H:%M on %A}", listed([_named(chart) for chart in case.listed if chart in running])
        parts = [case.say(_TAKE_OVER, who=who, end=end)] if running else []
        case.request = " ".join([*parts, *(case.say(_START, **each) + case.say(_RUN_IT, end=end) for each in starts)])
        return None

    def rule(self, view: View) -> Iterable[Duty]:
        return duties(view)

    def searches(self, case: Case) -> Iterator[str]:
        ids = ",".join(chart.id for chart in case.listed)
        patients = f"patient={ids}&_count=500"
        yield f"MedicationRequest?{patients}&status=active&code={','.join(drug.code for drug in self.drugs)}"
        yield f"Observation?{patients}&code=14979-9{',3274-8,777-3,718-7,2160-0,29463-7,8302-2' * (case.level > 1)}"
        if case.level >= 3:
            yield from (f"DocumentReference?patient={chart.id}" for chart in case.listed)
        if case.level >= 2:
            yield f"Condition?{patients}"
        if case.level >= 4:
            yield f"Encounter?{patients}&_include=Encounter:patient"
        if case.level == 5:
            yield f"MedicationAdministration?{patients}"
            yield f"DiagnosticReport?{patients}"

    def news(self, case: Case) -> Iterable[str | Call]:
        codes = ",".join(drug.code for drug in (*f.P2Y12_INHIBITORS, *f.ANTI_INFLAMMATORIES))
        return [*super().news(case), *([f"MedicationRequest?code={codes}"] if case.level == 5 else [])]

    def carry_out(self, chart: Chart, view: View, order: DrugOrder | ServiceOrder) -> Outcome:
        return lapses.carry_out(view, order)

    def measure(self, view: View, analyte: Analyte, rng: Rng) -> float | None:
        return model.measure(view, analyte, rng)


def _build_one_decision(case: Case) -> None:
    """Only the three middle rows, with no bolus, and a weight that needs no rounding."""
    rng, chart = case.rng, case.admit(reason="Pulmonary embolism")
    drawn = draw_nomogram(case, f.ClotNomogram)
    _, low, right, high, _ = drawn.rows
    step, kilograms = low.change + low.change % 2, rng.choice((50, 75, 100))
    rows = (low._replace(bolus=0, change=step), right, high._replace(aptt=999, change=-step))
    case.tell(nomogram := f.ClotNomogram(0, 0, 0, rows))
    chart.tell(f.Weight(kilograms))
    chart.result(labs.WEIGHT, kilograms, chart.draw_times[0])
    chart.order(f.HEPARIN, None, "IV", case.now - 7 * HOUR, rate=rng.integer(7, 10) * 2 * kilograms)
    chart.result(f.APTT, level_in(case, drawn, rng.choice((1, 3))), case.now - 8 * HOUR)
    chart.result(f.APTT, level_in(case, drawn, {"low": 1, "in range": 2, "high": 3}[case.branch]), case.now - HOUR)
    case.request = case.say(_ONE_DECISION, who=_named(chart), kg=kilograms, table=table_text(nomogram, False, "; "))


def _named(chart: Chart) -> str:
    return f"{chart.person.name} (id {chart.id})"


WORKFLOW = Heparin()
