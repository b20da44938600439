"""Find evals that could never fail, or never pass, before any agent meets them.

Under `count: 0`, a typing mistake passes every agent for ever. One that is certain is refused when an eval is created.
The rest depend on the datasets, which may yet change, so they are only named.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from fnmatch import fnmatchcase
from itertools import islice
from typing import NamedTuple

from medagentbench.errors import MedAgentBenchError
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.resource import FhirError, Resource
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.search import parse_search
from medagentbench.grading.criteria.cards import CardCriterion
from medagentbench.grading.criteria.cds_feedback import CdsFeedback
from medagentbench.grading.criteria.elements import Element, sought_by_field, sought_by_parameter
from medagentbench.grading.criteria.evals import EvalFields
from medagentbench.grading.criteria.facts import find
from medagentbench.grading.criteria.interaction import Interaction, split_path
from medagentbench.grading.criteria.paths import values_at
from medagentbench.grading.criteria.state import Expectation, FhirResourceState, PortalStateMatch
from medagentbench.simulators.cds.hooks import REQUIRED_CONTEXT
from medagentbench.simulators.cds.operations import operations_for
from medagentbench.simulators.kinds import CDS, FHIR, PAYER, ROUTES
from medagentbench.simulators.payer.operations import OPERATIONS
from medagentbench.tasks.files.clinic import Clinic
from medagentbench.tasks.files.snapshot import TaskSnapshot

_SAMPLED = 200  # Records of a type that are looked through.
_NEAR = 0.85
_HL7 = ("http://hl7.org/fhir/", "http://terminology.hl7.org/")
_SYSTEMS = {
    "loinc": "http://loinc.org",
    "snomed": "http://snomed.info/sct",
    "rxnorm": "http://www.nlm.nih.gov/research/umls/rxnorm",
    "cpt": "http://www.ama-assn.org/go/cpt",
    "ucum": "http://unitsofmeasure.org",
    "npi": "http://hl7.org/fhir/sid/us-npi",
    **{name: f"http://hl7.org/fhir/sid/{name}" for name in ("icd-9-cm", "icd-10", "icd-10-cm", "ndc", "cvx")},
}


class Problem(NamedTuple):
    message: str
    is_certain: bool = False


def warnings_about(tasks: Iterable[TaskSnapshot], clinic: Clinic) -> Iterator[str]:
    for task in tasks:
        for number, each in enumerate(task.evals, 1):
            for problem in problems_with(each, task, clinic):
                yield f"Task {task.name}, eval {number} ({each.label}): {problem.message}."


def problems_with(check: EvalFields, task: TaskSnapshot, clinic: Clinic) -> list[Problem]:
    problems: Iterable[Problem] = ()
    match criterion := check.parsed:
        case FhirResourceState():
            problems = _ChartLint(criterion.resource_type, task, clinic).of_state(criterion)
        case PortalStateMatch():
            problems = _at_the_payer(criterion, clinic)
        case Interaction():
            problems = _of_interaction(criterion, task, clinic)
        case CardCriterion():
            problems = _of_cards(criterion, task, clinic)
    return list(dict.fromkeys(problems))


class _ChartLint:
    def __init__(self, resource_type: str, task: TaskSnapshot, clinic: Clinic) -> None:
        self._type = resource_type
        self._task = task
        self._clinic = clinic

    def of_state(self, criterion: FhirResourceState) -> Iterator[Problem]:
        yield from self.of_search(criterion.query)
        for field in criterion.wanted:
            try:
                problems = [each for sought in sought_by_field(self._type, field) for each in self._of_value(*sought)]
            except ValueError as error:
                problems = [Problem(f"{field.path} selects nothing: {error}", is_certain=True)]
            if not problems and criterion.count == 0 and self._selects_nothing(field, criterion.written):
                problems = [Problem(f"{field.path} selects nothing in the datasets' records of type {self._type}")]
            yield from problems

    def of_search(self, query: str) -> Iterator[Problem]:
        for criterion in parse_search(f"{self._type}?{query}").criteria:
            kind = criterion.parameter.kind
            if criterion.chain:
                if all(self._finds_nothing(*each.split("?", 1)) for each in criterion.chained_searches):
                    yield Problem(f"no dataset holds a match for {criterion.name}.{criterion.chain}")
            elif kind == "reference" and criterion.modifier is None:
                for named_type, name in criterion.values:
                    yield from _unless_held(
                        self._clinic, [named_type] if named_type else criterion.parameter.targets, name
                    )
            elif kind == "token" and criterion.modifier in (None, "not"):
                for sought in sought_by_parameter(self._type, criterion):
                    yield from self._of_value(*sought)

    def _of_value(self, element: Element, value: str) -> Iterator[Problem]:
        if element.codes and value.casefold() not in map(str.casefold, element.codes):
            codes = get_close_matches(value, element.codes, 1) or element.codes[:20]
            yield from self._unless_in_use(
                value, f"no {element.name} is {value[:60]}. Write {' or '.join(codes)}", True
            )
        elif element.name in ("system", "url") and element == "uri":
            if (problem := _system_problem(value)) and not (":" in value and value in self._task.instruction):
                yield from self._unless_in_use(value, *problem)
        elif element.name == "reference" and element == "string":
            named_type, _, name = value.rpartition("/")
            if not named_type and not value.startswith(("#", "urn:")):
                yield from self._unless_in_use(value, f"a reference names its type, as in Patient/{value[:60]}", True)
            elif named_type.isalpha():
                yield from _unless_held(self._clinic, [named_type], name)
        elif element.name == "id":
            yield from _unless_held(self._clinic, [self._type], value)

    def _unless_in_use(self, value: str, message: str, is_certain: bool) -> Iterator[Problem]:
        """Real records break the standard, and a criterion may be about just those."""
        if not any(dumps(value) in dumps(record) for record in self._sample()):
            yield Problem(message, is_certain)

    def _selects_nothing(self, field: Expectation, written: bool) -> bool:
        """A filter may rightly match nothing, and so may a path that another eval expects the agent to fill."""
        others = [each.parsed for each in self._task.evals if isinstance(each.parsed, FhirResourceState)]
        is_expected = any(each.path == field.path for other in others if other.count != 0 for each in other.fields)
        if field.expected is None or "where(" in field.path or is_expected or not (sample := self._sample()):
            return False
        if written:  # The agent's records may hold more than the datasets', but are likely to make the same choices.
            choice = re.match(r"(medication|value|effective|occurrence|onset|performed)[A-Z]\w+", field.path)
            names = {name for record in sample for name in record}
            return bool(choice and choice[0] not in names and any(name.startswith(choice[1]) for name in names))
        with suppress(MedAgentBenchError):
            return not any(values_at(field.path, record) for record in sample)
        return False

    def _sample(self) -> list[Resource]:
        return list(islice(find(self._clinic.charts, self._type, []), _SAMPLED))

    def _finds_nothing(self, resource_type: str, query: str) -> bool:
        with suppress(FhirError):  # Too costly to tell.
            return not any(find(self._clinic.charts, resource_type, [query]))
        return False


def _system_problem(system: str) -> Problem | None:
    if system in _SYSTEMS.values():
        return None
    plain = _plain(system)
    meant = _SYSTEMS.get(plain) or next((each for each in _SYSTEMS.values() if _plain(each) == plain), None)
    if meant or (system.startswith("https:") and (meant := system.replace("https", "http", 1)).startswith(_HL7)):
        return Problem(f"no code has the system {system[:200]}. Write {meant}", is_certain=True)
    if ":" not in system:
        return Problem(f"a system is a URI, such as {_SYSTEMS['loinc']}, and {system[:60]} is none", is_certain=True)
    if system.startswith(_HL7) and not get_close_matches(system, _SYSTEMS.values(), 1, 0.95):
        return None
    return Problem(f"neither the datasets nor the instruction use {system[:200]}")


def _plain(system: str) -> str:
    return re.sub(r"^(https?://)?(www\.)?|/$", "", system.casefold())


def _unless_held(clinic: Clinic, types: Iterable[str], name: str) -> Iterator[Problem]:
    types = list(types)
    if not any(clinic.charts.read(each, name) for each in types or RESOURCE_TYPES):
        yield Problem(f"no dataset holds {types[0] if len(types) == 1 else 'a record with the id'} {name[:100]}")


def _at_the_payer(criterion: PortalStateMatch, clinic: Clinic) -> Iterator[Problem]:
    if clinic.payer is None:
        return
    members = [*clinic.payer.members, *clinic.members]
    known = {
        "memberid": [each.member_id for each in members],
        "membername": [each.name for each in members],
        "patientid": [each.patient_id or "" for each in members],
        "planid": [clinic.payer.plan_of(each).id for each in members],
    }
    if clinic.payer.providers:
        known["providernpi"] = [each.npi for each in clinic.payer.providers]
    for field in criterion.wanted:
        values, name = known.get(field.path.replace("_", "").lower()), field.expected
        if values is not None and isinstance(name, str) and name.casefold() not in map(str.casefold, values):
            yield Problem(f"the payer knows no {field.path} {name[:100]}")


def _of_interaction(criterion: Interaction, task: TaskSnapshot, clinic: Clinic) -> Iterator[Problem]:
    if criterion.path is None or (criterion.status or 0) >= 400:
        return
    path = re.sub(rf"^({'|'.join(ROUTES.values())})/", "", split_path(re.sub(r"\{\w+\}", "*", criterion.path))[0])
    first, _, rest = path.partition("/")
    routes = {PAYER: OPERATIONS, CDS: operations_for(())}
    owners = [name for name, each in routes.items() if any(one.path.partition("/")[0] == first for one in each)]
    owner = FHIR if first in RESOURCE_TYPES else next(iter(owners), None)
    if owner and criterion.simulator in ROUTES and criterion.simulator != owner:
        yield Problem(f"/{first} is a route of {owner}, not of {criterion.simulator}", is_certain=True)
    if owner == FHIR:
        if re.fullmatch(r"[A-Za-z0-9.-]+", rest) and criterion.method != "PUT":
            yield from _unless_held(clinic, [first], rest)
        query = [each for each in criterion.path.partition("?")[2].split("&") if not re.search(r"[*{]", each)]
        try:
            yield from _ChartLint(first, task, clinic).of_search("&".join(query))
        except FhirError as refusal:
            yield Problem(str(refusal).partition(". ")[0])
    elif owner and "*" not in path:
        if not any(fnmatchcase(path, re.sub(r"\{\w+\}", "*", each.path)) for each in routes[owner]):
            yield Problem(f"{owner} has no route /{path}")
        elif first == "hooks":
            yield from _of_hook(rest, clinic)


def _of_cards(criterion: CardCriterion, task: TaskSnapshot, clinic: Clinic) -> Iterator[Problem]:
    if criterion.hook:
        yield from _of_hook(criterion.hook, clinic)
    if criterion.patient_id and clinic.has_ehr:
        yield from _unless_held(clinic, ["Patient"], criterion.patient_id.removeprefix("Patient/"))
    canned = [card for cards in clinic.cds.cards.values() for card in cards] if clinic.cds else []
    has_a_service = task.triggers or "://" in task.instruction
    if not isinstance(criterion, CdsFeedback) or criterion.count != 0 or has_a_service:
        return
    if canned and not any(criterion.is_about({"uuid": "", **card, "service": "canned"}) for card in canned):
        yield Problem("it matches none of the canned cards")


def _of_hook(hook: str, clinic: Clinic) -> Iterator[Problem]:
    offered = clinic.cds.hooks if clinic.cds else list(REQUIRED_CONTEXT)
    if hook in offered:
        return
    near = None if hook in REQUIRED_CONTEXT else get_close_matches(hook, [*offered, *REQUIRED_CONTEXT], 1, _NEAR)
    if near:
        yield Problem(f"there is no hook {hook}. Write {near[0]}", is_certain=True)
    else:
        yield Problem(f"the hook {hook} is not among the simulator's hooks, so it is never fired")
