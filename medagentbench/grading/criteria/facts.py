"""What criteria know of a session. Facts are gathered once and saved, so that grading needs no simulator."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any, NamedTuple

from pydantic import Field

from medagentbench.core.events import Exchange
from medagentbench.ehr.query import Query
from medagentbench.ehr.source import Source
from medagentbench.fhir.codec import loads_rendered
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.search import parse_search
from medagentbench.simulators.cds.config import Trigger
from medagentbench.simulators.fields import Data, Json
from medagentbench.simulators.kinds import PAYER


class Change(Data):
    """A record in the EHR or at the payer that was written during the session."""

    type: str  # Such as MedicationRequest or prior_auth.
    before: Json | None = None  # None if it is new.
    after: Json | None = None  # None if it was deleted.


class Candidate(Data):
    """A record that a criterion's search found, or nearly found."""

    name: str
    record: Json | None = None  # Left out where only their number matters.
    misses: list[str] = Field(default=[])  # How it falls short of the search.
    before: Json | None = None  # A changed record as it was at the start, if the search found it then.


class Judgement(Data):
    passed: bool
    reasoning: str
    evidence: list[str]


class EvalFacts(Data):
    candidates: list[Candidate] = Field(default=[])
    judgement: Judgement | None = None
    fault: str | None = None  # Why they could not be had.


class Facts(Data):
    """With the starting charts, `changes` and `payer` give the whole end state, which any other eval can be put to."""

    changes: dict[str, Change] = Field(default={})  # By reference, or by the payer's id.
    payer: dict[str, list[Json]] = Field(default={})  # Its records at the end, by type.
    evals: list[EvalFacts] = Field(default=[])  # In the order of the task's evals.


class EndState(NamedTuple):
    """What facts are gathered from."""

    charts_before: Source
    charts: Source
    changes: Mapping[str, Change]
    payer: Mapping[str, Sequence[Json]]


class Attempt(NamedTuple):
    """What one criterion is checked against."""

    exchanges: Mapping[str, Exchange]  # By the ids under which they are cited.
    answer: Any  # JSON, and None if the agent gave none.
    triggers: Sequence[Trigger]
    changes: Mapping[str, Change]
    candidates: Sequence[Candidate] = ()
    called_for: Set[str] = frozenset()  # The changes that the task's other evals account for.

    def writes_to(self, records: Set[str]) -> list[str]:
        """The ids of the exchanges that wrote any of these."""
        return [name for name, each in self.exchanges.items() if not records.isdisjoint(records_of(each))]


def records_of(exchange: Exchange) -> Sequence[str]:
    """The records that an exchange may have written."""
    if exchange.method == "GET" or exchange.status >= 300 or "/_search" in exchange.path:
        return ()
    if exchange.simulator != PAYER:
        return exchange.resources
    name = loads_rendered(exchange.response).get("id")
    return [name] if name else []


def find(charts: Source, resource_type: str, parameters: Sequence[str]) -> Iterator[Resource]:
    """The matches of a search whose parameters are each `name=value`. Raises `FhirError`."""
    search = parse_search(f"{resource_type}?{'&'.join(parameters)}")
    return (record.resource for record in Query(charts, search).records())
