"""What the embedded EHR needs from a set of charts. A source narrows by a few keys; the search engine does the rest."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import Any, Literal, Protocol

from medagentbench.fhir.elements import Token
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import FhirError
from medagentbench.fhir.spans import FOREVER

MAX_EXAMINED = 20_000
"""How many records a search may work through, unless it is about one patient."""

Order = Literal["id", "oldest", "newest"]


@dataclass(slots=True)
class Scope:
    """The records that a search wants. Within a set any member will do, and None asks nothing."""

    resource_type: str
    patients: frozenset[str] | None = None
    codes: frozenset[Token] | None = None
    categories: frozenset[Token] | None = None
    order: Order = "id"

    # A source may use the rest to leave records out, or ignore it: the engine checks again.
    after: int = -FOREVER
    """A match's time ends after this."""
    before: int = FOREVER
    """A match's time starts before this."""
    hint: tuple[str, frozenset[str]] | None = None
    """A parameter, and prefixes of which one starts one of a match's `terms` for it."""
    code_text: tuple[str, ...] | None = None
    """Folded prefixes of which one starts a text or display of a match's code."""
    statuses: frozenset[str] | None = None
    """One of them is a match's status."""

    @property
    def is_timed(self) -> bool:
        return self.after != -FOREVER or self.before != FOREVER

    def admits(self, codes: frozenset[Token], categories: frozenset[Token]) -> bool:
        return (self.codes is None or not self.codes.isdisjoint(codes)) and (
            self.categories is None or not self.categories.isdisjoint(categories)
        )

    def holds(self, record: Record) -> bool:
        """Whether a record of this type has the patient, code and category."""
        return (self.patients is None or record.patient in self.patients) and self.admits(
            record.codes, record.categories
        )


class Source(Protocol):
    """Records that never change. Any method may raise `too_costly()`."""

    def read(self, resource_type: str, resource_id: str) -> Record | None: ...

    def scan(self, scope: Scope, skip: int = 0) -> Iterator[Record]:
        """Lazily, in the scope's order, exactly the records that it `holds`, less the first `skip`."""

    def count(self, scope: Scope) -> int:
        """How many `scan` would yield. It is asked only of scopes with no time limits and no hint."""


def too_costly() -> FhirError:
    return FhirError(
        400,
        f"This search would have to examine more than {MAX_EXAMINED:,} records. Narrow it to one patient.",
        "too-costly",
    )


SORT_KEYS: dict[Order, Callable[[Record], Any]] = {
    "id": attrgetter("order"),
    "oldest": lambda record: (time.start if (time := record.time) else 2 * FOREVER, record.order),
    "newest": lambda record: (-time.start if (time := record.time) else 2 * FOREVER, record.order),
}
"""Equal times come in order of id, and records with no time come last."""


def merged(scans: Sequence[Iterator[Record]], order: Order) -> Iterator[Record]:
    return scans[0] if len(scans) == 1 else iter(heapq.merge(*scans, key=SORT_KEYS[order]))


def skipping(records: Iterator[Record], skip: int, scope: Scope) -> Iterator[Record]:
    """Skip by walking, for a source that has no quicker way."""
    if not skip:
        return records
    if skip > MAX_EXAMINED and len(scope.patients or ()) != 1:
        if next(islice(records, MAX_EXAMINED, None), None):
            raise too_costly()
        return iter(())
    return islice(records, skip, None)
