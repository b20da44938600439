"""What an import did, and what in the records a user should know about before trusting a search."""

from collections import defaultdict
from dataclasses import dataclass, field

from medagentbench.ehr.importer.bulk import issues_in
from medagentbench.ehr.importer.warnings import Problem, problems_with
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import Resource
from medagentbench.printable import printable

_MOST_ERRORS_SHOWN = 10


@dataclass
class Tally:
    count: int = 0
    first: str = ""

    def add(self, example: str, count: int = 1) -> None:
        self.count += count
        self.first = self.first or example


@dataclass
class ImportReport:
    skipped_files: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    """How many resources of each type the store holds."""
    replaced: int = 0
    deleted: int = 0
    ids_made: int = 0
    empty_entries: int = 0
    normalised: int = 0
    unresolved: Tally = field(default_factory=Tally)
    orphans: Tally = field(default_factory=Tally)
    unclear_deletions: Tally = field(default_factory=Tally)
    problems: defaultdict[Problem, Tally] = field(default_factory=lambda: defaultdict(Tally))
    export_errors: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))
    """By what the exporting server said."""
    missing_files: list[str] = field(default_factory=list)

    def inspect(self, record: Record, where: str) -> None:
        for problem, value in problems_with(record):
            self.problems[problem].add(f"{dumps(value)[:60]} in {where}")

    def add_outcome(self, outcome: Resource, where: str) -> None:
        for text in issues_in(outcome):
            is_shown = text in self.export_errors or len(self.export_errors) < _MOST_ERRORS_SHOWN
            self.export_errors[text if is_shown else "other issues"].add(where)

    def notes(self) -> list[str]:
        """About what was left out or changed."""
        tallies = {
            "replaced by a later version with the same id": self.replaced,
            "left out, as a Bundle deletes them": self.deleted,
            "had no id and were given one": self.ids_made,
            "Bundle entries held no current record and were skipped": self.empty_entries,
            "had null fields, or a birth date with the time 00:00, and are stored without them": self.normalised,
        }
        skipped = [printable(f"Skipped {line}") for line in self.skipped_files]
        return skipped + [f"{count:,} {what}" for what, count in tallies.items() if count]

    def warnings(self) -> list[str]:
        """About records that may be missing, and values that searches miss or misread."""
        tallies = {
            "references match no single resource. Import the files that they point to as well": self.unresolved,
            "records are about a patient whose id no Patient has. Import the patients as well": self.orphans,
            "deletions name no Type/id, and were not carried out": self.unclear_deletions,
            **{problem.value: tally for problem, tally in self.problems.items()},
        }
        lines = [
            *(
                f'The export reports "{text}" ({tally.count:,} in all; the first is in {tally.first})'
                for text, tally in self.export_errors.items()
            ),
            *(f"{line}. Download all of the export's files" for line in self.missing_files),
            *(f"{tally.count:,} {what}. The first is {tally.first}" for what, tally in tallies.items() if tally.count),
        ]
        return [printable(line) for line in lines]
