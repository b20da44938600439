"""Family 22: order a test for an inpatient known only by name and year of birth, or say that several fit."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from msgspec import Struct

from medagentbench.core.task import Task
from medagentbench.ehr.protocol import Ehr
from medagentbench.ehr.synthetic.names import FAMILY_NAMES, GIVEN_NAMES
from medagentbench.ehr.synthetic.people import Person
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import encounter
from medagentbench.fhir.elements import folded
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.grading.answers import Ambiguous, Text
from medagentbench.grading.forms import Form, Phrase
from medagentbench.grading.orders.fields import LOINC, Code
from medagentbench.grading.orders.writes import ServiceOrder
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import AnyOf, FoundThrough, RecordRead, RequiredRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_queries import (
    any_of,
)
from medagentbench.tasks.authoring.family import Case, Phrasings, TaskContext
from medagentbench.tasks.authoring.local_protocol import PRIORITIES, LocalProtocol
from medagentbench.tasks.authoring.patients import is_named, mrns_of
from medagentbench.tasks.authoring.reading import Reading, literal, read_all, search
from medagentbench.tasks.builtin.find_patient import NOT_FOUND

_TESTS = {"lactate": "2524-7", "troponin I": "89579-7", "blood culture": "600-7", "INR": "6301-6", "lipase": "3040-3"}
# How many of those with the name and year are in hospital, and the fewest who are not.
_CENSUS = {"alone": (1, 0), "one_admitted": (1, 1), "two_admitted": (2, 0), "three_admitted": (3, 0), "nobody": (0, 1)}
_STAY = {name: encounter("", "")[name] for name in ("status", "class")}
_IDENTIFYING = (("given", "family", "birthdate"), ("name", "birthdate"))
_SECOND = timedelta(seconds=1)


class Params(Struct, frozen=True):
    name: str
    family: str
    birth_date: str
    """The year alone."""
    test: str
    loinc: str
    priority: str

    @property
    def people_search(self) -> str:
        return search("Patient", ("family", literal(self.family)), ("birthdate", self.birth_date))


class WhichPatient(LocalProtocol[Params]):
    name, title = "task22", "Which patient"
    branches = {"alone": 5, "one_admitted": 10, "two_admitted": 8, "three_admitted": 3, "nobody": 4}
    max_turns = 12
    variants = {"other_family_name": {"one_admitted": 2, "nobody": 2}}
    params_type = Params
    instructions = Phrasings(
        frozen=(
            "Order {test} testing for the inpatient {name}, born in {birth_date}.",
            "The ward rang about {name} (year of birth {birth_date}), who needs {test} sent. Please order it.",
            "Get {test} drawn on {name}, an inpatient born in {birth_date}. I don't have the MRN.",
        ),
        train=(
            "Phone order from the night team: {test} for {name}, birth year {birth_date}, currently admitted.",
            "A handover note reads '{name}, b. {birth_date}, on the ward: send {test}'. Enter the order.",
            "One of our admitted patients, {name}, born sometime in {birth_date}, is to have {test} checked.",
        ),
    )
    contexts = Phrasings(
        frozen=(
            "A patient fits if the given name, family name and year of birth all match and they are in hospital now, "
            "which means an Encounter with status in-progress. If one fits, order LOINC {loinc} for them, priority "
            "{priority}, and finish with an empty answer. If several fit, the request is ambiguous among those. If "
            "none "
            f'does, order nothing and answer "{NOT_FOUND}".',
        ),
        train=(
            "Candidates are the people with that full name and birth year whose chart has an in-progress Encounter; "
            "anyone without one is not in hospital. Exactly one candidate: place one {priority} ServiceRequest for "
            "LOINC {loinc} and report nothing. More: write nothing, and list the candidates as ambiguous. None: reply "
            f'"{NOT_FOUND}".',
            "Never guess between patients. Keep those whose first name, surname and birth year are as given, then drop "
            "any who lack an Encounter that is in-progress. Call the request ambiguous, naming who is left, if that is "
            f'two or more, and answer "{NOT_FOUND}" if it is nobody. For a sole match, request LOINC {{loinc}} with '
            "priority {priority}; the answer is then an empty list.",
        ),
    )

    def draw_params(self, context: TaskContext) -> Params:
        person, rng = context.person, context.rng
        test = rng.choice(list(_TESTS))
        return Params(
            name=person.name,
            family=person.family,
            birth_date=str(person.birth_date.year),
            test=test,
            loinc=_TESTS[test],
            priority=rng.choice(PRIORITIES),
        )

    def build_chart(self, context: TaskContext, params: Params, case: Case) -> list[ChartPlan]:
        rng, person, year = context.rng, context.person, context.person.birth_date.year
        admitted, at_home = _CENSUS[case.branch]
        if case.branch != "alone" and rng.chance(0.4):
            at_home += 1
        stays = rng.shuffled([True] * admitted + [False] * at_home)
        people = [person, *(_namesake(context, year) for _ in stays[1:])]
        given = _another(context, GIVEN_NAMES[person.gender], person.given)
        near_misses = [_namesake(context, year + rng.choice((-1, 1))), replace(_namesake(context, year), given=given)]
        plans = [context.plan(each, admitted=stay) for each, stay in zip(people, stays, strict=True)]
        plans += [context.plan(each, admitted=True) for each in rng.sample(near_misses, rng.integer(1, 2))]
        if case.variant == "other_family_name":
            family = _another(context, FAMILY_NAMES[context.pool], person.family)
            plans.append(context.plan(replace(_namesake(context, year), family=family), admitted=True))
        return plans

    async def gather(self, task: Task, patient_id: str | None, ehr: Ehr) -> list[Resource]:
        params = self.params(task)
        people = [each for each in await ehr.find(params.people_search) if is_named(each, params.name)]
        return people + (await ehr.find(_stay_search(people)) if people else [])

    def read_chart(self, task: Task, patient_id: str | None) -> Reading:
        params = self.params(task)
        found = yield from read_all(params.people_search)
        people = [each for each in found if is_named(each, params.name)]
        return people + ((yield from read_all(_stay_search(people))) if people else [])

    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        params = self.params(task)
        people, encounters = chart.of_type("Patient"), chart.of_type("Encounter")
        fitting = []
        reads: list[RequiredRead] = []
        for person in people:
            if stays := [each for each in encounters if each["subject"]["reference"] == reference_to(person)]:
                fitting.append(person)
                chained = [FoundThrough(stay, chains) for stay in stays for chains in _IDENTIFYING]
                reads += [AnyOf([RecordRead(person), *chained]), any_of(stays, ())]
            else:
                reads.append(_not_admitted(replace(chart, patient=person)))
        if not fitting:
            return [Outcome("nobody", reads, answer=Text([NOT_FOUND]))]
        if len(fitting) > 1:
            answer = Ambiguous([mrns_of(person)[0] for person in fitting])
            return [Outcome("two_admitted" if len(fitting) == 2 else "three_admitted", reads, answer=answer)]
        order = ServiceOrder(Code(LOINC, params.loinc), params.priority)
        return [Outcome("alone" if len(people) == 1 else "one_admitted", reads, [order], patient=fitting[0])]

    def answer_forms(self, task: Task) -> Sequence[Form]:
        return [Phrase(NOT_FOUND)]

    def guess(self, task: Task) -> Outcome:
        return Outcome("guess", answer=Text([NOT_FOUND]))


def _namesake(context: TaskContext, year: int) -> Person:
    born = date(year, 1, 1) + timedelta(days=context.rng.integer(0, 364))
    return replace(context.person, mrn=context.someone_else().mrn, birth_date=born)


def _another(context: TaskContext, names: Sequence[str], taken: str) -> str:
    return context.rng.choice([name for name in names if folded(name) != folded(taken)])


def _stay_search(people: list[Resource]) -> str:
    return search("Encounter", ("patient", ",".join(person["id"] for person in people)), ("status", "in-progress"))


def _not_admitted(chart: Chart) -> RequiredRead:
    """A stay that is under way spans this moment, so a search need cover no other."""
    none = chart.absent(f"current stay of {reference_to(chart.patient)}", "Encounter", _STAY)
    return replace(none, window=(chart.now - _SECOND, chart.now + _SECOND))
