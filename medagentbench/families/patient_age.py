"""Family 2: a patient's age in whole years."""

from dataclasses import replace
from datetime import date, timedelta

from medagentbench.checks.answers import Number
from medagentbench.checks.looks import Saw
from medagentbench.checks.outcome import Outcome
from medagentbench.ehr.generated.plan import ChartPlan
from medagentbench.episode.task import Task
from medagentbench.errors import EhrError
from medagentbench.families.chart import Chart
from medagentbench.families.family import Family, Params, Phrasings, Setting
from medagentbench.families.patients import age_on
from medagentbench.families.reading import Reading, read_all, search
from medagentbench.fhir.clock import parse_day

_COMMONEST_AGE = 70
_DAYS_TO_BIRTHDAY = {"birthday_today": (0, 0), "birthday_ahead": (1, 20), "birthday_past": (-20, -1)}


class PatientAge(Family):
    name, title, kind = "task2", "Age", "query"
    branches = {"birthday_past": 13, "birthday_ahead": 13, "birthday_today": 4}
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

    def pose(self, setting: Setting) -> Params:
        return {}

    def plant(self, setting: Setting, params: Params, branch: str) -> list[ChartPlan]:
        today, draws = setting.now.date(), setting.draws
        # Half the birthdays are close, where subtracting the years or dividing the days goes wrong.
        reach = draws.choice((1, 15))
        birthday = today + timedelta(days=draws.integer(*(days * reach for days in _DAYS_TO_BIRTHDAY[branch])))
        birthday = min(max(birthday, date(today.year, 1, 1)), date(today.year, 12, 31))
        year = setting.person.birth_date.year
        year -= year % 4 if (birthday.month, birthday.day) == (2, 29) else 0
        return [setting.plan(replace(setting.person, birth_date=birthday.replace(year=year)))]

    def look(self, task: Task, patient_id: str | None) -> Reading:
        return read_all(search("Patient", ("_id", patient_id)))

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        if not (born := parse_day(chart.patient.get("birthDate"))):
            raise EhrError(f"Patient {task.patient} has no full birth date, so has no certain age")
        today = task.now.date()
        birthday, day = (born.month, born.day), (today.month, today.day)
        branch = "birthday_today" if birthday == day else "birthday_past" if birthday < day else "birthday_ahead"
        return [Outcome(branch, [Saw(chart.patient, ["birthDate"])], answer=Number(age_on(today, born), ["years"]))]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Number(_COMMONEST_AGE))
