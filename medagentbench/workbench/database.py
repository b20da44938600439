"""One SQLite file of JSON documents. A change is on disk before it is acknowledged."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from medagentbench.errors import UsageError
from medagentbench.fhir.codec import dumps, loads_rendered
from medagentbench.simulators.fields import Json

FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"MABw")
_SCHEMA = f"""
BEGIN;
CREATE TABLE documents (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    parent TEXT,
    body TEXT NOT NULL
);
CREATE INDEX by_kind ON documents (kind, position);
CREATE INDEX by_parent ON documents (parent, kind, position);
CREATE TABLE bulk (id TEXT PRIMARY KEY REFERENCES documents (id) ON DELETE CASCADE, body TEXT NOT NULL);
CREATE TABLE events (position INTEGER PRIMARY KEY, playground TEXT NOT NULL, sandbox TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX by_playground ON events (playground, position);
CREATE INDEX by_sandbox ON events (sandbox, position);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Page(NamedTuple):
    items: list[Json]
    next_cursor: int | None


class Database:
    """It holds the file's lock, since a second process would take this one's live runs for crashed ones."""

    def __init__(self, path: Path) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(path, isolation_level=None, timeout=2)
        except (OSError, sqlite3.Error) as error:
            raise UsageError(f"Can't open {path}: {error}. Check --db.") from None
        try:
            self._prepare(path)
        except BaseException:
            self.close()
            raise

    def _prepare(self, path: Path) -> None:
        run = self._connection.execute
        try:
            run("PRAGMA locking_mode = EXCLUSIVE")
            is_empty = not run("SELECT 1 FROM sqlite_master").fetchone()
            if not is_empty and run("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
                raise UsageError(f"{path} is not a workbench database. Choose another file with --db.")
            if (version := run("PRAGMA user_version").fetchone()[0]) > FORMAT:
                raise UsageError(
                    f"{path} has format {version}, and this version reads {FORMAT}. Upgrade medagentbench."
                )
            for setting in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON"):
                run(f"PRAGMA {setting}")
            self._connection.executescript(_SCHEMA if is_empty else "BEGIN EXCLUSIVE; COMMIT;")
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise UsageError(
                    f"Another workbench has {path} open. Stop it, or use another file with --db."
                ) from None
            raise UsageError(f"Can't use {path} as a workbench database: {error}. Check --db.") from None

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. One within another joins it. Never `await` inside one."""
        if self._connection.in_transaction:
            yield
            return
        self._connection.execute("BEGIN")
        with self._connection:
            yield

    def put(self, kind: str, parent: str | None, body: Json, bulk: Json | None = None) -> None:
        """`bulk` is the part that is too large for lists. None leaves it as it was."""
        with self.transaction():
            self._connection.execute(
                "INSERT INTO documents (id, kind, parent, body) VALUES (?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET parent = excluded.parent, body = excluded.body",
                (body["id"], kind, parent, dumps(body)),
            )
            if bulk is not None:
                self._connection.execute("REPLACE INTO bulk VALUES (?, ?)", (body["id"], dumps(bulk)))

    def get(self, kind: str, document_id: str) -> Json | None:
        return self._one("SELECT body FROM documents WHERE id = ? AND kind = ?", document_id, kind)

    def bulk(self, document_id: str) -> Json:
        return self._one("SELECT body FROM bulk WHERE id = ?", document_id) or {}

    def delete(self, document_id: str) -> None:
        self._connection.execute("DELETE FROM documents WHERE id = ?", (document_id,))

    def page(self, kind: str, parent: str | None = None, after: int = 0, limit: int | None = None) -> Page:
        """In the order in which they were created."""
        if parent is None:
            return self._page("documents WHERE kind = ?", (kind,), after, limit)
        return self._page("documents WHERE parent = ? AND kind = ?", (parent, kind), after, limit)

    def eval_runs(
        self, run_id: str | None, task_run_id: str | None, result: str | None, after: int, limit: int
    ) -> Page:
        conditions = {
            "kind = ?": "er",
            "parent IN (SELECT id FROM documents WHERE parent = ?)": run_id,
            "parent = ?": task_run_id,
            "json_extract(body, '$.result') = ?": result,
        }
        given = {condition: value for condition, value in conditions.items() if value}
        return self._page(f"documents WHERE {' AND '.join(given)}", tuple(given.values()), after, limit)

    def with_status(self, kind: str, status: str) -> list[Json]:
        return self._page("documents WHERE kind = ? AND json_extract(body, '$.status') = ?", (kind, status)).items

    def add_event(self, playground_id: str, event: Json) -> None:
        self._connection.execute(
            "INSERT INTO events (playground, sandbox, body) VALUES (?, ?, ?)",
            (playground_id, event["sandboxId"], dumps(event)),
        )

    def events_of_playground(self, playground_id: str) -> list[Json]:
        return self._page("events WHERE playground = ?", (playground_id,)).items

    def events_of_sandbox(self, sandbox_id: str, after: int, limit: int) -> Page:
        return self._page("events WHERE sandbox = ?", (sandbox_id,), after, limit)

    def _one(self, query: str, *values: str) -> Json | None:
        row = self._connection.execute(query, values).fetchone()
        return loads_rendered(row[0]) if row else None

    def _page(self, source: str, values: tuple[str, ...], after: int = 0, limit: int | None = None) -> Page:
        rows = self._connection.execute(
            f"SELECT position, body FROM {source} AND position > ? ORDER BY position LIMIT ?",
            (*values, after, -1 if limit is None else limit + 1),
        ).fetchall()
        shown = rows[:limit]
        return Page([loads_rendered(body) for _, body in shown], shown[-1][0] if len(rows) > len(shown) else None)
