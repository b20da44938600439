"""Records of one type in memory, with indexes that are built when a search first needs them.

A source picks the indexes that may hold matches, and leaves exact filtering, order and counting to this module:

    def scan(self, scope, skip=0):
        return self._scanner.scan(self._indexes_for(scope), scope, skip)
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

from medagentbench.ehr.source import MAX_EXAMINED, SORT_KEYS, Scope, merged, skipping
from medagentbench.fhir.elements import Token
from medagentbench.fhir.lazy import lazy
from medagentbench.fhir.record import Record

_QUICKLY_SORTED = 200
_QUICKLY_MERGED = 4


class RecordIndex:
    def __init__(self, records: Sequence[Record]) -> None:
        """The records must be in order of id."""
        self.records = records
        self._terms: dict[str, list[tuple[str, int]]] = {}

    def narrowed(self, scope: Scope) -> list["RecordIndex"]:
        """Indexes that share no record and together have those that the scope holds."""
        indexes = [self._hinted(*scope.hint) if scope.hint else self]
        if scope.patients is not None:
            by_patient = indexes[0]._by_patient
            indexes = [by_patient[patient] for patient in scope.patients if patient in by_patient]
        if scope.codes is not None or scope.categories is not None:
            indexes = [part for index in indexes for kind, part in index._by_kind.items() if scope.admits(*kind)]
        return indexes

    def in_order(self, scope: Scope) -> Iterator[Record]:
        """All its records in the scope's order, less most of those outside the time limits."""
        if scope.order == "id" and not scope.is_timed:
            return iter(self.records)
        timeline = self._timeline
        size = len(timeline.starts)
        first = bisect_left(timeline.starts, scope.after - timeline.longest)
        last = bisect_left(timeline.starts, scope.before)
        positions: Iterable[int]
        if scope.order == "oldest":
            positions = map(timeline.oldest.__getitem__, range(first, last))
        elif scope.order == "newest":
            positions = map(timeline.newest.__getitem__, range(size - last, size - first))
        elif last - first <= _QUICKLY_SORTED:
            positions = sorted(timeline.oldest[first:last])
        else:
            positions = (at for at, rank in enumerate(timeline.ranks) if first <= rank < last)
        return map(self.records.__getitem__, positions if scope.is_timed else chain(positions, timeline.undated))

    @lazy
    def _timeline(self) -> "_Timeline":
        return _Timeline(self.records)

    @lazy
    def _by_patient(self) -> dict[str | None, "RecordIndex"]:
        groups = defaultdict(list)
        for record in self.records:
            groups[record.patient].append(record)
        return {patient: RecordIndex(group) for patient, group in groups.items()}

    @lazy
    def _by_kind(self) -> dict[tuple[frozenset[Token], frozenset[Token]], "RecordIndex"]:
        groups = defaultdict(list)
        for record in self.records:
            groups[record.codes, record.categories].append(record)
        return {kind: RecordIndex(group) for kind, group in groups.items()}

    def _hinted(self, name: str, prefixes: frozenset[str]) -> "RecordIndex":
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
        return RecordIndex([self.records[at] for at in sorted(positions)])


class _Timeline:
    """The positions of an index's records in order of time."""

    def __init__(self, records: Sequence[Record]) -> None:
        limits = [record.limits() for record in records]
        starts = {at: time[0] for at, time in enumerate(limits) if time}
        self.longest = max([0, *[end - start for start, end in filter(None, limits)]])
        self.oldest = sorted(starts, key=starts.__getitem__)
        self.newest = sorted(starts, key=starts.__getitem__, reverse=True)  # Stable, so ties stay in order of id.
        self.undated = [at for at, time in enumerate(limits) if not time]
        self.ranks = [-1] * len(records)
        for rank, at in enumerate(self.oldest):
            self.ranks[at] = rank
        self.starts = [starts[at] for at in self.oldest]


class Scanner:
    """Each source has its own, so that what it has joined is let go with the source."""

    def __init__(self) -> None:
        self._joined = lru_cache(maxsize=32)(_joined)

    def scan(self, indexes: Iterable[RecordIndex], scope: Scope, skip: int = 0) -> Iterator[Record]:
        """`Source.scan` over indexes that share no record."""
        parts = [part for index in self._fewer(tuple(indexes)) for part in index.narrowed(scope)]
        scans = [part.in_order(scope) for part in (parts if scope.hint else self._fewer(tuple(parts)))]
        return skipping(merged(scans, scope.order), skip, scope)

    def _fewer(self, indexes: tuple[RecordIndex, ...]) -> tuple[RecordIndex, ...]:
        return indexes if len(indexes) <= _QUICKLY_MERGED else self._joined(indexes)


def _joined(indexes: tuple[RecordIndex, ...]) -> tuple[RecordIndex, ...]:
    """To merge the dozens of series of a chart for each of its pages would cost more than the page."""
    if sum(len(index.records) for index in indexes) > MAX_EXAMINED:
        return indexes
    return (RecordIndex(sorted(chain.from_iterable(index.records for index in indexes), key=SORT_KEYS["id"])),)


def count_in(indexes: Iterable[RecordIndex], scope: Scope) -> int:
    return sum(len(part.records) for index in indexes for part in index.narrowed(scope))
