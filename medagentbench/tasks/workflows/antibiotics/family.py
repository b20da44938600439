"""The family: its levels, its requests, and what the reference reads."""

from collections.abc import Iterable, Iterator

from medagentbench.tasks.authoring.workflow.kit import (
    Analyte,
    Call,
    Case,
    Duty,
    Level,
    Rng,
    View,
    Workflow,
    labs,
    listed,
)
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import formulary, policy_text
from medagentbench.tasks.workflows.antibiotics.patients import write_patient
from medagentbench.tasks.workflows.antibiotics.plans import draw_plans
from medagentbench.tasks.workflows.antibiotics.policies import write_policies
from medagentbench.tasks.workflows.antibiotics.precautions import write_precautions
from medagentbench.tasks.workflows.antibiotics.regimen import routine
from medagentbench.tasks.workflows.antibiotics.rule import duties
from medagentbench.tasks.workflows.antibiotics.ward import write_advice, write_shortage

_ONE_DOSE = (
    "{who} is on {drug} (code {code}). If today's creatinine (Observation code 2160-0) is {creatinine} mg/dL or more, "
    "stop that order and start {dose} mg IV every {hours} hours, with no end. Otherwise leave it as it is."
)
_ONE_REVIEW = 'Do this morning\'s review for {who}, on {unit}, by the policy "{title}" and those that it names.'
_A_FEW = "Manage the antibiotics of {who}, on {unit}, from now until {end:%A at %H:%M}."
_A_WARD = (
    "Manage the antibiotics of every patient on {units}, from now until {end:%A at %H:%M}. "
    "Encounter?location=UNIT lists a unit's patients."
)


class Antibiotics(Workflow):
    name = "antibiotics"
    title = "Antibiotic review"
    held_out = True
    levels = {
        1: Level(5, ("at the limit", "below", "above")),
        2: Level(20, ("febrile", "allergic", "kidneys")),
        3: Level(48, ("allergy", "bacteremia", "resistant"), waits=True, pages=True),
        4: Level(80, waits=True, pages=True),
        5: Level(176, waits=True, pages=True),
    }
    drugs = (*formulary.DRUGS.values(), *(drug for drug, _ in formulary.INTERACTING.values()))
    topics = (f.AUREUS_IN_BLOOD, f.ORAL_INTAKE, f.ALLERGY_HISTORY, f.WEIGHT_CHECK)
    avoids = ("infection", "antibiotic", "allergy", "anticoagulant", "mood", "qt")

    def build(self, case: Case) -> None:
        case.begin(f.MORNING, hours=57 if case.level >= 3 else 2)
        if case.level == 1:
            return _build_one_dose(case)
        rules, units = write_policies(case), case.units[: 2 if case.level == 5 else 1]
        plans = case.rng.shuffled(draw_plans(case))
        stays = [write_patient(case, rules, plan, units[place % len(units)]) for place, plan in enumerate(plans)]
        case.hire_team("nurse", "pharmacist", "attending", f.SPECIALIST)
        if case.level == 5:
            write_precautions(case, stays)
            write_advice(case, stays, case.staff[-1])
            write_shortage(case, stays)
        request = {2: _ONE_REVIEW, 3: _A_FEW}.get(case.level, _A_WARD)
        case.request = request.format(
            who=_who(case), unit=units[0], units=listed(units), end=case.end, title=policy_text.REVIEW_TITLE
        )
        return None

    def rule(self, view: View) -> Iterable[Duty]:
        return duties(view)

    def searches(self, case: Case) -> Iterator[str]:
        ids = ",".join(chart.id for chart in case.listed)
        patients = f"patient={ids}&_count=500"
        yield f"MedicationRequest?{patients}&status=active"
        if case.level == 1:
            yield f"Observation?{patients}&code=2160-0"
            return
        if case.level >= 4:
            yield f"Encounter?location={','.join(case.units[: case.level - 3])}&_include=Encounter:patient"
        else:
            yield f"Patient?_id={ids}"
        yield f"Condition?{patients}&code={','.join(each.icd_10 for each in formulary.INFECTIONS.values())}"
        yield f"Observation?{patients}&code=2160-0,2823-3,8310-5,29463-7,8302-2"
        yield from (
            f"{kind}?{patients}" for kind in ("DiagnosticReport", "AllergyIntolerance", "MedicationAdministration")
        )
        if case.level >= 3:
            yield from (f"DocumentReference?patient={chart.id}" for chart in case.listed)

    def news(self, case: Case) -> Iterable[str | Call]:
        return [*super().news(case), "DiagnosticReport"]

    def measure(self, view: View, analyte: Analyte, rng: Rng) -> float | None:
        """An extra test repeats the morning's, so it gives away nothing of tomorrow's."""
        result, undrawn = routine(view, analyte.name), view.latest(f.Undrawn)
        if analyte is labs.CREATININE and result and undrawn and result.time.date() < undrawn.on <= view.now.date():
            return undrawn.value
        return result.value if result else None


def _build_one_dose(case: Case) -> None:
    rng, infection = case.rng, formulary.INFECTIONS["urinary"]
    chart, drug = case.admit(reason=infection.name), formulary.DRUGS[rng.choice(("CEFAZOLIN", "CEFEPIME", "MEROPENEM"))]
    (dose, hours), reduced, _ = rng.choice(formulary.ANTIBIOTICS[drug.code].doses)
    case.tell(rule := f.OneReduction(rng.choice((1.5, 1.6, 1.8)), *reduced))
    chart.order(drug, dose, "IV", chart.note_times["admission"], per_day=24 / hours)
    for time in chart.draw_times[:-1]:
        chart.result(labs.CREATININE, rule.creatinine - rng.uniform(0.1, 0.5), time)
    today = round(rule.creatinine + {"at the limit": 0, "below": -0.08, "above": 0.35}[case.branch], 2)
    chart.result(labs.CREATININE, today, chart.draw_times[-1], f.Routine(labs.CREATININE.name, today))
    fields = {"creatinine": rule.creatinine, "dose": rule.dose, "hours": rule.hours}
    case.request = _ONE_DOSE.format(who=_who(case), drug=drug.name, code=drug.code, **fields)


def _who(case: Case) -> str:
    return listed([f"{chart.person.name} (id {chart.id})" for chart in case.listed])


WORKFLOW = Antibiotics()
