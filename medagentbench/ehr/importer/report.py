"""What an import did, and what in the records a user should know about before trusting a search."""

from collections import defaultdict
from dataclasses import dataclass, field

from medagentbench.ehr.importer.warnings import Doubt, doubts_about
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.record import Record


@dataclass
class Tally:
    count: int = 0
    first: str = ""

    def add(self, example: str, count: int = 1) -> None:
        self.count += count
        self.first = self.first or example


@dataclass
class ImportReport:
    skipped_files: list[str]
    counts: dict[str, int] = field(default_factory=dict)
    """How many resources of each type the store holds."""
    replaced: int = 0
    ids_made: int = 0
    empty_entries: int = 0
    mended: int = 0
    unresolved: Tally = field(default_factory=Tally)
    orphans: Tally = field(default_factory=Tally)
    doubts: defaultdict[Doubt, Tally] = field(default_factory=lambda: defaultdict(Tally))

    def inspect(self, record: Record, where: str) -> None:
        for doubt, value in doubts_about(record):
            self.doubts[doubt].add(f"{dumps(value)[:60]} in {where}")

    def notes(self) -> list[str]:
        tallies = {
            "replaced by a later version with the same id": self.replaced,
            "had no id and were given one": self.ids_made,
            "Bundle entries held no current record and were skipped": self.empty_entries,
            "had null fields, or a birth date with the time 00:00, and are stored without them": self.mended,
        }
        skipped = [f"Skipped {line}" for line in self.skipped_files]
        return skipped + [f"{count:,} {what}" for what, count in tallies.items() if count]

    def warnings(self) -> list[str]:
        """About values that are stored as they came, but that searches miss or misread."""
        tallies = {
            "references match no single resource. Import the files that they point to as well": self.unresolved,
            "records are about a patient whose id no Patient has. Import the patients as well": self.orphans,
            **{doubt.value: tally for doubt, tally in self.doubts.items()},
        }
        return [f"{tally.count:,} {what}. The first is {tally.first}" for what, tally in tallies.items() if tally.count]
