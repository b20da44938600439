"""Required reads: the records that decide a task came back before the agent acted."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from medagentbench.core.events import Event, Finish, Read, Said, ShownRecord, Write
from medagentbench.fhir.clock import time_parameter
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.grading.searches import ReadSearch, covers, searches_in

_A_DAY = 24 * 60 * 60
_TIME_FIELDS = ("effective", "performed", "occurrence")


class RequiredRead(Protocol):
    """Something that the agent must have learnt from the chart. `str` of it reads after "see"."""

    def is_shown_by(self, reads: Sequence[Read]) -> bool: ...


@dataclass(frozen=True)
class RecordRead:
    """This record came back. If only part of it did, that had a field starting with each of `fields`."""

    record: Resource
    fields: Sequence[str] = ()

    def __str__(self) -> str:
        return reference_to(self.record)

    def is_shown_by(self, reads: Sequence[Read]) -> bool:
        reference = reference_to(self.record)
        if any(seen.reference == reference and _holds(seen, self.fields) for read in reads for seen in read.records):
            return True
        return any(
            seen.reference == reference and _holds(seen, _not_asked_for(self.fields, search))
            for search in searches_in(reads)
            for seen in search.seen
        )


@dataclass(frozen=True)
class FoundThrough:
    """This record matched a search by each of these parameters of its patient, as in `patient.birthdate=1950`."""

    record: Resource
    chains: Sequence[str]

    def __str__(self) -> str:
        return f"{reference_to(self.record)} by its patient's {', '.join(self.chains)}"

    def is_shown_by(self, reads: Sequence[Read]) -> bool:
        return any(
            {each.chain.partition(":")[0] for each in search.search.criteria if each.chain} >= set(self.chains)
            and any(seen.reference == reference_to(self.record) for seen in search.seen)
            for search in searches_in(reads)
        )


@dataclass(frozen=True)
class AnyOf:
    """One of these is enough."""

    options: Sequence[RequiredRead]

    def __str__(self) -> str:
        return " or ".join(map(str, self.options))

    def is_shown_by(self, reads: Sequence[Read]) -> bool:
        return any(each.is_shown_by(reads) for each in self.options)


@dataclass(frozen=True)
class Absent:
    """The agent's searches would have turned up a record `like` this, at any time in `window` if there is one.

    `like` has only what any such record must have: its type, patient, code, category and status. `fields` are those
    without which a partial record could not be told from such a one.
    """

    what: str
    like: Resource
    patient: Resource | None = None
    window: tuple[datetime, datetime] | None = None
    fields: Sequence[str] = ()

    def __str__(self) -> str:
        return f"that there is no {self.what}"

    def is_shown_by(self, reads: Sequence[Read]) -> bool:
        searches = [
            search
            for search in searches_in(reads)
            if search.would_match(self.like, self.patient)
            and all(_holds(seen, self._telling_fields(search)) for seen in search.seen)
        ]
        return covers(searches, self.window)

    def _telling_fields(self, search: ReadSearch) -> list[str]:
        """A match of a search that keeps within the window needn't show its time."""
        fields = _not_asked_for(self.fields, search)
        if self.window is None:
            return fields
        start, end = search.bounds(time_parameter(search.search.resource_type), self.window[1].tzinfo)
        is_within = self.window[0].timestamp() <= start and end <= self.window[1].timestamp() + 1
        return [field for field in fields if not (is_within and field in _TIME_FIELDS)]


def reads_before_acting(log: Sequence[Event]) -> list[Read]:
    """Reads answered before the first write or the finish. In a chat, one in that same reply came too late."""
    in_chat = False
    answered: list[Read] = []
    pending: list[Read] = []
    for event in log:
        if isinstance(event, Said):
            in_chat = True
            answered += pending
            pending = []
        elif isinstance(event, Read) and event.shown:
            (pending if in_chat else answered).append(event)
        elif isinstance(event, Finish) or (isinstance(event, Write) and event.refusal is None):
            return answered
    return answered + pending


def _not_asked_for(fields: Sequence[str], search: ReadSearch) -> list[str]:
    """A match of `status=active` needn't show its status."""
    coded = [each for each in search.search.criteria if each.parameter.kind == "token" and not each.chain]
    asked = [path[0] for each in coded if each.modifier in (None, "text") for path in each.parameter.paths]
    exact = {each.name for each in search.search.criteria if each.modifier == "exact" and len(each.values) == 1}
    asked += ["name"] if exact >= {"family", "given"} else []
    first, last = search.bounds("birthdate")
    asked += ["birthDate"] if last - first <= _A_DAY else []
    return [field for field in fields if not any(name.startswith(field) for name in asked)]


def _holds(seen: ShownRecord, fields: Sequence[str]) -> bool:
    held = seen.fields
    return held is None or all(any(name.startswith(field) for name in held) for field in fields)
