"""Criteria on how things stand once the agent is done, whatever way it took."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import BeforeValidator, Field, model_validator
from pydantic.alias_generators import to_camel, to_snake

from medagentbench.fhir.codec import dumps
from medagentbench.fhir.r4_types import ANY, element_type
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.search import parse_search
from medagentbench.grading.criteria.criterion import (
    Count,
    Criterion,
    Finding,
    SnakeData,
    Tolerance,
    Work,
    counted,
    equals,
)
from medagentbench.grading.criteria.expected import as_element, as_payer_field
from medagentbench.grading.criteria.paths import check_path, values_at
from medagentbench.grading.values import quoted
from medagentbench.simulators.exchange import Json
from medagentbench.simulators.payer.operations import RECORD_TYPES
from medagentbench.tasks.files.sandboxes.fhir import FhirSandbox
from medagentbench.tasks.files.sandboxes.payer import PayerSandbox

_MISSES_SHOWN = 5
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
        found = quoted(values[0] if len(values) == 1 else values) if values else "absent"
        return None if met else f"{self.path} is {found}, not {dumps(self.expected)}"


class _State(Criterion):
    fields: list[Expectation] = Field(default=[], description="What one and the same record must have.")
    count: Count = None
    tolerance: Tolerance = 0.0
    written: bool = Field(default=False, description="Look only at what was created or changed in this task run.")

    async def _weigh(
        self, what: str, records: dict[str, Json], wanted: Sequence[Expectation]
    ) -> tuple[Finding, set[str]]:
        """The finding, and the names of the records that it rests on."""
        matches, misses = [], {}
        for name, record in records.items():
            await asyncio.sleep(0)  # FHIRPath is slow, and other task runs are waiting.
            if missed := [miss for each in wanted if (miss := each.miss(record, self.tolerance))]:
                misses[name] = missed
            else:
                matches.append(name)
        passed, reasoning = counted(len(matches), self.count, f"matching {what}")
        nearest = [] if passed else sorted(misses, key=lambda name: len(misses[name]))[:_MISSES_SHOWN]
        if matches:
            more = len(matches) - _MISSES_SHOWN
            reasoning += f" Matched: {', '.join(matches[:_MISSES_SHOWN])}{f' and {more} more' if more > 0 else ''}."
        reasoning += "".join(f" In {name}, {'; '.join(misses[name])}." for name in nearest)
        return Finding(passed, reasoning), {*matches, *nearest}


class FhirResourceState(_State):
    """Some resource of this type that matches the search has every one of the fields."""

    type: Literal["fhir-resource-state"]
    resource_type: str
    search: dict[str, Scalar | list[Scalar]] | str = Field(
        default={}, description="FHIR search parameters, as an object or a query string. A list repeats a parameter."
    )

    @property
    def needs(self) -> str:
        return FhirSandbox.type

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        if self.resource_type not in RESOURCE_TYPES:
            raise ValueError(f"{self.resource_type[:100]} is no R4 resource type. Spell it as in ServiceRequest")
        if self._query:
            self._check_search()
        self._wanted()
        return self

    def _wanted(self) -> list[Expectation]:
        return [field.model_copy(update={"expected": self._typed(field)}) for field in self.fields]

    def _typed(self, field: Expectation) -> Any:
        return as_element(field.expected, check_path(field.path, self.resource_type, element_type), field.path)

    def _check_search(self) -> None:
        try:
            search = parse_search(f"{self.resource_type}?{self._query}")
        except FhirError as refusal:
            raise ValueError(
                f"search: {str(refusal).rstrip('.')}. What can't be searched for can go in fields"
            ) from None
        if len(search.criteria) < len(self._query.split("&")):
            raise ValueError("search: every parameter must have a value and narrow the search, unlike _sort or _count")
        for name, value in search.pairs:
            if name.partition(":")[0] in _LOWER_CASE_CODES and "|" not in value and not value.islower():
                raise ValueError(f"search: no {name} is {value[:60]}. Write the code in lower case")

    @property
    def _query(self) -> str:
        if isinstance(self.search, str):
            return self.search.removeprefix(f"{self.resource_type}?").strip("?&")
        return "&".join(
            f"{quote(name, safe=':')}={quote(value if isinstance(value, str) else dumps(value), safe=',|/:')}"
            for name, given in self.search.items()
            for value in (given if isinstance(given, list) else [given])
        )

    async def check(self, work: Work) -> Finding:
        sandbox = work.playground.sandbox(FhirSandbox)
        assert sandbox
        records = {reference_to(resource): resource for resource in await self._candidates(sandbox)}
        finding, names = await self._weigh(self.resource_type, records, self._wanted())
        writes = (event for event in work.events if event.method != "GET")
        return finding._replace(evidence=[event.id for event in writes if not names.isdisjoint(event.resources)])

    async def _candidates(self, sandbox: FhirSandbox) -> list[Resource]:
        target = f"{self.resource_type}?{self._query}"
        if not self.written:
            return await sandbox.overlay.find(target)
        written = [resource for resource in sandbox.overlay.written if resource["resourceType"] == self.resource_type]
        if not self._query:
            return written
        # Asking by id keeps the cost apart from the size of the charts.
        return [resource for resource in written if await sandbox.overlay.find(f"{target}&_id={resource['id']}")]


class PortalStateMatch(_State):
    """Some record at the payer that matches the search has every one of the fields."""

    type: Literal["portal-state-match"]
    resource_type: Literal["prior_auth", "eligibility"]
    search: dict[str, Scalar] = Field(default={}, description="Fields and their values, such as memberId.")

    @property
    def needs(self) -> str:
        return PayerSandbox.type

    def _wanted(self) -> list[Expectation]:
        fields = [*(Expectation(path=name, expected=value) for name, value in self.search.items()), *self.fields]
        return [field.model_copy(update={"expected": self._typed(field)}) for field in fields]

    def _typed(self, field: Expectation) -> Any:
        name = check_path(field.path, self.resource_type, partial(_payer_field, self.resource_type))
        if name in (ANY, self.resource_type):
            return field.expected
        return as_payer_field(field.expected, self.resource_type, to_snake(name))

    @model_validator(mode="after")
    def _can_be_checked(self) -> Self:
        self._wanted()
        return self

    async def check(self, work: Work) -> Finding:
        sandbox = work.playground.sandbox(PayerSandbox)
        assert sandbox
        records = {
            record["id"]: record | {to_snake(name): value for name, value in record.items()}
            for record in sandbox.simulator.records()[self.resource_type]
        }
        finding, names = await self._weigh(self.resource_type, records, self._wanted())
        writes = (event for event in work.events if event.sandbox_id == sandbox.id and event.method != "GET")
        return finding._replace(evidence=[event.id for event in writes if event.response.get("id") in names])


def _payer_field(record_type: str, parent: str, name: str) -> str | None:
    fields = RECORD_TYPES[record_type].model_fields
    if parent != record_type:
        return None
    if name not in fields and name not in map(to_camel, fields):
        raise ValueError(f"{record_type} has no field {name}. Its fields are {', '.join(map(to_camel, fields))}")
    return to_camel(name)
