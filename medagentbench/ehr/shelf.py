"""Records of one type in memory, with indexes that are built when a search first needs them.

A source picks the shelves that may hold matches, and leaves exact filtering, order and counting to this module:

    def scan(self, scope, skip=0):
        return scan_shelves(self._shelves_for(scope), scope, skip)
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain

from medagentbench.ehr.source import Scope, merged, skipping
from medagentbench.fhir.elements import Token
from medagentbench.fhir.record import Record


class Shelf:
    def __init__(self, records: Sequence[Record]) -> None:
        """The records must be in order of id."""
        self.records = records
        self._terms: dict[str, list[tuple[str, int]]] = {}

    def narrowed(self, scope: Scope) -> list["Shelf"]:
        """Shelves that share no record and together have those that the scope holds."""
        shelves = [self._hinted(*scope.hint) if scope.hint else self]
        if scope.patients is not None:
            by_patient = shelves[0]._by_patient
            shelves = [by_patient[patient] for patient in scope.patients if patient in by_patient]
        if scope.codes is not None or scope.categories is not None:
            shelves = [part for shelf in shelves for kind, part in shelf._by_kind.items() if scope.admits(*kind)]
        return shelves

    def in_order(self, scope: Scope) -> Iterator[Record]:
        """All its records in the scope's order, less most of those outside the time limits."""
        record_at = self.records.__getitem__
        if scope.order == "id" and not scope.is_timed:
            return iter(self.records)
        timeline = self._timeline
        first = bisect_left(timeline.starts, scope.after - timeline.longest)
        last = bisect_left(timeline.starts, scope.before)
        if scope.order == "id":
            return map(record_at, sorted(timeline.oldest[first:last]))
        size = len(timeline.starts)
        positions = (
            timeline.oldest[first:last] if scope.order == "oldest" else timeline.newest[size - last : size - first]
        )
        return map(record_at, chain(positions, () if scope.is_timed else timeline.undated))

    @cached_property
    def _timeline(self) -> "_Timeline":
        return _Timeline(self.records)

    @cached_property
    def _by_patient(self) -> dict[str | None, "Shelf"]:
        groups = defaultdict(list)
        for record in self.records:
            groups[record.patient].append(record)
        return {patient: Shelf(group) for patient, group in groups.items()}

    @cached_property
    def _by_kind(self) -> dict[tuple[frozenset[Token], frozenset[Token]], "Shelf"]:
        groups = defaultdict(list)
        for record in self.records:
            groups[record.codes, record.categories].append(record)
        return {kind: Shelf(group) for kind, group in groups.items()}

    def _hinted(self, name: str, prefixes: frozenset[str]) -> "Shelf":
        if name not in self._terms:
            self._terms[name] = sorted(
                (term, at) for at, record in enumerate(self.records) for term in record.terms(name)
            )
        index = self._terms[name]
        positions = set()
        for prefix in prefixes:
            at = bisect_left(index, (prefix,))
            while at < len(index) and index[at][0].startswith(prefix):
                positions.add(index[at][1])
                at += 1
        return Shelf([self.records[at] for at in sorted(positions)])


class _Timeline:
    """The positions of a shelf's records in order of time."""

    def __init__(self, records: Sequence[Record]) -> None:
        times = {at: time for at, record in enumerate(records) if (time := record.time)}
        self.oldest = sorted(times, key=lambda at: times[at].start)
        self.newest = sorted(times, key=lambda at: -times[at].start)
        self.undated = [at for at in range(len(records)) if at not in times]
        self.starts = [times[at].start for at in self.oldest]
        self.longest = max((time.end - time.start for time in times.values()), default=0)


def scan_shelves(shelves: Iterable[Shelf], scope: Scope, skip: int = 0) -> Iterator[Record]:
    """`Source.scan` over shelves that share no record."""
    scans = [part.in_order(scope) for shelf in shelves for part in shelf.narrowed(scope)]
    return skipping(merged(scans, scope.order), skip, scope)


def count_shelves(shelves: Iterable[Shelf], scope: Scope) -> int:
    return sum(len(part.records) for shelf in shelves for part in shelf.narrowed(scope))
