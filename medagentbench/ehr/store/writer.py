"""Build a store in steady memory: append records to a scratch database as they come, then copy them over in order."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, compress, groupby
from typing import NamedTuple

import msgspec

from medagentbench.ehr.store.format import (
    APPLICATION_ID,
    DICTIONARY_BYTES,
    FORMAT_VERSION,
    INDEXES,
    TABLES,
    deflater,
    token_key,
)
from medagentbench.ehr.store.reader import Reader
from medagentbench.ehr.store.versions import Version, is_after, newest, version_of
from medagentbench.fhir.elements import Token
from medagentbench.fhir.parameters import parameters_of
from medagentbench.fhir.record import HINTED_PARAMETERS, Record

_REMEMBERED_KINDS = 8192
_NO_TIME = (None,) * 4

_SETUP = f"""
PRAGMA main.journal_mode = OFF; PRAGMA main.synchronous = OFF; PRAGMA main.cache_size = -32000;
PRAGMA scratch.journal_mode = OFF; PRAGMA scratch.synchronous = OFF; PRAGMA scratch.cache_size = -32000;
PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};
{TABLES}
CREATE TABLE scratch.added (
    number INTEGER PRIMARY KEY, type, id_order, id, patient, kind, body,
    start, stop, written_start, written_stop, updated, version
);
CREATE TABLE scratch.added_terms (number, name, term);
CREATE TABLE scratch.to_revisit (number INTEGER PRIMARY KEY);
CREATE TABLE scratch.known_kinds (kind INTEGER PRIMARY KEY, tokens UNIQUE);
CREATE TABLE scratch.aliases (alias PRIMARY KEY, reference) WITHOUT ROWID;
CREATE TABLE scratch.deletions (type_name, id_order, time, file);
CREATE TABLE scratch.dropped (number INTEGER PRIMARY KEY);
"""

_REPEATED = """
SELECT type, id_order, number, updated, version
FROM (SELECT type, id_order FROM added INDEXED BY in_order GROUP BY 1, 2 HAVING count(*) > 1)
CROSS JOIN added INDEXED BY in_order USING (type, id_order)
"""
_NAMED_BY_A_DELETION = """
SELECT number, updated, time, file FROM deletions CROSS JOIN types ON name = type_name
CROSS JOIN added INDEXED BY in_order ON type = types.id AND added.id_order = deletions.id_order
"""

_ARRANGE = [
    "INSERT INTO charts (type, patient) SELECT DISTINCT type, patient FROM added WHERE patient IS NOT NULL",
    """INSERT INTO records (type, id, chart, kind, start, stop, written_start, written_stop, body)
        SELECT type, id, (SELECT id FROM charts WHERE type = added.type AND patient = added.patient),
            kind, start, stop, written_start, written_stop, body
        FROM added INDEXED BY in_order ORDER BY type, id_order""",
    *(f"CREATE INDEX {name} ON records ({columns})" for name, columns in INDEXES.items()),
    """INSERT OR IGNORE INTO terms SELECT added.type, name, term, row
        FROM added_terms CROSS JOIN added USING (number)
        CROSS JOIN records INDEXED BY by_id ON records.id = added.id AND records.type = added.type
        ORDER BY 1, 2, 3, 4""",
    """UPDATE types SET (first, last, longest) =
        (SELECT min(row), max(row), ifnull(max(stop - start), 0) FROM records WHERE type = types.id)""",
    "DELETE FROM types WHERE first IS NULL",
]

_encode = msgspec.json.Encoder(enc_hook=repr).encode


class _Type(NamedTuple):
    id: int
    deflate: Callable[[str], bytes]
    kind_fields: list[str]  # Those that its codes and categories are read from.
    term_fields: list[tuple[str, str]]  # Each hinted parameter, with a field that it reads.


class Writer:
    """Use in this order: add everything, drop what is old or deleted, `arrange`, `amend` any, `commit`."""

    def __init__(self, connection: sqlite3.Connection, scratch: str) -> None:
        """`scratch` is the path of a second database, or empty for one with no name."""
        self._connection = connection
        self._execute = connection.execute
        self._execute("ATTACH ? AS scratch", (scratch,))
        connection.executescript(_SETUP)
        self._types: dict[str, _Type] = {}
        self._kinds: dict[bytes, int] = {}
        self._kind_with = lru_cache(maxsize=_REMEMBERED_KINDS)(self._find_or_add_kind)
        self._added = 0

    def add(self, records: Sequence[Record], revisit: Sequence[bool]) -> None:
        """A column at a time, which takes half as long as a record at a time."""
        numbers = range(self._added + 1, self._added + 1 + len(records))
        self._added += len(records)
        types = [self._types.get(record.resource_type) or self._add_type(record) for record in records]
        kinds = list(map(self._kind, types, records))
        bodies = [of_type.deflate(record.text) for of_type, record in zip(types, records, strict=True)]
        rows = [
            (number, of_type.id, each.order, each.id, each.patient, kind, body, *(each.time or _NO_TIME), *version)
            for number, of_type, each, kind, body in zip(numbers, types, records, kinds, bodies, strict=True)
            for version in [version_of(each.resource)]
        ]
        insert = self._connection.executemany
        insert(f"INSERT INTO added VALUES (?{', ?' * 12})", rows)
        insert("INSERT INTO added_terms VALUES (?, ?, ?)", chain.from_iterable(map(_terms, types, records, numbers)))
        insert("INSERT INTO to_revisit VALUES (?)", zip(compress(numbers, revisit)))

    def add_deletion(self, record: Record, time: str | None, file: int) -> None:
        self._execute("INSERT INTO deletions VALUES (?, ?, ?, ?)", (record.resource_type, record.order, time, file))

    def add_alias(self, alias: str, reference: str) -> None:
        self._execute("INSERT OR REPLACE INTO aliases VALUES (?, ?)", (alias, reference))

    def alias(self, alias: str) -> str | None:
        found = self._execute("SELECT reference FROM aliases WHERE alias = ?", (alias,)).fetchone()
        return str(found[0]) if found else None

    def drop_old_versions(self) -> int:
        """Of the records with one type and id, keep the newest. Returns how many went."""
        self._execute("CREATE INDEX scratch.in_order ON added (type, id_order)")
        return self._drop(self._old_versions())

    def drop_deleted(self, time_of_file: Callable[[int], str | None]) -> int:
        """Drop what a deletion names, unless it was written later. Returns how many went."""
        named = self._execute(_NAMED_BY_A_DELETION)
        return self._drop(
            number for number, updated, time, file in named if not is_after(updated, time or time_of_file(file))
        )

    def arrange(self, on_step: Callable[[int, int], None]) -> Reader:
        for done, statement in enumerate(_ARRANGE, 1):
            self._execute(statement)
            on_step(done, len(_ARRANGE))
        return Reader(self._connection)

    def to_revisit(self) -> Iterator[tuple[str, str]]:
        """The type and id of each record that was added with `revisit` and not dropped since."""
        return self._execute(
            "SELECT name, added.id FROM to_revisit CROSS JOIN added USING (number) CROSS JOIN types ON types.id = type"
        )

    def count_to_revisit(self) -> int:
        return int(self._execute("SELECT count(*) FROM to_revisit CROSS JOIN added USING (number)").fetchone()[0])

    def amend(self, record: Record) -> None:
        """Store a record again, with only its references changed."""
        of_type = self._types[record.resource_type]
        (row,) = self._execute("SELECT row FROM records WHERE id = ? AND type = ?", (record.id, of_type.id)).fetchone()
        self._execute("UPDATE records SET body = ? WHERE row = ?", (of_type.deflate(record.text), row))
        if record.patient is not None:
            self._execute("INSERT OR IGNORE INTO charts (type, patient) VALUES (?, ?)", (of_type.id, record.patient))
            self._execute(
                "UPDATE records SET chart = (SELECT id FROM charts WHERE type = ? AND patient = ?) "
                "WHERE row = ? AND chart IS NULL",
                (of_type.id, record.patient, row),
            )
        insert = f"INSERT OR IGNORE INTO terms (type, row, name, term) VALUES ({of_type.id}, ?, ?, ?)"
        self._connection.executemany(insert, _terms(of_type, record, row))

    def absent_patients(self) -> Iterator[tuple[str, int]]:
        """Each id that records name as their patient and no Patient has, with a count of those of one type."""
        return self._execute(
            """SELECT patient, (SELECT count(*) FROM records WHERE chart = charts.id) FROM charts WHERE NOT EXISTS (
                SELECT 1 FROM records INDEXED BY by_id
                WHERE id = charts.patient AND type = (SELECT id FROM types WHERE name = 'Patient')
            )"""
        )

    def commit(self) -> None:
        self._connection.commit()
        self._execute("DETACH scratch")

    def _old_versions(self) -> Iterator[int]:
        for _, rows in groupby(self._execute(_REPEATED), key=lambda row: row[:2]):
            versions = {number: Version(*version) for _, _, number, *version in rows}
            yield from versions.keys() - {newest(versions)}

    def _drop(self, numbers: Iterable[int]) -> int:
        self._connection.executemany("INSERT OR IGNORE INTO dropped VALUES (?)", zip(numbers))
        return self._execute("DELETE FROM added WHERE number IN (SELECT number FROM dropped)").rowcount

    def _add_type(self, first: Record) -> _Type:
        name, dictionary = first.resource_type, first.text.encode()[:DICTIONARY_BYTES]
        kind_fields = [field for _, field in _fields_read(name, ("code", "category"))]
        added = _Type(len(self._types) + 1, deflater(dictionary), kind_fields, _fields_read(name, HINTED_PARAMETERS))
        self._execute("INSERT INTO types (name, id, dictionary) VALUES (?, ?, ?)", (name, added.id, dictionary))
        self._types[name] = added
        return added

    def _kind(self, of_type: _Type, record: Record) -> int:
        """Most records spell their codes exactly as an earlier one did, which is quicker to see than to read them."""
        spelling = _encode([of_type.id, *map(record.resource.get, of_type.kind_fields)])
        if (kind := self._kinds.get(spelling)) is None:
            if len(self._kinds) == _REMEMBERED_KINDS:
                self._kinds.clear()
            kind = self._kinds[spelling] = self._kind_with(of_type.id, record.codes, record.categories)
        return kind

    def _find_or_add_kind(self, type_id: int, codes: frozenset[Token], categories: frozenset[Token]) -> int:
        keys = [token_key("code", token) for token in codes] + [token_key("category", token) for token in categories]
        tokens = f"{type_id}{''.join(sorted(keys))}"
        if found := self._execute("SELECT kind FROM known_kinds WHERE tokens = ?", (tokens,)).fetchone():
            return int(found[0])
        kind = self._execute("INSERT INTO known_kinds (tokens) VALUES (?)", (tokens,)).lastrowid
        assert kind
        self._connection.executemany(
            "INSERT INTO kinds VALUES (?, ?, ?)", [(type_id, key, kind) for key in sorted(keys)]
        )
        return kind


def _fields_read(resource_type: str, names: Iterable[str]) -> list[tuple[str, str]]:
    """Each of these parameters that the type has, with each top-level field that it reads."""
    parameters = parameters_of(resource_type)
    return sorted({(name, path[0]) for name in names if name in parameters for path in parameters[name].paths})


def _terms(of_type: _Type, record: Record, row: int) -> list[tuple[int, str, str]]:
    resource = record.resource
    return [
        (row, name, term) for name, field in of_type.term_fields if field in resource for term in record.terms(name)
    ]
