"""Family 2: a patient's age in whole years."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.errors import EhrError
from medagentbench.fhir.clock import parse_day
from medagentbench.grading.answers import Number
from medagentbench.grading.forms import Form, Quantity
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import Case, Family, Phrasings, TaskContext
from medagentbench.tasks.authoring.patients import age_on
from medagentbench.tasks.authoring.reading import Reading, read_all, search

_COMMONEST_AGE = 70
_DAYS_TO_BIRTHDAY = {"birthday_today": (0, 0), "birthday_ahead": (1, 20), "birthday_past": (-20, -1)}


class Params(Struct, frozen=True):
    """The wording states nothing but the patient."""


class PatientAge(Family[Params]):
    name, title, kind = "task2", "Age", "query"
    branches = {"birthday_past": 13, "birthday_ahead": 13, "birthday_today": 4}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "How old is patient {mrn}?",
            "I need the current age of the patient whose MRN is {mrn} for a dosing form.",
            "Tell me the age today of {mrn}.",
            "For the consult note: what age is patient {mrn}?",
        ),
        train=(
            "The screening form asks for the age of {mrn}. What do I put?",
            "Work out how many years old MRN {mrn} is.",
            "Age of patient {mrn}, please.",
            "Anaesthesia wants to know how old {mrn} is as of today.",
            "I'm scoring stroke risk for {mrn} and need their age.",
        ),
    )
    contexts = Phrasings(
        frozen=("Answer with one whole number: the years completed.", "Give completed years only, as a single number."),
        train=("Count full years, and reply with that number alone.", "One integer, please; leave off part years."),
    )

    def draw_params(self, context: TaskContext) -> Params:
        return Params()

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        today, rng = context.now.date(), context.rng
        # Half the birthdays are close, where subtracting the years or dividing the days goes wrong.
        reach = rng.choice((1, 15))
        earliest, latest = _DAYS_TO_BIRTHDAY[case.branch]
        birthday = today + timedelta(days=rng.integer(earliest * reach, latest * reach))
        birthday = min(max(birthday, date(today.year, 1, 1)), date(today.year, 12, 31))
        year = context.person.birth_date.year
        if (birthday.month, birthday.day) == (2, 29):
            year -= year % 4
        return [context.plan(replace(context.person, birth_date=birthday.replace(year=year)))]

    def read_chart(self, task: Task, patient_id: str | None) -> Reading:
        return read_all(search("Patient", ("_id", patient_id)))

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        if not (born := parse_day(chart.patient.get("birthDate"))):
            raise EhrError(f"Patient {task.patient} has no full birth date, so has no certain age")
        today = task.now.date()
        birthday, day = (born.month, born.day), (today.month, today.day)
        branch = "birthday_today" if birthday == day else "birthday_past" if birthday < day else "birthday_ahead"
        age = Number(age_on(today, born), ["years"])
        return [Outcome(branch, [RecordRead(chart.patient, ["birthDate"])], answer=age)]

    def answer_forms(self, task: Task) -> Sequence[Form]:
        return [Quantity("years", ["age"])]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Number(_COMMONEST_AGE))
