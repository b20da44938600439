"""A `Source` over one connection to a store. A scan walks one index, or merges a few, only as far as it is read."""

import heapq
import json
import sqlite3
import zlib
from collections.abc import Iterator
from functools import cached_property, lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple

from medagentbench.ehr.source import Scope
from medagentbench.ehr.store.format import inflate, token_key
from medagentbench.errors import EhrError
from medagentbench.fhir.codec import loads_rendered
from medagentbench.fhir.elements import Token
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.spans import DAY, FOREVER, Span

_MOST_MERGED_KINDS = 8
"""With more kinds than this, it is quicker to walk a wider index and filter it."""
_FEW_IN_A_CHART = 40
_FEW_IN_A_STORE = 10_000

_COLUMNS = "row, id, body, start, stop, written_start, written_stop"
_ORDER_BY = {"id": "row", "oldest": "start NULLS LAST, row", "newest": "start DESC, row"}
_MERGE_KEYS = {"id": "0", "oldest": f"ifnull(start, {2 * FOREVER})", "newest": f"ifnull(-start, {2 * FOREVER})"}

Row = tuple[Any, ...]
"""A merge key, then `_COLUMNS`."""


class _Type(NamedTuple):
    name: str
    id: int
    dictionary: bytes
    first: int
    last: int
    longest: int


class _Walk(NamedTuple):
    """The FROM and WHERE clauses of one query."""

    clauses: str
    arguments: list[Any]


def _damaged(error: Exception) -> EhrError:
    return EhrError(f"The store can't be read ({error}). Import it again.")


class StoredRecord(Record):
    """It lives for one request, so it keeps only the resource, which is costly to make again."""

    def __init__(self, of_type: _Type, row: Row) -> None:
        self.resource_type = of_type.name
        self.id = row[2]
        self._dictionary = of_type.dictionary
        self._row = row

    @property
    def text(self) -> str:
        try:
            return inflate(self._row[3], self._dictionary)
        except (zlib.error, UnicodeDecodeError) as error:
            raise _damaged(error) from error

    @cached_property
    def resource(self) -> Resource:
        resource: Resource = loads_rendered(self.text)
        return resource

    @property
    def time(self) -> Span | None:
        return None if self._row[4] is None else Span._make(self._row[4:])

    def lies_between(self, low: int, high: int) -> bool:
        row = self._row
        return row[4] is not None and low <= row[4] and row[5] <= high


class Reader:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._execute = connection.execute
        rows = self._execute("SELECT name, id, dictionary, first, last, longest FROM types")
        self._types = {row[0]: _Type(*row) for row in rows}
        self._kinds_with = lru_cache(maxsize=4096)(partial(_kinds_with, connection))

    @property
    def resource_types(self) -> list[str]:
        return list(self._types)

    def read(self, resource_type: str, resource_id: str) -> Record | None:
        if (of_type := self._types.get(resource_type)) is None:
            return None
        try:
            query = f"SELECT 0, {_COLUMNS} FROM records WHERE id = ? AND type = ?"
            row = self._execute(query, (resource_id, of_type.id)).fetchone()
        except sqlite3.Error as error:
            raise _damaged(error) from error
        return StoredRecord(of_type, row) if row else None

    def scan(self, scope: Scope, skip: int = 0) -> Iterator[Record]:
        if (of_type := self._types.get(scope.resource_type)) is None:
            return
        try:
            walks = self._walks(of_type, scope, may_merge=not skip or scope.patients is not None)
            cursors = [
                self._execute(
                    f"SELECT {_MERGE_KEYS[scope.order]}, {_COLUMNS} {walk.clauses} "
                    f"ORDER BY {_ORDER_BY[scope.order]} LIMIT -1 OFFSET ?",
                    [*walk.arguments, skip if len(walks) == 1 else 0],
                )
                for walk in walks
            ]
            rows = cursors[0] if len(cursors) == 1 else islice(heapq.merge(*cursors), skip, None)
            for row in rows:
                yield StoredRecord(of_type, row)
        except sqlite3.Error as error:
            raise _damaged(error) from error

    def count(self, scope: Scope) -> int:
        if (of_type := self._types.get(scope.resource_type)) is None:
            return 0
        if scope.patients is None and scope.codes is None and scope.categories is None:
            return of_type.last - of_type.first + 1
        try:
            return sum(self._size(walk, limit=-1) for walk in self._walks(of_type, scope, may_merge=True))
        except sqlite3.Error as error:
            raise _damaged(error) from error

    def _size(self, walk: _Walk, limit: int) -> int:
        query = f"SELECT count(*) FROM (SELECT 1 {walk.clauses} LIMIT ?)"
        size: int = self._execute(query, [*walk.arguments, limit]).fetchone()[0]
        return size

    def _kinds(self, of_type: _Type, scope: Scope) -> set[int] | None:
        kinds = None
        for name, tokens in (("code", scope.codes), ("category", scope.categories)):
            if tokens is not None:
                found = {kind for token in tokens for kind in self._kinds_with(of_type.id, name, token)}
                kinds = found if kinds is None else kinds & found
        return kinds

    def _walks(self, of_type: _Type, scope: Scope, may_merge: bool) -> list[_Walk]:
        """Walks that share no row and together cover the scope."""
        kinds = self._kinds(of_type, scope)
        if kinds is not None and not kinds:
            return []
        if scope.hint:
            return [_hinted_walk(of_type, scope, kinds)]
        patients = [None] if scope.patients is None else scope.patients
        most = _MOST_MERGED_KINDS if may_merge and len(patients) <= _MOST_MERGED_KINDS else 1
        groups = [kinds] if kinds is None or len(kinds) > most else [{kind} for kind in kinds]
        return [self._walk(of_type, scope, patient, group) for patient in patients for group in groups]

    def _walk(self, of_type: _Type, scope: Scope, patient: str | None, kinds: set[int] | None) -> _Walk:
        if scope.order != "id":
            return _indexed_walk(of_type, scope, patient, kinds, by_time=True)
        if scope.is_timed and (patient is None or kinds is None or len(kinds) > 1):
            # To sort the few records of a short window is quicker than to look for them among many in order of id.
            window = _indexed_walk(of_type, scope, patient, kinds, by_time=True)
            few = _FEW_IN_A_STORE if patient is None else _FEW_IN_A_CHART
            if self._size(window, limit=few) < few:
                return _Walk(f"FROM records WHERE row IN (SELECT row {window.clauses})", window.arguments)
        return _indexed_walk(of_type, scope, patient, kinds, by_time=False)


