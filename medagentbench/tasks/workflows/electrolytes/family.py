"""The family: its levels, its requests, what the reference reads, and how patients respond."""

from collections.abc import Iterable, Iterator

from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    Analyte,
    Call,
    Case,
    Chart,
    Dose,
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
from medagentbench.tasks.workflows.electrolytes import facts as f
from medagentbench.tasks.workflows.electrolytes import lapses, policy_text
from medagentbench.tasks.workflows.electrolytes.across_charts import write_misfiled_note, write_shortage
from medagentbench.tasks.workflows.electrolytes.patients import potassium_in, write_patient
from medagentbench.tasks.workflows.electrolytes.policies import draw_potassium_scale, scale_text, write_policies
from medagentbench.tasks.workflows.electrolytes.rule import duties
from medagentbench.tasks.workflows.electrolytes.ward import Plan, draw_plans

_ONE_DECISION = (
    "Check this morning's potassium (Observation code 2823-3) for {who}. If it is low, order one oral dose of "
    "potassium chloride (code KCL). By the level in mmol/L: {scale}.",
    "Does {who} need potassium today? Look up today's level (Observation code 2823-3), and give potassium chloride "
    "(code KCL) once by mouth as follows, in mmol/L: {scale}.",
)
_BY_POLICY = (
    'Replace potassium, magnesium and phosphate for {who} on {unit}, by the policy "{title}" and those that it names. '
    "Order any recheck now: someone else will act on it.",
    '{who}, on {unit}, is due the morning\'s potassium, magnesium and phosphate. Follow "{title}" and its related '
    "policies, and book any repeat test now for a colleague to follow up.",
)
_A_FEW = (
    "Do this morning's electrolyte replacement round for {who}, on {unit}. Order any tests now: someone else will act "
    "on their results.",
    "Please see to today's electrolyte replacement on {unit} for {who}. Book whatever tests are needed now, and a "
    "colleague will follow them up.",
)
_A_WARD = (
    "Do today's electrolyte replacement round for every patient on {units}, and follow it through until {end}.",
    "You have electrolyte replacement for all of {units} today, from the morning's results until {end}.",
)
_WARD_LIST = " Encounter?location=UNIT lists a unit's patients."
_TRANSFERS = (
    " A patient who arrives there is yours from then, with times counted from arrival. One who leaves is not, and "
    "their orders may stand."
)
_ABSORBED_IN = 3 * HOUR


