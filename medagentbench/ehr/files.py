"""Charts from the user's files. Raw files are imported into a temporary store, so both answer with the same bytes.

ehr = LocalEhr(open_source(["export/"]))
"""

import logging
import os
import shutil
import weakref
from collections.abc import Iterable
from pathlib import Path
from tempfile import mkdtemp

from medagentbench.ehr.importer.build import import_files
from medagentbench.ehr.source import Source
from medagentbench.ehr.store.format import is_sqlite
from medagentbench.ehr.store.source import Store
from medagentbench.errors import UsageError


def open_source(paths: Iterable[str | os.PathLike[str]]) -> Source:
    """A store, or NDJSON files, Bundles and folders of them. Raises UsageError."""
    given = [Path(path).expanduser() for path in paths]
    try:
        if len(given) == 1 and is_sqlite(given[0]):
            return Store(given[0])
    except OSError as error:
        raise UsageError(f"{given[0]} can't be read: {error.strerror}.") from None
    folder = Path(mkdtemp(prefix="medagentbench-"))
    try:
        for warning in import_files(given, folder / "charts.db").warnings():
            logging.getLogger(__name__).warning("Warning: %s", warning)
        store = Store(folder / "charts.db")
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(store, _remove, folder, os.getpid())
    return store


def _remove(folder: Path, owner: int) -> None:
    # A forked worker must leave the store to the process that made it.
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)