def _kinds_with(connection: sqlite3.Connection, type_id: int, name: str, token: Token) -> list[int]:
    rows = connection.execute("SELECT kind FROM kinds WHERE type = ? AND token = ?", (type_id, token_key(name, token)))
    return [kind for (kind,) in rows]


def _indexed_walk(of_type: _Type, scope: Scope, patient: str | None, kinds: set[int] | None, by_time: bool) -> _Walk:
    index, tests = "by", []
    arguments: list[Any] = []
    if patient is not None:
        index += "_chart"
        tests.append("chart = (SELECT id FROM charts WHERE type = ? AND patient = ?)")
        arguments += of_type.id, patient
    if kinds is not None and len(kinds) == 1:
        index += "_kind"
        tests.append("kind = ?")
        arguments += kinds
    elif kinds is not None:
        tests.append("kind IN (SELECT value FROM json_each(?))")
        arguments.append(json.dumps(list(kinds)))
    if index == "by":
        tests.append("type = ?" if by_time else "row BETWEEN ? AND ?")
        arguments += [of_type.id] if by_time else [of_type.first, of_type.last]
    if scope.is_timed:
        tests.append("start >= ? AND start < ?")
        arguments += scope.after - of_type.longest, scope.before
        if of_type.longest > DAY:  # No index holds `stop`, so it is read only where it can rule out many.
            tests.append("stop > ?")
            arguments.append(scope.after)
    index += "_time" if by_time else ""
    using = "NOT INDEXED" if index == "by" else f"INDEXED BY {index}"
    return _Walk(f"FROM records {using} WHERE {' AND '.join(tests)}", arguments)


def _hinted_walk(of_type: _Type, scope: Scope, kinds: set[int] | None) -> _Walk:
    assert scope.hint
    name, prefixes = scope.hint
    clauses = (
        "FROM records NOT INDEXED WHERE row IN (SELECT row FROM json_each(?) CROSS JOIN terms "
        "ON terms.type = ? AND name = ? AND term >= value AND term < value || char(0x10FFFF))"
    )
    arguments = [json.dumps(list(prefixes)), of_type.id, name]
    if scope.patients is not None:
        clauses += (
            " AND chart IN (SELECT id FROM charts WHERE type = ? AND patient IN (SELECT value FROM json_each(?)))"
        )
        arguments += of_type.id, json.dumps(list(scope.patients))
    if kinds is not None:
        clauses += " AND kind IN (SELECT value FROM json_each(?))"
        arguments.append(json.dumps(list(kinds)))
    return _Walk(clauses, arguments)
