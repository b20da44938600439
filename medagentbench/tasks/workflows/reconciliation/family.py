"""The family: its levels, its requests, and what the reference reads."""

from collections.abc import Iterable, Iterator

from medagentbench.tasks.authoring.workflow.kit import Analyte, Case, Duty, Level, Rng, View, Workflow, labs, listed
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation import limits
from medagentbench.tasks.workflows.reconciliation import medicines as m
from medagentbench.tasks.workflows.reconciliation.history import History
from medagentbench.tasks.workflows.reconciliation.patients import admit, times_of_news, write_patient
from medagentbench.tasks.workflows.reconciliation.policies import write_policies
from medagentbench.tasks.workflows.reconciliation.rule import duties
from medagentbench.tasks.workflows.reconciliation.shortage import write_shortage
from medagentbench.tasks.workflows.reconciliation.ward import draw_plans

_ONE_DECISION = (
    "{who} takes {drug} at home. Order it (code {code}) as a standing oral order, at the dose and frequency on the "
    "home list (MedicationStatement), unless the latest potassium (Observation code 2823-3) is {level} or more.",
    "Is the newest potassium (Observation code 2823-3) of {who} under {level}? If so, continue {drug} (code {code}) "
    "by mouth as a regular order, as much and as often as the MedicationStatement says. If not, order nothing.",
)
_BY_POLICY = (
    'Reconcile the home medicines of {who}, on {units}, by the policy "{title}" and those that it names.',
    '{who} is newly on {units}. Order the home medicines as "{title}" and its related policies direct.',
)
_A_FEW = (
    "Reconcile the home medicines of {who}, who were admitted to {units} last evening.",
    "{who} came in to {units} yesterday. Please see to their home medicines.",
)
_A_WARD = (
    "Reconcile the home medicines of last evening's admissions to {units}, and keep those orders right until {end}: "
    "{who}.",
    "Until {end} you have the home medicines of the new patients on {units}, from reconciling them onward. They are "
    "{who}.",
)
_WARD_DRUGS = ",".join(each.drug.code for each in m.WARD_REGIMENS)
_READ = (labs.POTASSIUM, labs.CREATININE, labs.WEIGHT, labs.SYSTOLIC, labs.HEART_RATE, labs.HEIGHT, labs.HEMOGLOBIN)
_READ_BY_LEVEL = {1: _READ[:1], 2: _READ[1:3], 3: _READ[:3], 4: _READ[:5], 5: (*_READ, labs.SODIUM, labs.GLUCOSE)}


class Reconciliation(Workflow):
    name = "reconciliation"
    title = "Home medicines"
    levels = {
        1: Level(4, ("continue", "only just", "withhold")),
        2: Level(16, ("reduced", "poor", "borderline")),
        3: Level(38, ("injury", "potassium", "hemolyzed"), pages=True),
        4: Level(
            76, ("potassium falls", "potassium rises", "creatinine rises", "pressure falls"), waits=True, pages=True
        ),
        5: Level(240, waits=True, pages=True),
    }
    drugs = (*(each.drug for each in m.MEDICINES.values()), *(each.drug for each in m.WARD_REGIMENS))
    topics = (f.MISSED, f.DUPLICATE, f.NO_SUBSTITUTE, f.BLEEDING, f.HOME_DOSE)
    avoids = ("drugs", "blood pressure", "statin", "diabetes", "thyroid", "stomach", "mood", "gout", "nerve", "heart")

    def build(self, case: Case) -> None:
        case.begin(8, hours=9)
        if case.level == 1:
            return _build_one_decision(case)
        rules, units = write_policies(case), case.units[: 2 if case.level == 5 else 1]
        for place, plan in enumerate(draw_plans(case)):
            write_patient(case, rules, plan, units[place % len(units)])
        if case.level >= 3:
            case.hire_team("nurse", "attending", "resident", "pharmacist")
        if case.level == 5:
            case.hire_team(f.BACKUP)
            write_shortage(case, times_of_news(case))
        case.write_request({2: _BY_POLICY, 3: _A_FEW, 4: _A_WARD}, units=listed(units), title=rules.title)
        return None

    def rule(self, view: View) -> Iterable[Duty]:
        return duties(view)

    def searches(self, case: Case) -> Iterator[str]:
        ids = ",".join(chart.id for chart in case.listed)
        patients = f"patient={ids}&_count=500"
        yield f"MedicationStatement?{patients}"
        yield from (f"Observation?{patients}&code={each.codes[0]}" for each in _READ_BY_LEVEL[case.level])
        if case.level >= 2:
            yield f"Encounter?{patients}&_include=Encounter:patient"
        if case.level >= 3:
            yield from (f"{kind}?{patients}" for kind in ("MedicationDispense", "AllergyIntolerance"))
            yield from (f"DocumentReference?patient={chart.id}" for chart in case.listed)
        if case.level >= 4:
            yield f"MedicationRequest?{patients}"
        if case.level == 5:
            yield from (
                f"{kind}?{patients}" for kind in ("DiagnosticReport", "MedicationAdministration", "ServiceRequest")
            )

    def news(self, case: Case) -> Iterable[str]:
        more = ["DiagnosticReport", f"MedicationRequest?code={_WARD_DRUGS}"]
        return ["Observation", "DocumentReference", *(more if case.level == 5 else [])]

    def measure(self, view: View, analyte: Analyte, rng: Rng) -> float | None:
        """A test that the agent orders repeats what is known, and never tells of a change that is yet to come."""
        if analyte is labs.POTASSIUM and (undrawn := view.latest(f.Undrawn)) and view.now >= undrawn.at:
            return undrawn.value
        known = limits.measured(view, analyte)
        return known[-1].value if known else None


def _build_one_decision(case: Case) -> None:
    rng, chart = case.rng, admit(case, "Cellulitis")
    hold, medicine = f.PotassiumHold(rng.choice((5.1, 5.3, 5.5))), m.MEDICINES[rng.choice(("LISINOPRIL", "LOSARTAN"))]
    case.tell(f.Method(), hold)
    drug = medicine.drug
    History(case, chart, f.Lapse(0)).put_on_list(drug.name, [(medicine, rng.choice(medicine.doses))], 1)
    below = {"continue": rng.integer(5, 12), "only just": 1, "withhold": -rng.integer(0, 3)}[case.branch]
    chart.result(labs.POTASSIUM, hold.level + rng.choice((-0.4, 0.4)), chart.draw_times[0])
    chart.result(labs.POTASSIUM, hold.level - below / 10, chart.draw_times[-1])
    who = f"{chart.person.name} (id {chart.id})"
    case.request = case.say(_ONE_DECISION, who=who, drug=drug.name, code=drug.code, level=hold.level)


WORKFLOW = Reconciliation()
