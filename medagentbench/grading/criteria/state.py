"""Criteria on how things stand once the agent is done, whatever way it took."""

from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property, partial
from itertools import islice
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote, unquote

from pydantic import BeforeValidator, Field, field_validator, model_validator
from pydantic.alias_generators import to_camel, to_snake

from medagentbench.ehr.source import Source
from medagentbench.errors import MedAgentBenchError
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.r4_types import ANY, element_type
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.search import parse_search
from medagentbench.grading.criteria.criterion import Count, Criterion, Finding, SnakeData, Tolerance, counted, equals
from medagentbench.grading.criteria.expected import as_element, as_payer_field
from medagentbench.grading.criteria.facts import Attempt, Candidate, EndState, find
from medagentbench.grading.criteria.paths import check_path, values_at
from medagentbench.grading.values import quoted
from medagentbench.simulators.fields import Json
from medagentbench.simulators.kinds import FHIR, PAYER
from medagentbench.simulators.payer.operations import RECORD_TYPES

_MISSES_SHOWN = 5
_in_snake_case = cache(to_snake)  # The payer's field names are few.
_LOWER_CASE_CODES = ("status", "intent", "priority", "gender", "clinical-status", "verification-status")

# As a float, the code 250.10 would be searched for as 250.1.
Scalar = Annotated[
    str | int | float | bool, BeforeValidator(lambda value: repr(value) if isinstance(value, float) else value)
]


class Expectation(SnakeData):
    path: str = Field(min_length=1, max_length=1000, description="FHIRPath, such as code.coding.code.")
    expected: Any = Field(
        description="One of the values at the path must equal this. A list must equal them all; null means none."
    )

    def miss(self, record: Json, tolerance: float = 0.0) -> str | None:
        """How a record falls short, if it does."""
        values = values_at(self.path, record)
        if self.expected is None:
            met = not values
        elif isinstance(self.expected, list):
            met = equals(values, self.expected, tolerance)
        else:
            met = any(equals(value, self.expected, tolerance) for value in values)
        return None if met else f"{self.path} is {_shown(values)}, not {dumps(self.expected)}"


class StateCriterion(Criterion):
    resource_type: str
    fields: list[Expectation] = Field(default=[], description="What one and the same record must have.")
    count: Count = None
    tolerance: Tolerance = 0.0
    written: bool = Field(default=False, description="Look only at what was created or changed in this task run.")

    @field_validator("search", mode="before", check_fields=False)
    @classmethod
    def _has_values(cls, search: Any) -> Any:
        for name, given in search.items() if isinstance(search, dict) else ():
            if any(each is None or isinstance(each, dict) for each in (given if isinstance(given, list) else [given])):
                raise ValueError(f"give search.{name} a value, as text or a number, or leave it out")
        return search

    @property
    def _fewest(self) -> int:
        return 1 if self.count is None else self.count

    @cached_property
    def wanted(self) -> list[Expectation]:
        """What a record must have, each value in the type of its field."""
        return self._expectations()

    @abstractmethod
    def _expectations(self) -> list[Expectation]: ...

    def check(self, attempt: Attempt) -> Finding:
        misses = {each.name: self._misses_now(each) for each in attempt.candidates}
        matches = [name for name, missed in misses.items() if not missed]
        passed, reasoning = counted(len(matches), self.count, f"matching {self.resource_type}")
        too_few = not passed and len(matches) < self._fewest
        near = [name for name, missed in misses.items() if missed and too_few]
        nearest = sorted(near, key=lambda name: len(misses[name]))[:_MISSES_SHOWN]
        if matches:
            more = len(matches) - _MISSES_SHOWN
            reasoning += f" Matched: {', '.join(matches[:_MISSES_SHOWN])}{f' and {more} more' if more > 0 else ''}."
        reasoning += "".join(f" In {name}, {'; '.join(misses[name])}." for name in nearest)
        changed = [each for each in attempt.candidates if each.name in attempt.changes]
        called_for = [each.name for each in changed if self._calls_for(each, not misses[each.name])]
        return Finding(passed, reasoning, attempt.writes_to({*matches, *nearest}), called_for)

    def _misses_now(self, candidate: Candidate) -> list[str]:
        try:
            return [*candidate.misses, *self._misses(candidate.record)]
        except MedAgentBenchError:
            if not candidate.misses:
                raise
            return candidate.misses  # The search rules it out, so its fields can't leave the eval undecided.

    def _misses(self, record: Json | None) -> list[str]:
        return [miss for each in self.wanted if (miss := each.miss(record, self.tolerance))] if record else []

    def _calls_for(self, changed: Candidate, matches: bool) -> bool:
        """Whether the change made the record match or, where matches are counted, cease to."""
        matched = changed.before is not None and not self._misses(changed.before)
        return matches != matched and (matches or self.count is not None)


