"""Read every input into a store's writer, then leave only the current version of each record."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from medagentbench.ehr.importer.bulk import Manifest, is_log, manifest_in
from medagentbench.ehr.importer.bundles import INDIRECT, Deletion, Found, Unpacker
from medagentbench.ehr.importer.inputs import Input
from medagentbench.ehr.importer.normalising import normalised
from medagentbench.ehr.importer.report import ImportReport
from medagentbench.ehr.importer.values import read_values
from medagentbench.ehr.store.format import is_sqlite
from medagentbench.ehr.store.source import Store
from medagentbench.ehr.store.writer import Writer
from medagentbench.fhir.elements import split_reference
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource_types import RESOURCE_TYPES

_BATCH = 100
_HAS_INDIRECT = re.compile(f'"reference": "(?:{INDIRECT.pattern})')


class Loader:
    def __init__(
        self, files: Sequence[Input], writer: Writer, report: ImportReport, progress: Callable[[int, int], None]
    ) -> None:
        self._files = files
        self._writer = writer
        self._report = report
        self._progress = progress
        self._unpacker = Unpacker(self._delete, report.add_outcome)
        self._manifests: list[Manifest] = []
        self._read: Counter[str] = Counter()
        self._file = self._deletions = self._bytes_read = 0
        self._bytes = sum(file.size for file in files)

    def load(self) -> None:
        for number, file in enumerate(self._files):
            self._file = number
            found = self._in_store(file) if is_sqlite(file.path) else self._in_json(file)
            while batch := list(islice(found, _BATCH)):
                self._add(batch)
        report = self._report
        report.replaced = self._writer.drop_old_versions()
        report.deleted = self._writer.drop_deleted(self._time_of_export)
        report.ids_made, report.empty_entries = self._unpacker.ids_made, self._unpacker.empty_entries
        for manifest in self._manifests:
            report.missing_files += manifest.shortfalls(self._read, len(report.export_errors), self._deletions)

    def _in_store(self, file: Input) -> Iterator[Found]:
        store = Store(file.path)
        for name in store.resource_types:
            yield from (Found(record.resource, str(file.path)) for record in store.every(name))
        self._advance(file.size)

    def _in_json(self, file: Input) -> Iterator[Found]:
        for number, (where, value) in enumerate(read_values(file, self._advance)):
            if number == 0 and is_log(file.path, value):
                self._report.skipped_files.append(f"{file.path}: a bulk export's log, not FHIR")
                return
            if number == 0 and (manifest := manifest_in(file.path, value)):
                self._report.skipped_files.append(f"{file.path}: a bulk export's manifest, not FHIR")
                self._manifests.append(manifest)
            else:
                yield from self._unpacker.unpack(value, where)

    def _add(self, batch: list[Found]) -> None:
        records = [normalised(found.resource) for found in batch]
        for record, (resource, _, urn) in zip(records, batch, strict=True):
            self._report.normalised += record.resource is not resource
            if urn:
                self._writer.add_alias(urn, f"{record.resource_type}/{record.id}")
        self._writer.add(records, revisit=[_has_indirect_reference(record.text) for record in records])
        for record, found in zip(records, batch, strict=True):
            self._report.inspect(record, found.where)
        self._read.update(record.resource_type for record in records)

    def _delete(self, deletion: Deletion) -> None:
        self._deletions += 1
        resource_type, resource_id = split_reference(deletion.url)
        if resource_type and resource_type in RESOURCE_TYPES and "?" not in deletion.url:
            self._writer.add_deletion(Record(resource_type, resource_id), deletion.time, self._file)
        else:
            self._report.unclear_deletions.add(f'"{deletion.url[:80]}" in {deletion.where}')

    def _time_of_export(self, file: int) -> str | None:
        """That of the nearest manifest, in the file's folder or above it."""
        folders = self._files[file].path.parents
        above = [each for each in self._manifests if each.path.parent in folders]
        return max(above, key=lambda each: len(each.path.parts)).time if above else None

    def _advance(self, size: int) -> None:
        self._bytes_read += size
        self._progress(self._bytes_read, self._bytes)


def _has_indirect_reference(text: str) -> bool:
    return ("?" in text or "urn:" in text) and _HAS_INDIRECT.search(text) is not None
