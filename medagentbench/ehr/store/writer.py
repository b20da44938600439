"""Build a store in steady memory: append records to a scratch database as they come, then copy them over in order."""

import sqlite3
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from medagentbench.ehr.store.format import (
    APPLICATION_ID,
    DICTIONARY_BYTES,
    FORMAT_VERSION,
    INDEXES,
    TABLES,
    deflate,
    token_key,
)
from medagentbench.ehr.store.reader import Reader
from medagentbench.fhir.elements import Token
from medagentbench.fhir.record import HINTED_PARAMETERS, Record

_SETUP = f"""
PRAGMA main.journal_mode = OFF; PRAGMA main.synchronous = OFF; PRAGMA main.cache_size = -32000;
PRAGMA scratch.journal_mode = OFF; PRAGMA scratch.synchronous = OFF; PRAGMA scratch.cache_size = -32000;
PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};
{TABLES}
CREATE TABLE scratch.added (
    number INTEGER PRIMARY KEY, type, id_order, id, patient, kind, start, stop, written_start, written_stop, body
);
CREATE TABLE scratch.added_terms (number, name, term);
CREATE TABLE scratch.to_revisit (number INTEGER PRIMARY KEY);
CREATE TABLE scratch.known_kinds (kind INTEGER PRIMARY KEY, tokens UNIQUE);
CREATE TABLE scratch.aliases (alias PRIMARY KEY, reference) WITHOUT ROWID;
"""

_ARRANGE = [
    "CREATE INDEX scratch.in_order ON added (type, id_order)",
    """DELETE FROM added WHERE number IN (
        SELECT number FROM added AS earlier INDEXED BY in_order WHERE EXISTS (
            SELECT 1 FROM added WHERE type = earlier.type AND id_order = earlier.id_order AND number > earlier.number
    ))""",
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
]


class Writer:
    """Use in this order: `add` each record, `arrange`, `amend` any, `commit`."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self._connection = sqlite3.connect(path)
        self._execute = self._connection.execute
        self._execute("ATTACH ? AS scratch", (str(scratch),))
        self._connection.executescript(_SETUP)
        self._types: dict[str, tuple[int, bytes]] = {}
        self._kind = lru_cache(maxsize=8192)(self._find_or_add_kind)

    def add(self, record: Record, revisit: bool) -> None:
        """It replaces any earlier record with the same type and id."""
        type_id, dictionary = self._types.get(record.resource_type) or self._add_type(record)
        kind = self._kind(type_id, record.codes, record.categories)
        time = record.time or (None,) * 4
        number = self._execute(
            "INSERT INTO added VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (type_id, record.order, record.id, record.patient, kind, *time, deflate(record.text, dictionary)),
        ).lastrowid
        if terms := _terms(record, number):
            self._connection.executemany("INSERT INTO added_terms VALUES (:row, :name, :term)", terms)
        if revisit:
            self._execute("INSERT INTO to_revisit VALUES (?)", (number,))

    def add_alias(self, alias: str, reference: str) -> None:
        self._execute("INSERT OR REPLACE INTO aliases VALUES (?, ?)", (alias, reference))

    def alias(self, alias: str) -> str | None:
        found = self._execute("SELECT reference FROM aliases WHERE alias = ?", (alias,)).fetchone()
        return str(found[0]) if found else None

    def arrange(self, on_step: Callable[[int, int], None]) -> Reader:
        for done, statement in enumerate(_ARRANGE, 1):
            self._execute(statement)
            on_step(done, len(_ARRANGE))
        return Reader(self._connection)

    def to_revisit(self) -> Iterator[tuple[str, str]]:
        """The type and id of each record that was added with `revisit` and not replaced since."""
        return self._execute(
            "SELECT name, added.id FROM to_revisit CROSS JOIN added USING (number) CROSS JOIN types ON types.id = type"
        )

    def count_to_revisit(self) -> int:
        return int(self._execute("SELECT count(*) FROM to_revisit CROSS JOIN added USING (number)").fetchone()[0])

    def amend(self, record: Record) -> None:
        """Store a record again, with only its references changed."""
        type_id, dictionary = self._types[record.resource_type]
        (row,) = self._execute("SELECT row FROM records WHERE id = ? AND type = ?", (record.id, type_id)).fetchone()
        self._execute("UPDATE records SET body = ? WHERE row = ?", (deflate(record.text, dictionary), row))
        if record.patient is not None:
            self._execute("INSERT OR IGNORE INTO charts (type, patient) VALUES (?, ?)", (type_id, record.patient))
            self._execute(
                "UPDATE records SET chart = (SELECT id FROM charts WHERE type = ? AND patient = ?) "
                "WHERE row = ? AND chart IS NULL",
                (type_id, record.patient, row),
            )
        insert = f"INSERT OR IGNORE INTO terms VALUES ({type_id}, :name, :term, :row)"
        self._connection.executemany(insert, _terms(record, row))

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

    def close(self) -> None:
        self._connection.close()

    def _add_type(self, first: Record) -> tuple[int, bytes]:
        added = self._types[first.resource_type] = len(self._types) + 1, first.text.encode()[:DICTIONARY_BYTES]
        self._execute("INSERT INTO types (name, id, dictionary) VALUES (?, ?, ?)", (first.resource_type, *added))
        return added

    def _find_or_add_kind(self, type_id: int, codes: frozenset[Token], categories: frozenset[Token]) -> int | None:
        keys = [token_key("code", token) for token in codes] + [token_key("category", token) for token in categories]
        tokens = f"{type_id}{''.join(sorted(keys))}"
        if found := self._execute("SELECT kind FROM known_kinds WHERE tokens = ?", (tokens,)).fetchone():
            return int(found[0])
        kind = self._execute("INSERT INTO known_kinds (tokens) VALUES (?)", (tokens,)).lastrowid
        self._connection.executemany(
            "INSERT INTO kinds VALUES (?, ?, ?)", [(type_id, key, kind) for key in sorted(keys)]
        )
        return kind


def _terms(record: Record, row: int | None) -> list[dict[str, Any]]:
    return [{"row": row, "name": name, "term": term} for name in HINTED_PARAMETERS for term in record.terms(name)]
