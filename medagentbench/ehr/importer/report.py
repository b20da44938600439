"""What an import did, and what in the records a user should know about before trusting a search."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from medagentbench.fhir.clock import time_parameter
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.parameters import Parameter, parameters_of
from medagentbench.fhir.record import Record
from medagentbench.fhir.spans import span_of


@dataclass
class Tally:
    count: int = 0
    first: str = ""

    def add(self, example: str) -> None:
        self.count += 1
        self.first = self.first or example


@dataclass
class ImportReport:
    skipped_files: list[str]
    counts: dict[str, int] = field(default_factory=dict)
    """How many resources of each type the store holds."""
    replaced: int = 0
    ids_made: int = 0
    empty_entries: int = 0
    unresolved: Tally = field(default_factory=Tally)
    unreadable: Tally = field(default_factory=Tally)

    def inspect(self, record: Record, where: str) -> None:
        for value in _unreadable_values(record):
            self.unreadable.add(f"{dumps(value)[:60]} in {where}")

    def notes(self) -> list[str]:
        tallies = {
            "replaced by a later version with the same id": self.replaced,
            "had no id and were given one": self.ids_made,
            "Bundle entries held no current record and were skipped": self.empty_entries,
        }
        skipped = [f"Skipped {line}" for line in self.skipped_files]
        return skipped + [f"{count:,} {what}" for what, count in tallies.items() if count]

    def warnings(self) -> list[str]:
        """About values that are stored as they came, but that no search can see."""
        tallies = {
            "references match no single resource. Import the files that they point to as well": self.unresolved,
            "dates or quantities can't be read, and count as missing. Write dates as 2023-11-13 or "
            "2023-11-13T10:15:00Z, and numbers without quotes": self.unreadable,
        }
        return [f"{tally.count:,} {what}. The first is {tally.first}" for what, tally in tallies.items() if tally.count]


def _unreadable_values(record: Record) -> Iterator[Any]:
    for name, parameter in _inspected(record.resource_type).items():
        for element in parameter.elements(record.resource):
            if parameter.kind == "quantity":
                if isinstance(element, dict) and isinstance(element.get("value"), str):
                    yield element["value"]
            elif isinstance(element, dict):
                yield from (element[end] for end in ("start", "end") if end in element and not span_of(element[end]))
            elif not (record.time if name == time_parameter(record.resource_type) else span_of(element)):
                yield element


@cache
def _inspected(resource_type: str) -> dict[str, Parameter]:
    return {
        name: parameter
        for name, parameter in parameters_of(resource_type).items()
        if (parameter.kind == "date" and name != "_lastUpdated") or name == "value-quantity"
    }
