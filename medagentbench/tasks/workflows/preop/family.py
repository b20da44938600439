"""The family: its levels, its requests, and what the reference reads."""

from collections.abc import Iterable, Iterator, Sequence

from medagentbench.tasks.authoring.workflow.kit import (
    DAY,
    Analyte,
    Call,
    Case,
    Duty,
    Fact,
    LabResult,
    Level,
    Rng,
    ServiceOrder,
    View,
    Workflow,
    labs,
)
from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f
from medagentbench.tasks.workflows.preop import holds
from medagentbench.tasks.workflows.preop.booking import Booking, book
from medagentbench.tasks.workflows.preop.history import History
from medagentbench.tasks.workflows.preop.policies import USUAL_RISKS, write_further_policies, write_policies
from medagentbench.tasks.workflows.preop.results import Results
from medagentbench.tasks.workflows.preop.rule import duties
from medagentbench.tasks.workflows.preop.schedule import draw_plans
from medagentbench.tasks.workflows.preop.special import write_special

_ONE_DECISION = (
    "{who} has surgery next week (see Appointment). If there is no hemoglobin (Observation code 718-7) from the {days} "
    "days before the day of surgery, order a blood count (code CBC) for now. Otherwise order nothing.",
    "Will the last hemoglobin (Observation code 718-7) of {who} be over {days} days old on the date of the operation "
    "in Appointment? Only if so, request a blood count (code CBC) today.",
)
_BY_POLICY = (
    'Prepare {who} for next week\'s operation, by the policy "{title}" and those that it names.',
    '{who} is having surgery next week. See to the medicines and tests as "{title}" and its related policies direct.',
)
_A_FEW = (
    "Prepare these patients from next week's surgical list: {who}.",
    "{who} are booked for operations next week. Please get them ready.",
)
_A_LIST = (
    "Prepare next week's surgical list, and keep its orders right until {end} today. The patients are {who}.",
    "Until {end} today you look after the preparation of everyone booked for surgery next week: {who}.",
)
_UNITS = ("Main OR", "East OR", "West OR")
_ROLES = ("surgeon", "anesthesiologist", "cardiologist", "internist")


class Preop(Workflow):
    name = "preop"
    title = "Surgical list"
    levels = {
        1: Level(4, ("valid", "expired", "expires first")),
        2: Level(26, ("low risk", "high risk", "kidneys")),
        3: Level(48, ("moved", "replaced"), pages=True),
        4: Level(84, ("postponed", "cancelled", "greater", "creatinine"), waits=True, pages=True),
        5: Level(260, waits=True, pages=True),
    }
    drugs = tuple(each.drug for each in c.MEDICINES)
    services = (c.HBA1C_TEST, c.INR, c.TYPE_AND_SCREEN, c.DEVICE_CHECK, *c.BEDS)
    topics = (
        f.RECENT_STENT,
        f.NOT_OPTIMIZED,
        f.UNLISTED,
        f.ANESTHESIA_PLAN,
        f.STENT_DATE,
        f.CURRENT_MEDICINES,
        f.NOT_REACHED,
    )
    shared = (f.SurgeryDay, f.Operation, f.Diagnosis, f.Stent, f.Clot, LabResult, f.Tested)
    avoids = ("blood pressure", "diabetes", "heart", *labs.CHEMISTRY, *labs.BLOOD_COUNT)

    def build(self, case: Case) -> None:
        case.now -= case.now.weekday() * DAY
        case.begin(8, hours=9)
        case.units = case.rng.shuffled(_UNITS)
        if case.level == 1:
            return _build_one_decision(case)
        rules = write_policies(case)
        further = write_further_policies(case) if case.level == 5 else None
        for place, plan in enumerate(draw_plans(case)):
            chart = case.outpatient(case.units[place % 2 if case.level >= 4 else 0], ages=(54, 84))
            booking = Booking(case, chart, rules.risks, plan)
            History(booking, rules).write()
            Results(booking, rules).write()
            if further:
                write_special(booking, further)
            booking.write()
        if case.level >= 3:
            case.hire_team(*_ROLES)
        if further:
            case.hire("pharmacist")
            case.hire("scheduler")
        case.write_request({2: _BY_POLICY, 3: _A_FEW, 4: _A_LIST}, title=rules.title)
        return None

    def rule(self, view: View) -> Iterable[Duty]:
        return duties(view)

    def searches(self, case: Case) -> Iterator[str]:
        ids = ",".join(chart.id for chart in case.listed)
        patients = f"patient={ids}&_count=500"
        yield f"Appointment?{patients}"
        if case.level == 1:
            yield f"Observation?{patients}&code=718-7"
            return
        yield f"Patient?_id={ids}"
        yield f"Observation?{patients}&code=718-7,2160-0,4548-4,29463-7"
        yield f"MedicationRequest?{patients}&status=active"
        yield f"Condition?{patients}&code={','.join(code for _, code in c.DIAGNOSES)}"
        yield from (f"{kind}?{patients}" for kind in ("DiagnosticReport", "ServiceRequest"))
        if case.level >= 3:
            yield from (f"DocumentReference?patient={chart.id}" for chart in case.listed)

    def news(self, case: Case) -> Iterable[str | Call]:
        return [*super().news(case), *["DiagnosticReport"] * (case.level == 5)]

    def measure(self, view: View, analyte: Analyte, rng: Rng) -> float | None:
        """A test that the agent has done today repeats what is known, and never tells of a change that is to come."""
        return next((each.value for each in reversed(holds.results(view, analyte.name))), None)

    def is_harmless(self, view: View, act: Fact, spare: Sequence[Fact]) -> bool:
        """Which tests are needed is half of the work, and the policy forbids any other."""
        return not isinstance(act, ServiceOrder) and super().is_harmless(view, act, spare)


def _build_one_decision(case: Case) -> None:
    rng, chart = case.rng, case.outpatient(case.units[0])
    days, until = rng.choice((30, 45, 60)), rng.integer(8, 11)
    case.tell(f.Method(), f.Risks(USUAL_RISKS), f.Validity({labs.CBC.code: days}))
    book(case, chart, rng.choice(c.OPERATIONS).greater, case.now.date() + until * DAY)
    beyond = {"valid": -rng.integer(3, 12), "expired": rng.integer(20, 60), "expires first": rng.integer(3, 6)}
    drawn = case.at(10, day=until - days - beyond[case.branch])
    chart.result(labs.HEMOGLOBIN, rng.uniform(12, 15), drawn, f.Tested(labs.CBC.code, drawn.date()))
    case.request = case.say(_ONE_DECISION, who=f"{chart.person.name} (id {chart.id})", days=days)


WORKFLOW = Preop()