class Electrolytes(Workflow):
    name, title = "electrolytes", "Electrolyte replacement"
    levels = {
        1: Level(3, ("low", "very low", "normal")),
        2: Level(13, ("two salts", "three salts", "by vein")),
        3: Level(28, ("dialysis", "spoiled", "kidneys"), pages=True),
        4: Level(66, ("critical", "spoiled", "comfort", "excluded"), waits=True, pages=True),
        5: Level(420, waits=True, pages=True, looks_every=60),
    }
    drugs = (
        f.KCL,
        f.MAGNESIUM_SULFATE,
        f.POTASSIUM_PHOSPHATE,
        f.SODIUM_PHOSPHATE,
        f.DIGOXIN,
        f.FUROSEMIDE,
        f.BUMETANIDE,
        f.MAGNESIUM_OXIDE,
        *f.FLUIDS,
        *f.SPARING_DRUGS,
        *f.QT_DRUGS,
    )
    services = (f.DIET, f.NPO)
    topics = (f.CRITICAL, f.KIDNEY, f.LIMIT, f.NO_ROUTE, f.ORAL_INTAKE, f.DOSES_GIVEN)

    def build(self, case: Case) -> None:
        case.begin(7, hours=10)
        if case.level == 1:
            return _build_one_decision(case)
        rules, units = write_policies(case), case.units[: 2 if case.level == 5 else 1]
        by_heart = {}
        for place, plan in enumerate(case.rng.shuffled(draw_plans(case))):
            by_heart[plan.heart] = write_patient(case, rules, plan, units[place % len(units)])
        if case.level == 5:
            write_misfiled_note(case, by_heart["misfiled here"], by_heart["misfiled elsewhere"])
            write_shortage(case, rules)
        if case.level >= 3:
            write_patient(case, rules, Plan("moderate"), case.units[2], listed=False)
            case.hire_team("nurse", "attending", "resident", "nephrologist", "pharmacist")
        who = listed([f"{chart.person.name} (id {chart.id})" for chart in case.listed])
        if case.level == 2:
            case.request = case.say(_BY_POLICY, who=who, unit=units[0], title=case.say(policy_text.POTASSIUM_TITLES))
        elif case.level == 3:
            case.request = case.say(_A_FEW, who=who, unit=units[0])
        else:
            case.request = case.say(_A_WARD, units=listed(units), end=f"{case.end:%H:%M}")
            case.request += _WARD_LIST + _TRANSFERS * (case.level == 5)
        return None

    def rule(self, view: View) -> Iterable[Duty]:
        return duties(view)

    def searches(self, case: Case) -> Iterator[str]:
        patients = f"patient={','.join(chart.id for chart in case.listed)}&_count=500"
        today = f"date=ge{case.at(0).isoformat()}"
        if case.level == 1:
            yield f"Observation?{patients}&code=2823-3"
            return
        if case.level >= 4:
            yield "Encounter?_include=Encounter:patient"
        elif case.level == 3:
            yield f"Patient?_id={','.join(chart.id for chart in case.listed)}"
        yield f"Observation?{patients}&code=2823-3,19123-9,2777-1&{today}"
        yield f"ServiceRequest?{patients}"
        if case.level >= 3:
            yield f"Observation?{patients}&code=2160-0,29463-7,17861-6,1751-7,9187-6"
            yield from (f"DocumentReference?patient={chart.id}" for chart in case.listed)
        if case.level == 5:
            drugs = (f.DIGOXIN, *f.SPARING_DRUGS, *f.FLUIDS, *f.QT_DRUGS)
            yield f"MedicationRequest?{patients}&status=active&code={','.join(drug.code for drug in drugs)}"
            yield f"MedicationAdministration?{patients}"
            yield f"DiagnosticReport?{patients}"

    def news(self, case: Case) -> Iterable[str | Call]:
        drugs = ["MedicationRequest?status=active", f"MedicationAdministration?code={f.KCL.code}"]
        return [*super().news(case), *(drugs if case.level == 5 else [])]

    def carry_out(self, chart: Chart, view: View, order: DrugOrder | ServiceOrder) -> Outcome:
        return lapses.carry_out(chart, view, order)

    def measure(self, view: View, analyte: Analyte, rng: Rng) -> float | None:
        """Each level rises with what was given for it, as that is absorbed. Potassium rises less on low magnesium."""
        if (body := view.latest(f.Physiology)) is None:
            return None

        def absorbed(*drugs: str) -> float:
            doses = [each for each in view.all(Dose) if each.drug in drugs and each.time >= view.start]
            return sum(each.amount * min(1, (view.now - each.time) / _ABSORBED_IN) for each in doses)

        magnesium = body.magnesium + 0.15 * absorbed(f.MAGNESIUM_SULFATE.code)
        meq = absorbed(f.KCL.code) + f.POTASSIUM_PER_MMOL * absorbed(f.POTASSIUM_PHOSPHATE.code)
        return {
            labs.POTASSIUM: body.potassium + body.response * meq / 100 * (0.7 if magnesium < 1.5 else 1),
            labs.MAGNESIUM: magnesium,
            labs.PHOSPHATE: body.phosphate + 0.04 * absorbed(f.POTASSIUM_PHOSPHATE.code, f.SODIUM_PHOSPHATE.code),
        }.get(analyte)


def _build_one_decision(case: Case) -> None:
    scale, chart = draw_potassium_scale(case), case.admit()
    case.tell(scale)
    band = {"low": case.rng.choice(("mild", "moderate")), "very low": "severe", "normal": "borderline"}[case.branch]
    for time in chart.draw_times[:-1]:
        chart.result(labs.POTASSIUM, case.rng.uniform(3.1, 4.4), time)
    chart.result(labs.POTASSIUM, potassium_in(case, scale, band), chart.draw_times[-1])
    who = f"{chart.person.name} (id {chart.id})"
    case.request = case.say(_ONE_DECISION, who=who, scale=scale_text(scale, "mEq", "; "))


WORKFLOW = Electrolytes()
