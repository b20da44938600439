"""Import files into a store. The target is replaced only by a finished store, in one step.

report = import_files([Path("export")], Path("charts.db"))
"""

import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from medagentbench.ehr.importer.bundles import INDIRECT, rewrite_references
from medagentbench.ehr.importer.inputs import Finder, Input, has_json_suffix
from medagentbench.ehr.importer.loader import Loader
from medagentbench.ehr.importer.report import ImportReport
from medagentbench.ehr.query import Query
from medagentbench.ehr.source import Scope
from medagentbench.ehr.store.format import is_sqlite
from medagentbench.ehr.store.reader import Reader
from medagentbench.ehr.store.writer import Writer
from medagentbench.errors import UsageError
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import FhirError
from medagentbench.fhir.search import parse_search

Progress = Callable[[str, int, int], None]
"""Told the name of a stage, how much of it is done, and how much there is."""


def _no_progress(stage: str, done: int, total: int) -> None:
    pass


def import_files(paths: Sequence[Path], out: Path, progress: Progress = _no_progress) -> ImportReport:
    """Raises UsageError, with the file and line at fault."""
    if out.is_dir():
        raise UsageError(f"{out} is a folder. Name a file for the store, such as {out / 'charts.db'}.")
    is_an_input = out.resolve() in map(Path.resolve, paths) or has_json_suffix(out) or out.suffix.lower() == ".zip"
    if out.is_file() and not is_sqlite(out) and is_an_input:
        raise UsageError(f"The store would overwrite {out}. Give it a name of its own, such as charts.db.")
    with ExitStack() as stack:
        report = ImportReport()
        files = Finder(stack, report.skipped_files).find(paths)
        try:
            out.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(stack.enter_context(TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent)), "store")
            with closing(sqlite3.connect(draft)) as connection:
                _fill(Writer(connection, str(draft.with_name("scratch"))), files, report, progress)
            _require_records(report, paths)
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(out)
        except (OSError, sqlite3.OperationalError) as error:
            raise UsageError(f"The store {out} can't be made: {error}. Check permissions and free space.") from None
    return report


def import_into(connection: sqlite3.Connection, paths: Sequence[Path]) -> ImportReport:
    """As `import_files`, into an empty database, and with no other file that has a name."""
    report = ImportReport()
    with ExitStack() as stack:
        _fill(Writer(connection, ""), Finder(stack, report.skipped_files).find(paths), report, _no_progress)
    _require_records(report, paths)
    return report


def _fill(writer: Writer, files: list[Input], report: ImportReport, progress: Progress) -> None:
    Loader(files, writer, report, partial(progress, "Reading")).load()
    reader = writer.arrange(partial(progress, "Indexing"))
    _resolve_references(writer, reader, report, partial(progress, "Resolving references"))
    for patient, count in writer.absent_patients():
        report.orphans.add(f"Patient/{patient}", count)
    writer.commit()
    report.counts = {name: reader.count(Scope(name)) for name in sorted(reader.resource_types)}


def _require_records(report: ImportReport, paths: Sequence[Path]) -> None:
    if not report.counts:
        reasons = "".join(f" {line}." for line in [*report.notes()[:3], *report.warnings()[:3]])
        raise UsageError(f"There is no FHIR resource in {', '.join(map(str, paths))}.{reasons}")


def _resolve_references(
    writer: Writer, reader: Reader, report: ImportReport, progress: Callable[[int, int], None]
) -> None:
    """Those that may point into any file, and so had to wait until all were read."""

    @lru_cache(maxsize=16384)
    def look_up(reference: str) -> str | None:
        return writer.alias(reference) or _only_match(reader, reference)

    def resolve(reference: str) -> str | None:
        if not INDIRECT.match(reference):
            return None
        if (resolved := look_up(reference)) is None:
            report.unresolved.add(reference)
        return resolved

    total = writer.count_to_revisit()
    for done, key in enumerate(writer.to_revisit(), 1):
        stored = reader.read(*key)
        assert stored
        rewrite_references(stored.resource, resolve)
        if (amended := Record.of(stored.resource)).text != stored.text:
            writer.amend(amended)
        progress(done, total)


def _only_match(reader: Reader, reference: str) -> str | None:
    """The one resource that has a `urn:uuid:` as its id, or that a conditional reference finds."""
    if reference.startswith("urn:"):
        named = (reader.read(name, reference.removeprefix("urn:uuid:")) for name in reader.resource_types)
        matches = [record for record in named if record]
    else:
        try:
            search = parse_search(reference)
            matches = list(islice(Query(reader, search).records(), 2)) if search.criteria else []
        except FhirError:
            return None
    return f"{matches[0].resource_type}/{matches[0].id}" if len(matches) == 1 else None
