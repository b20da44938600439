"""A store as a `Source`, safe to use from any thread and to hand to another process.

ehr = LocalEhr(Store(Path("charts.db")))
"""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from medagentbench.ehr.memory_source import MemorySource
from medagentbench.ehr.source import Scope, Source
from medagentbench.ehr.store.format import APPLICATION_ID, FORMAT_VERSION, NOT_INDEXED_IN_VERSION_1
from medagentbench.ehr.store.reader import Reader
from medagentbench.errors import EhrError, UsageError
from medagentbench.fhir.record import Record


class Store:
    def __init__(self, path: Path) -> None:
        """Raises UsageError if the file is not a store that this version can read."""
        self._path = path.resolve()
        self._thread = threading.local()
        self._unindexed: frozenset[str] = frozenset()
        self._in_memory: dict[str, Source] = {}
        self._open()

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, (self._path,)

    @property
    def resource_types(self) -> list[str]:
        return self._reader().resource_types

    def read(self, resource_type: str, resource_id: str) -> Record | None:
        return self._reader().read(resource_type, resource_id)

    def scan(self, scope: Scope, skip: int = 0) -> Iterator[Record]:
        return self._index_of(scope.resource_type).scan(scope, skip)

    def count(self, scope: Scope) -> int:
        return self._index_of(scope.resource_type).count(scope)

    def every(self, resource_type: str) -> Iterator[Record]:
        return self._reader().scan(Scope(resource_type))

    def _index_of(self, resource_type: str) -> Source:
        if resource_type not in self._unindexed:
            return self._reader()
        if resource_type not in self._in_memory:
            self._in_memory[resource_type] = MemorySource(record.resource for record in self.every(resource_type))
        return self._in_memory[resource_type]

    def _reader(self) -> Reader:
        # A connection must not cross a fork.
        if getattr(self._thread, "process", None) != os.getpid():
            try:
                self._open()
            except UsageError as error:
                raise EhrError(str(error)) from error
        reader: Reader = self._thread.reader
        return reader

    def _open(self) -> None:
        try:
            # Import replaces the file and never edits it, so readers need no locks.
            connection = sqlite3.connect(
                f"{self._path.as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False
            )
            try:
                self._check_format(connection)
                connection.execute(f"PRAGMA mmap_size = {2**40}")
                reader = Reader(connection)
            except BaseException:
                connection.close()
                raise
        except sqlite3.Error as error:
            raise UsageError(f"{self._path} can't be read as a store ({error}). Import it again.") from None
        weakref.finalize(reader, connection.close)
        self._thread.reader, self._thread.process = reader, os.getpid()

    def _check_format(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise UsageError(f"{self._path} is a database, but not a store. Make one with `medagentbench import`.")
        if (version := connection.execute("PRAGMA user_version").fetchone()[0]) == 1:
            self._unindexed = NOT_INDEXED_IN_VERSION_1
        elif version != FORMAT_VERSION:
            remedy = "Upgrade medagentbench, or import" if version > FORMAT_VERSION else "Import"
            raise UsageError(
                f"{self._path} is a store of format version {version}, and this medagentbench reads versions "
                f"1 to {FORMAT_VERSION}. {remedy} the records again."
            )
