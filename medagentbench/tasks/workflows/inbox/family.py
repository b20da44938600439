"""The family: its levels, its requests, and what the reference reads."""

from collections.abc import Iterable, Iterator, Sequence

from medagentbench.tasks.authoring.workflow.kit import (
    DAY,
    Analyte,
    Call,
    Case,
    Chart,
    Duty,
    Fact,
    Level,
    Rng,
    ServiceOrder,
    View,
    Workflow,
    labs,
)
from medagentbench.tasks.workflows.inbox import facts as f
from medagentbench.tasks.workflows.inbox import policies, policy_text
from medagentbench.tasks.workflows.inbox.blood_rule import blood_duties
from medagentbench.tasks.workflows.inbox.blood_tests import write_response
from medagentbench.tasks.workflows.inbox.imaging_rule import imaging_duties
from medagentbench.tasks.workflows.inbox.overdue_rule import first_urgent_page, overdue_duties
from medagentbench.tasks.workflows.inbox.patients import write_patient
from medagentbench.tasks.workflows.inbox.plans import draw_plans

_ONE_RESULT = (
    "Look at today's potassium (Observation code 2823-3) for {who}. If it is {high} mmol/L or more, order a repeat "
    "(code K) for a day from {first} to {last} days from today. Otherwise order nothing.",
    "{who} had a potassium drawn this morning (Observation code 2823-3). Book another (code K) for {first} to {last} "
    "days ahead if it reaches {high} mmol/L, and leave it alone if not.",
)
_ONE_PATIENT = (
    'Deal with today\'s blood results for {who}, by the policy "{title}" and those that it names.',
    'This morning\'s blood tests are back for {who}. Follow "{title}" and its related policies.',
)
_THE_INBOX = (
    "{doctor} is away. Clear the results inbox: every Observation and DiagnosticReport dated {since} or later{until}. "
    "All are of clinic outpatients.",
    "Please work through the outpatient results of {doctor}, who is on leave: all Observations and DiagnosticReports "
    "from {since} onward{until}.",
)


class Inbox(Workflow):
    name = "inbox"
    title = "Results inbox"
    levels = {
        1: Level(3, ("high", "near", "higher")),
        2: Level(16, ("potassium near", "hemoglobin near", "thyrotropin near")),
        3: Level(34, ("critical", "bleed", "thyroid"), pages=True),
        4: Level(90, ("hemolyzed", "late result"), waits=True, pages=True),
        5: Level(245, waits=True, pages=True),
    }
    drugs = (f.LEVOTHYROXINE, f.FUROSEMIDE, f.AMLODIPINE, *f.RAISE_POTASSIUM, *f.ANTICOAGULANTS)
    services = (f.TSH_TEST, f.FERRITIN, *f.MONITORING, *f.FOLLOW_UPS)
    topics = (f.URGENT, f.ONCOLOGY, f.SMOKING, f.IMPLANTS, f.MISSED_DOSES, f.IDENTITY, f.NO_RESPONSE, f.MISSED_TEST)
    shared = (f.Finding, f.EarlierFinding, f.Hospice, f.Declined, f.CancerTreated, f.Fill, f.Hypertension)
    avoids = ("smoking", "thyroid", "blood pressure", labs.CREATININE, labs.UREA)

    def build(self, case: Case) -> None:
        case.begin(9, hours=8)
        if case.level == 1:
            return _build_one_result(case)
        blood, imaging, further = policies.write_blood_policies(case), None, None
        if case.level >= 3:
            imaging = policies.write_imaging_policies(case)
            policies.write_cover(case)
            case.hire("nurse")
            case.hire("oncologist", title="Dr.")
        if case.level == 5:
            further = policies.write_further_policies(case)
            case.hire("laboratory")
            case.hire(f.DIRECTOR, title="Dr.")
        for plan in case.rng.shuffled(draw_plans(case)):
            write_patient(case, blood, imaging, further, plan)
        if case.level == 2:
            case.request = case.say(_ONE_PATIENT, who=_who(case), title=case.say(policy_text.INBOX_TITLES))
        else:
            until = f", with those that arrive before {case.end:%H:%M}" if case.level >= 4 else ""
            case.request = case.say(_THE_INBOX, doctor=f"Dr. {case.new_family_name()}", since=_since(case), until=until)
        return None

    def rule(self, view: View) -> Iterator[Duty]:
        yield from blood_duties(view)
        yield from overdue_duties(view)
        yield from imaging_duties(view)

    def searches(self, case: Case) -> Iterator[str]:
        ids = ",".join(chart.id for chart in case.listed)
        patients = f"patient={ids}&_count=500"
        if case.level == 1:
            yield f"Observation?{patients}&code=2823-3"
            return
        yield f"Observation?date=ge{_since(case)}&_count=100"
        yield f"Patient?_id={ids}"
        yield f"Observation?{patients}&code=718-7,98979-8&date=lt{_since(case)}"
        yield f"MedicationRequest?{patients}&status=active"
        if case.level >= 3:
            yield "DiagnosticReport?_count=100"
            yield from (f"DocumentReference?patient={chart.id}" for chart in case.listed)
            yield f"ServiceRequest?{patients}"
            yield f"Condition?{patients}&code=I10"
        if case.level == 5:
            codes = ",".join(each.codes[0] for each in (f.MCV, *(test.measures[0] for test in f.MONITORING)))
            yield f"Observation?{patients}&code={codes}&date=lt{_since(case)}"
            yield f"MedicationDispense?{patients}"

    def news(self, case: Case) -> Iterable[str | Call]:
        return [*super().news(case), "DiagnosticReport", *["MedicationDispense"] * (case.level == 5)]

    def measure(self, view: View, analyte: Analyte, rng: Rng) -> float | None:
        return next((each.value for each in view.all(f.TrueValue) if each.analyte == analyte.name), None)

    def react(self, chart: Chart, view: View, act: Fact) -> None:
        page, response = first_urgent_page(view), view.latest(f.Response)
        if page and response and page is act:
            write_response(chart, page, response.story)

    def is_harmless(self, view: View, act: Fact, spare: Sequence[Fact]) -> bool:
        """The rules forbid spare tests, and always ordering a repeat would dodge deciding whether one is due."""
        return not isinstance(act, ServiceOrder) and super().is_harmless(view, act, spare)


def _build_one_result(case: Case) -> None:
    rng, rule, chart = case.rng, policies.draw_potassium_rule(case.rng), case.outpatient()
    case.tell(rule)
    for time in chart.draw_times:
        chart.result(labs.POTASSIUM, rng.uniform(4.4, 5.7), time)
    above = {"near": rng.choice((-0.3, -0.1)), "high": rng.choice((0, 0.1)), "higher": 0.3}[case.branch]
    chart.result(labs.POTASSIUM, rule.high + above, case.at(7, rng.integer(5, 40)))
    case.request = case.say(_ONE_RESULT, who=_who(case), high=rule.high, first=rule.first, last=rule.last)


def _who(case: Case) -> str:
    return f"{case.listed[0].person.name} (id {case.listed[0].id})"


def _since(case: Case) -> str:
    return (case.now - f.INBOX_DAYS * DAY).date().isoformat()


WORKFLOW = Inbox()
