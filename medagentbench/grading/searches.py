"""Put an agent's reads together into searches, and work out which stretch of time they rule out."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo

from medagentbench.core.events import Read, ShownRecord
from medagentbench.fhir.clock import parse_start, time_parameter
from medagentbench.fhir.criteria import Criterion
from medagentbench.fhir.resource import FhirError, Resource
from medagentbench.fhir.search import Search, parse_search, result_parameters
from medagentbench.fhir.spans import SECOND
from medagentbench.fhir.target import split_target
from medagentbench.fhir.values import DateValue

_Stretch = tuple[float, float]  # Seconds since 1970, from the first up to but not including the second.

# Parameters whose value any record of the kind must have. Any other, such as `value-quantity`, could hide one.
_TELLING = frozenset(
    "patient subject code combo-code vaccine-code category status clinical-status verification-status intent "
    "class name family given birthdate".split()
)
_PAGING = ("_count", "_offset", "_getpagesoffset", "_format", "_pretty", "_total", "_summary", "_elements", "_include")
_MOST_INCLUDED = 1000  # HAPI drops any more from a page, and doesn't say so.


@dataclass
class ReadSearch:
    """One search, and each page of it that was read: where it began, and its matches."""

    search: Search
    pages: list[tuple[int, list[ShownRecord]]] = field(default_factory=list)
    length: float = math.inf  # The most matches that it can have, by what the pages showed.

    @property
    def seen(self) -> list[ShownRecord]:
        """Its matches from the first, as far as they were read without a gap."""
        run: list[ShownRecord] = []
        for offset, matches in sorted(self.pages, key=lambda page: page[0]):
            if offset <= len(run):
                run += matches[len(run) - offset :]
        return run

    def would_match(self, like: Resource, patient: Resource | None) -> bool:
        """Time aside, whether it finds a record like this one."""
        timed = time_parameter(self.search.resource_type)
        return self.search.resource_type == like["resourceType"] and all(
            _admits(criterion, like, patient)
            for criterion in self.search.criteria
            if criterion.name != timed or criterion.modifier
        )

    def bounds(self, name: str | None, zone: tzinfo | None = None) -> _Stretch:
        """The stretch that its criteria confine a date parameter to."""
        start, end = -math.inf, math.inf
        for criterion in self.search.criteria:
            if criterion.name == name and not criterion.modifier:
                admitted = [stretch for value in criterion.values for stretch in _admitted(value, zone)]
                start, end = max(start, min(a for a, _ in admitted)), min(end, max(b for _, b in admitted))
        return start, end

    def ruled_out(self, zone: tzinfo | None) -> list[_Stretch]:
        """When no match can lie that the agent has not seen."""
        timed = time_parameter(self.search.resource_type)
        seen = self.seen
        times = [time.timestamp() for each in seen if (time := parse_start(each.time, zone))]
        if len(seen) >= self.length:
            stretches = [(-math.inf, math.inf)]
        elif times and self.search.sort and self.search.sort[0].name == timed:
            stretches = [(times[-1] + 1, math.inf) if self.search.sort[0].descending else (-math.inf, times[-1])]
        else:
            return []
        for criterion in self.search.criteria:
            if criterion.name == timed:
                bounds = _admitted(criterion.values[0], zone)
                stretches = [(max(a, c), min(b, d)) for a, b in stretches for c, d in bounds]
        return stretches


def searches_in(reads: Iterable[Read]) -> list[ReadSearch]:
    searches: dict[object, ReadSearch] = {}
    continued: dict[object, tuple[ReadSearch, int]] = {}
    implied: list[ReadSearch] = []
    for read in reads:
        try:
            key, offset = _position(read.target or "")
            if key in continued:
                search, expected_offset = continued[key]
                offset = expected_offset if offset is None else offset
            else:
                search = searches.setdefault(key, ReadSearch(parse_search(read.target or "")))
            offset = offset or 0
            matches = [seen for seen in read.records if seen.matched]
            search.pages.append((offset, matches))
            implied += _reverse_included(search.search, read)
            end = offset + len(matches)
            if read.next_target and (following := _position(read.next_target)[0]) != key:
                continued[following] = search, end
        except (FhirError, ValueError):
            continue  # Not a search, or not one whose meaning we know.
        if read.total is not None:
            search.length = min(search.length, read.total)
        elif read.next_target is None:
            search.length = min(search.length, end)
    return [*searches.values(), *implied]


def covers(searches: Sequence[ReadSearch], window: tuple[datetime, datetime] | None) -> bool:
    """Whether the searches together rule out the window, or all time. Its two end instants may be left out."""
    zone = window[1].tzinfo if window else None
    reached, end = (window[0].timestamp() + 1, window[1].timestamp()) if window else (-math.inf, math.inf)
    for start, stop in sorted(stretch for search in searches for stretch in search.ruled_out(zone)):
        if start <= reached:
            reached = max(reached, stop)
    return reached >= end


def _reverse_included(search: Search, read: Read) -> Iterator[ReadSearch]:
    """A page of patients with `_revinclude` holds all that a search of that type for those patients would."""
    patients = ",".join(seen.reference for seen in read.records if seen.matched)
    if search.resource_type != "Patient" or not patients or len(read.records) >= _MOST_INCLUDED:
        return
    for include in search.reverse_includes:
        if include.name in ("patient", "subject") and include.only_type in (None, "Patient"):
            found = [seen for seen in read.records if seen.reference.startswith(f"{include.resource_type}/")]
            yield ReadSearch(parse_search(f"{include.resource_type}?patient={patients}"), [(0, found)], len(found))


def _position(target: str) -> tuple[object, int | None]:
    """What the pages of one search have in common, and where this one says that it begins."""
    path, pairs = split_target(target)
    given = {name: value for name, value in reversed(pairs) if value.strip()}
    if "_getpages" in given:
        if sum(name.startswith("_getpages") for name, _ in pairs) > 2:
            raise ValueError("Servers differ in which page this is")
        return given["_getpages"], int(given.get("_getpagesoffset") or 0)
    key = (*path, *sorted((pair for pair in pairs if pair[0] not in _PAGING), key=lambda pair: pair[0]))
    offsets = result_parameters(pairs).get("_offset")
    return key, int(offsets[0]) if offsets else None


def _admits(criterion: Criterion, like: Resource, patient: Resource | None) -> bool:
    if criterion.name not in _TELLING or criterion.modifier == "missing":
        return False
    if criterion.chain:
        to_patient = criterion.name in ("patient", "subject") and patient is not None
        return to_patient and any(parse_search(each).matches(patient or {}) for each in criterion.chained_searches)
    return criterion.matches(like)


def _admitted(value: DateValue, zone: tzinfo | None) -> list[_Stretch]:
    start, end = value.span.start / SECOND, value.span.end / SECOND
    if not value.has_time and zone and (offset := zone.utcoffset(None)):
        start, end = start - offset.total_seconds(), end - offset.total_seconds()
    before, after = (-math.inf, start), (start + 1 if value.has_time else end, math.inf)
    return {
        "eq": [(start, end)],
        "ne": [before, (end, math.inf)],
        "ge": [(start, math.inf)],
        "le": [(-math.inf, end)],
        "gt": [after],
        "sa": [after],
        "lt": [before],
        "eb": [before],
    }[value.prefix]