class FhirResourceState(StateCriterion):
    """Some resource of this type that matches the search has every one of the fields."""

    type: Literal["fhir-resource-state"]
    search: dict[str, Scalar | list[Scalar]] | str = Field(
        default={}, description="FHIR search parameters, as an object or a query string. A list repeats a parameter."
    )

    @property
    def needs(self) -> str:
        return FHIR

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        if self.resource_type not in RESOURCE_TYPES:
            raise ValueError(f"{self.resource_type[:100]} is no R4 resource type. Spell it as in ServiceRequest")
        if self.query:
            self._check_search()
        self._expectations()
        return self

    def _expectations(self) -> list[Expectation]:
        return [field.model_copy(update={"expected": self._typed(field)}) for field in self.fields]

    def _typed(self, field: Expectation) -> Any:
        return as_element(field.expected, check_path(field.path, self.resource_type, element_type), field.path)

    def _check_search(self) -> None:
        try:
            search = parse_search(f"{self.resource_type}?{self.query}")
        except FhirError as refusal:
            raise ValueError(
                f"search: {str(refusal).rstrip('.')}. What can't be searched for can go in fields"
            ) from None
        if len(search.criteria) < len(self.query.split("&")):
            raise ValueError("search: every parameter must have a value and narrow the search, unlike _sort or _count")
        for name, value in search.pairs:
            if name.partition(":")[0] in _LOWER_CASE_CODES and "|" not in value and not value.islower():
                raise ValueError(f"search: no {name} is {value[:60]}. Write the code in lower case")

    @property
    def query(self) -> str:
        if isinstance(self.search, str):
            return self.search.removeprefix(f"{self.resource_type}?").strip("?&")
        return "&".join(
            f"{quote(name, safe=':')}={quote(value if isinstance(value, str) else dumps(value), safe=',|/:')}"
            for name, given in self.search.items()
            for value in (given if isinstance(given, list) else [given])
        )

    def gather(self, state: EndState) -> list[Candidate]:
        parameters = self.query.split("&") if self.query else []
        changes = {name: each for name, each in state.changes.items() if each.type == self.resource_type}
        candidates = {}
        for name, change in changes.items():
            before = None if self.written else change.before
            candidates[name] = Candidate(
                name=name,
                record=change.after,
                misses=self._unmet(parameters, change.after, state.charts) if change.after else ["it was deleted"],
                before=before if before and not self._unmet(parameters, before, state.charts_before) else None,
            )
        if self.written:
            return list(candidates.values())
        found = {reference_to(each): each for each in find(state.charts, self.resource_type, parameters)}
        for name, resource in found.items():
            candidates.setdefault(name, Candidate(name=name, record=resource if self.fields else None))
        for resource in self._near(parameters, state.charts) if len(found) < self._fewest else ():
            misses = self._unmet(parameters, resource, state.charts)
            candidates.setdefault(name := reference_to(resource), Candidate(name=name, record=resource, misses=misses))
        return list(candidates.values())

    def _near(self, parameters: Sequence[str], charts: Source) -> list[Resource]:
        """A few of the records that the search would find with one parameter less."""
        near: list[Resource] = []
        for left_out in parameters:
            with suppress(FhirError):  # A wider search may be too costly, and it only serves to explain.
                rest = [each for each in parameters if each != left_out]
                near += islice(find(charts, self.resource_type, rest), _MISSES_SHOWN)
        return near

    def _unmet(self, parameters: Sequence[str], resource: Resource, charts: Source) -> list[str]:
        """Asking by id keeps the cost apart from the size of the charts."""
        misses = []
        for each in parameters:
            if not any(find(charts, self.resource_type, [each, f"_id={resource['id']}"])):
                (criterion,) = parse_search(f"{self.resource_type}?{each}").criteria
                has = _shown(criterion.parameter.elements(resource))
                misses.append(f"{criterion.name} is {has}, which does not match {unquote(each)}")
        return misses


class PortalStateMatch(StateCriterion):
    """Some record at the payer that matches the search has every one of the fields."""

    type: Literal["portal-state-match"]
    resource_type: Literal["prior_auth", "eligibility"]
    search: dict[str, Scalar] = Field(default={}, description="Fields and their values, such as memberId.")

    @property
    def needs(self) -> str:
        return PAYER

    def _expectations(self) -> list[Expectation]:
        fields = [*(Expectation(path=name, expected=value) for name, value in self.search.items()), *self.fields]
        return [field.model_copy(update={"expected": self._typed(field)}) for field in fields]

    def _typed(self, field: Expectation) -> Any:
        name = check_path(field.path, self.resource_type, partial(_payer_field, self.resource_type))
        if name in (ANY, self.resource_type):
            return field.expected
        return as_payer_field(field.expected, self.resource_type, to_snake(name))

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        self._expectations()
        return self

    def gather(self, state: EndState) -> list[Candidate]:
        candidates = []
        for record in state.payer[self.resource_type]:
            change = state.changes.get(record["id"])
            before = _in_both_cases(change.before) if change and change.before and not self.written else None
            if change or not self.written:
                candidates.append(Candidate(name=record["id"], record=_in_both_cases(record), before=before))
        return candidates


def _in_both_cases(record: Json) -> Json:
    return record | {_in_snake_case(name): value for name, value in record.items()}


def _shown(values: list[Any]) -> str:
    return quoted(values[0] if len(values) == 1 else values) if values else "absent"


def _payer_field(record_type: str, parent: str, name: str) -> str | None:
    fields = RECORD_TYPES[record_type].model_fields
    if parent != record_type:
        return None
    if name not in fields and name not in map(to_camel, fields):
        raise ValueError(f"{record_type} has no field {name}. Its fields are {', '.join(map(to_camel, fields))}")
    return to_camel(name)
