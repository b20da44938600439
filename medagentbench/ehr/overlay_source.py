"""Writes laid over a source. Together they are a source too, and the one beneath never changes."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from medagentbench.ehr.source import SORT_KEYS, Scope, Source, merged, skipping
from medagentbench.fhir.record import Record

FIRST_NEW_ID = 900_000_001
"""High, so that an unsorted search lists new records last, as HAPI does."""

Key = tuple[str, str]


class OverlaySource:
    def __init__(self, beneath: Source) -> None:
        self._beneath = beneath
        self._next_id: int = beneath._next_id if isinstance(beneath, OverlaySource) else FIRST_NEW_ID
        self._writes: dict[Key, Record | None] = {}
        """The latest of each resource that was written here; None if it was deleted."""
        self._deleted: dict[Key, Record] = {}
        self._hidden: defaultdict[str, dict[str, Record]] = defaultdict(dict)
        """By type and id, the records beneath that were replaced or deleted."""
        self._charts: defaultdict[str, defaultdict[str | None, dict[str, Record]]]
        self._charts = defaultdict(lambda: defaultdict(dict))
        """The records that were written here, by type, patient and id."""
        self._undo: list[tuple[Key, bool, Record | None, Record | None]] | None = None

    @property
    def written(self) -> list[Record]:
        return [record for record in self._writes.values() if record]

    def read(self, resource_type: str, resource_id: str) -> Record | None:
        key = resource_type, resource_id
        return self._writes[key] if key in self._writes else self._beneath.read(*key)

    def deleted(self, resource_type: str, resource_id: str) -> Record | None:
        """The last version of a resource that is deleted now."""
        key = resource_type, resource_id
        if key in self._writes:
            return None if self._writes[key] else self._deleted[key]
        return self._beneath.deleted(*key) if isinstance(self._beneath, OverlaySource) else None

    def scan(self, scope: Scope, skip: int = 0) -> Iterator[Record]:
        own, hidden = self._own(scope), self._hidden.get(scope.resource_type)
        if not own and not hidden:
            return self._beneath.scan(scope, skip)
        beneath = self._beneath.scan(scope)
        if hidden:
            beneath = (record for record in beneath if record.id not in hidden)
        own.sort(key=SORT_KEYS[scope.order])
        return skipping(merged([beneath, iter(own)], scope.order), skip, scope)

    def count(self, scope: Scope) -> int:
        hidden = self._hidden.get(scope.resource_type, {})
        return self._beneath.count(scope) - sum(map(scope.holds, hidden.values())) + len(self._own(scope))

    def _own(self, scope: Scope) -> list[Record]:
        if not (charts := self._charts.get(scope.resource_type)):
            return []
        patients = charts.keys() if scope.patients is None else [key for key in scope.patients if key in charts]
        return [record for patient in patients for record in charts[patient].values() if scope.holds(record)]

    def new_id(self, resource_type: str) -> str:
        while True:
            new_id = str(self._next_id)
            self._next_id += 1
            if not (self.read(resource_type, new_id) or self.deleted(resource_type, new_id)):
                return new_id

    def put(self, record: Record) -> None:
        self._write((record.resource_type, record.id), record)

    def delete(self, resource_type: str, resource_id: str) -> None:
        if last := self.read(resource_type, resource_id):
            self._write((resource_type, resource_id), None)
            self._deleted[resource_type, resource_id] = last

    @contextmanager
    def atomic(self) -> Iterator[None]:
        outer, next_id = self._undo, self._next_id
        undo = self._undo = [] if outer is None else outer
        start = len(undo)
        try:
            yield
        except BaseException:
            while len(undo) > start:
                self._restore(*undo.pop())
            self._next_id = next_id
            raise
        finally:
            self._undo = outer

    def _write(self, key: Key, record: Record | None) -> None:
        was_written = key in self._writes
        if not was_written and (covered := self._beneath.read(*key)):
            self._hidden[key[0]][key[1]] = covered
        if self._undo is not None:
            self._undo.append((key, was_written, self._writes.get(key), self._deleted.get(key)))
        self._set(key, record)

    def _restore(self, key: Key, was_written: bool, record: Record | None, deleted: Record | None) -> None:
        self._set(key, record)
        if deleted:
            self._deleted[key] = deleted
        if not was_written:
            del self._writes[key]
            self._hidden[key[0]].pop(key[1], None)

    def _set(self, key: Key, record: Record | None) -> None:
        charts = self._charts[key[0]]
        if old := self._writes.get(key):
            del charts[old.patient][old.id]
        if record:
            charts[record.patient][record.id] = record
        self._writes[key] = record
