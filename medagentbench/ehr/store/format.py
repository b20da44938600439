"""The layout of a store, shared by its writer and its reader.

Rows are numbered in order of type and id. SQLite ends every index in that number, so each index lists its matches
in page order with no sorting. A row holds its resource already rendered for a page, and deflated.
"""

import json
import zlib
from collections.abc import Callable
from pathlib import Path

from medagentbench.fhir.elements import Token
from medagentbench.fhir.parameters import OTHER_CHART_TYPES

FORMAT_VERSION = 2
NOT_INDEXED_IN_VERSION_1 = frozenset(
    [
        "DocumentReference",
        "FamilyMemberHistory",
        "Location",
        "MedicationAdministration",
        "MedicationDispense",
        "NutritionOrder",
        *OTHER_CHART_TYPES,
    ]
)
"""Version 1 has the same tables, but lacks a patient, code, time or name by which these are now searched."""
APPLICATION_ID = int.from_bytes(b"MedB")

TABLES = """
CREATE TABLE types (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL,
    dictionary BLOB NOT NULL,  -- what its bodies were deflated against
    first INTEGER, last INTEGER,  -- its rows
    longest INTEGER  -- its longest span of time
);
-- The records of one type about one patient.
CREATE TABLE charts (id INTEGER PRIMARY KEY, type INTEGER NOT NULL, patient TEXT NOT NULL, UNIQUE (type, patient));
-- A kind is the records of one type that have the same codes and categories.
CREATE TABLE kinds (type INTEGER, token TEXT, kind INTEGER, PRIMARY KEY (type, token, kind)) WITHOUT ROWID;
CREATE TABLE terms (type INTEGER, name TEXT, term TEXT, row INTEGER, PRIMARY KEY (type, name, term, row)) WITHOUT ROWID;
CREATE TABLE records (
    row INTEGER PRIMARY KEY, type INTEGER NOT NULL, id TEXT NOT NULL, chart INTEGER, kind INTEGER NOT NULL,
    start INTEGER, stop INTEGER, written_start INTEGER, written_stop INTEGER, body BLOB NOT NULL
);
"""

INDEXES = {
    "by_id": "id, type",
    "by_chart": "chart, row, start, kind",
    "by_chart_time": "chart, start DESC, row, kind",
    "by_chart_kind": "chart, kind, row, start",
    "by_chart_kind_time": "chart, kind, start DESC",
    "by_kind": "kind, row, start",
    "by_kind_time": "kind, start DESC",
    "by_time": "type, start DESC, row, kind",
}

DICTIONARY_BYTES = 4096
_WINDOW_BITS = -13


def is_sqlite(path: Path) -> bool:
    magic = b"SQLite format 3\0"
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def token_key(parameter: str, token: Token) -> str:
    return json.dumps([parameter, *token])


def deflater(dictionary: bytes) -> Callable[[str], bytes]:
    # Fixed codes spare the reader from building a table for every record.
    primed = zlib.compressobj(3, wbits=_WINDOW_BITS, memLevel=4, strategy=zlib.Z_FIXED, zdict=dictionary)

    def deflate(text: str) -> bytes:
        stream = primed.copy()
        return stream.compress(text.encode()) + stream.flush()

    return deflate


def inflate(body: bytes, dictionary: bytes) -> str:
    return zlib.decompressobj(_WINDOW_BITS, dictionary).decompress(body).decode()
