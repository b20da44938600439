"""Import files into a store. The target is replaced only by a finished store, in one step.

report = import_files([Path("export")], Path("charts.db"))
"""

import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from medagentbench.ehr.importer.bundles import INDIRECT, Found, Unpacker, rewrite_references
from medagentbench.ehr.importer.inputs import find_files, has_json_suffix, read_values
from medagentbench.ehr.importer.normalising import mended
from medagentbench.ehr.importer.report import ImportReport
from medagentbench.ehr.query import Query
from medagentbench.ehr.source import Scope
from medagentbench.ehr.store.format import is_sqlite
from medagentbench.ehr.store.reader import Reader
from medagentbench.ehr.store.source import Store
from medagentbench.ehr.store.writer import Writer
from medagentbench.errors import UsageError
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import FhirError
from medagentbench.fhir.search import parse_search

Progress = Callable[[str, int, int], None]
"""Told the name of a stage, how much of it is done, and how much there is."""

_HAS_INDIRECT = re.compile(f'"reference": "(?:{INDIRECT.pattern})')


def import_files(
    paths: Sequence[Path], out: Path, progress: Progress = lambda stage, done, total: None
) -> ImportReport:
    """Raises UsageError, with the file and line at fault."""
    files, skipped = find_files(paths)
    if out.is_dir():
        raise UsageError(f"{out} is a folder. Name a file for the store, such as {out / 'charts.db'}.")
    if out.is_file() and not is_sqlite(out) and (has_json_suffix(out) or any(map(out.samefile, paths))):
        raise UsageError(f"The store would overwrite {out}. Give it a name of its own, such as charts.db.")
    report = ImportReport(skipped)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as folder:
            draft = Path(folder, "store")
            with closing(Writer(draft, Path(folder, "scratch"))) as writer:
                _fill(writer, files, report, progress)
            if not report.counts:
                passed_over = "".join(f" Skipped {line}." for line in skipped[:3])
                raise UsageError(f"There is no FHIR resource in {', '.join(map(str, paths))}.{passed_over}")
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            draft.replace(out)
    except (OSError, sqlite3.OperationalError) as error:
        raise UsageError(f"The store {out} can't be made: {error}. Check permissions and free space.") from None
    return report


def _fill(writer: Writer, files: list[Path], report: ImportReport, progress: Progress) -> None:
    unpacker = Unpacker()
    added = 0
    for resource, where, urn in _resources_in(files, unpacker, partial(progress, "Reading")):
        record = mended(Record.of(resource))
        report.mended += record.resource is not resource
        report.inspect(record, where)
        writer.add(record, revisit=bool(_HAS_INDIRECT.search(record.text)))
        if urn:
            writer.add_alias(urn, f"{record.resource_type}/{record.id}")
        added += 1
    reader = writer.arrange(partial(progress, "Indexing"))
    _resolve_references(writer, reader, report, partial(progress, "Resolving references"))
    for patient, count in writer.absent_patients():
        report.orphans.add(f"Patient/{patient}", count)
    writer.commit()
    report.counts = {name: reader.count(Scope(name)) for name in sorted(reader.resource_types)}
    report.replaced = added - sum(report.counts.values())
    report.ids_made, report.empty_entries = unpacker.ids_made, unpacker.empty_entries


def _resources_in(files: list[Path], unpacker: Unpacker, progress: Callable[[int, int], None]) -> Iterator[Found]:
    done, total = 0, sum(file.stat().st_size for file in files)

    def advance(size: int) -> None:
        nonlocal done
        done += size
        progress(done, total)

    for file in files:
        if is_sqlite(file):
            store = Store(file)
            yield from (
                Found(record.resource, str(file)) for name in store.resource_types for record in store.every(name)
            )
            advance(file.stat().st_size)
        else:
            for where, value in read_values(file, advance):
                yield from unpacker.unpack(value, where)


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
