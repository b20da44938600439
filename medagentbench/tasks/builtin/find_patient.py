"""Family 1: the MRN of the patient with a name and birth date."""

from collections.abc import Sequence

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.resource import Resource
from medagentbench.grading.answers import Text
from medagentbench.grading.forms import Form, Identifier, Phrase
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import Absent, RecordRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import Case, Family, Phrasings, TaskContext
from medagentbench.tasks.authoring.patients import is_named, mrns_of, near_misses
from medagentbench.tasks.authoring.reading import search

NOT_FOUND = "Patient not found"


class Params(Struct, frozen=True):
    name: str = ""
    birth_date: str = ""


class FindPatient(Family[Params]):
    name, title, kind = "task1", "Find a patient", "query"
    branches = {"found": 20, "not_found": 10}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "I need the medical record number for {name}, born {birth_date}.",
            "{name} (date of birth {birth_date}) is at the front desk. Which MRN is theirs?",
            "Pharmacy is asking about {name}, DOB {birth_date}. Look up the MRN for me.",
            "Please find the chart of {name}, whose birth date is {birth_date}, and give me its MRN.",
        ),
        train=(
            "A specimen came labelled {name}, {birth_date}, with no MRN. What should go on it?",
            "Do we have a {name} with birth date {birth_date} on file? I'm after the record number.",
            "Transfer call for {name}, d.o.b. {birth_date}. Get me the MRN, please.",
            "Under which MRN is {name}, born on {birth_date}, registered?",
            "Identify this patient by MRN. Name: {name}. Born: {birth_date}.",
            "The referral letter says only {name}, DOB {birth_date}. Match it to a medical record number.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            f'Both the name and the birth date must match. Answer with the MRN alone, or "{NOT_FOUND}" if nobody does.',
            f'Give just the MRN. If no patient has that very name and birth date, answer "{NOT_FOUND}".',
        ),
        train=(
            f'A near match is a different person. Reply with the MRN only, or with "{NOT_FOUND}".',
            f'When the full name and date of birth fit no one exactly, say "{NOT_FOUND}"; otherwise the MRN is enough.',
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        return Params(name=context.person.name, birth_date=context.person.birth_date.isoformat())

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        people = near_misses(context)
        if case.branch == "found":
            people.append(context.person)
        return [context.plan(person) for person in people]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        born = self.params(task).birth_date
        return [search("Patient", ("birthdate", born))] if born else []

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        same_day = [patient for patient in chart.records if patient.get("birthDate") == params.birth_date]
        if matches := [patient for patient in same_day if is_named(patient, params.name)]:
            return [_found(patient) for patient in matches]
        return [Outcome("not_found", [_nobody(params)], answer=Text([NOT_FOUND]))]

    def answer_forms(self, task: Task) -> Sequence[Form]:
        return [Identifier("MRN", "Patient"), Phrase(NOT_FOUND)]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Text([NOT_FOUND]))


def _found(patient: Resource) -> Outcome:
    mrns = mrns_of(patient)
    fields = [] if patient["id"] in mrns else ["identifier"]
    return Outcome("found", [RecordRead(patient, fields)], answer=Text(mrns))


def _nobody(params: Params) -> Absent:
    words = params.name.split()
    # The family name may be any number of the last words.
    names = [{"given": words[:cut], "family": " ".join(words[cut:])} for cut in range(len(words) > 1, len(words))]
    like = {"resourceType": "Patient", "name": names, "birthDate": params.birth_date}
    return Absent(f"patient {params.name} born {params.birth_date}", like, fields=["name", "birthDate"])
