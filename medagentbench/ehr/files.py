"""Charts from the user's files. Raw files are imported into a temporary store, so both answer with the same bytes.

ehr = LocalEhr(open_source(["export/"]))
"""

import logging
import os
import sqlite3
import weakref
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from medagentbench.ehr.importer.build import import_into
from medagentbench.ehr.source import Source
from medagentbench.ehr.store.format import is_sqlite
from medagentbench.ehr.store.reader import Reader
from medagentbench.ehr.store.source import Store
from medagentbench.errors import UsageError

_logger = logging.getLogger(__name__)


def open_source(paths: Iterable[str | os.PathLike[str]]) -> Source:
    """A store, or NDJSON files, Bundles, and folders or zip archives of them. Raises UsageError."""
    given = [Path(path).expanduser() for path in paths]
    try:
        if len(given) == 1 and is_sqlite(given[0]):
            return Store(given[0])
    except OSError as error:
        raise UsageError(f"{given[0]} can't be read: {error.strerror}.") from None
    return _TemporaryStore(given)


class _TemporaryStore(Reader):
    """Its file has no name, so no copy of the records outlives the process, however that ends."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = [path.absolute() for path in paths]
        # Threads share the connection, which from Python 3.12 is safe only with no cache of statements.
        connection = sqlite3.connect("", check_same_thread=False, cached_statements=0)
        weakref.finalize(self, connection.close)
        try:
            report = import_into(connection, paths)
        except sqlite3.OperationalError as error:
            raise UsageError(f"A temporary store can't be made: {error}. Check the free space in TMPDIR.") from None
        for note in report.notes():
            _logger.warning("Note: %s", note)
        for warning in report.warnings():
            _logger.warning("Warning: %s", warning)
        super().__init__(connection)

    def __reduce__(self) -> tuple[Any, ...]:
        return _TemporaryStore, (self._paths,)
