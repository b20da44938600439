"""Family 1: the MRN of the patient with a name and birth date."""

from medagentbench.core.task import Task
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.grading.answers import Text
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import Absent, RecordRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import Family, Params, Phrasings, TaskContext
from medagentbench.tasks.authoring.patients import is_named, mrns_of, near_misses
from medagentbench.tasks.authoring.reading import search

NOT_FOUND = "Patient not found"


class FindPatient(Family):
    name, title, kind = "task1", "Find a patient", "query"
    branches = {"found": 20, "not_found": 10}
    defaults = {"name": "", "birth_date": ""}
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
        return {"name": context.person.name, "birth_date": context.person.birth_date.isoformat()}

    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        people = near_misses(context) + ([context.person] if branch == "found" else [])
        return [context.plan(person) for person in people]

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        born = task.params["birth_date"]
        return [search("Patient", ("birthdate", born))] if born else []

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        name, born = task.params["name"], task.params["birth_date"]
        matches = [each for each in chart.records if each.get("birthDate") == born and is_named(each, name)]
        if matches:
            return [
                Outcome(
                    "found",
                    [RecordRead(each, ["identifier"] if each["id"] not in mrns_of(each) else [])],
                    answer=Text(mrns_of(each)),
                )
                for each in matches
            ]
        words = name.split()
        # The family name may be any number of the last words.
        names = [{"given": words[:cut], "family": " ".join(words[cut:])} for cut in range(len(words) > 1, len(words))]
        like = {"resourceType": "Patient", "name": names, "birthDate": born}
        nobody = Absent(f"patient {name} born {born}", like, fields=["name", "birthDate"])
        return [Outcome("not_found", [nobody], answer=Text([NOT_FOUND]))]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Text([NOT_FOUND]))
