"""Charts held in memory.

ehr = LocalEhr(MemorySource([patient, observation]))
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from medagentbench.ehr.record_index import RecordIndex, Scanner, count_in
from medagentbench.ehr.source import SORT_KEYS, Scope
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import Resource


class MemorySource:
    def __init__(self, resources: Iterable[Resource]) -> None:
        """Each resource needs a type and an id, and must not change afterwards. Of a repeated id the last is kept."""
        self._records = {(record.resource_type, record.id): record for record in map(Record.of, resources)}
        by_type = defaultdict(list)
        for record in sorted(self._records.values(), key=SORT_KEYS["id"]):
            by_type[record.resource_type].append(record)
        self._indexes = {resource_type: [RecordIndex(records)] for resource_type, records in by_type.items()}
        self._scanner = Scanner()

    def read(self, resource_type: str, resource_id: str) -> Record | None:
        return self._records.get((resource_type, resource_id))

    def scan(self, scope: Scope, skip: int = 0) -> Iterator[Record]:
        return self._scanner.scan(self._indexes.get(scope.resource_type, ()), scope, skip)

    def count(self, scope: Scope) -> int:
        return count_in(self._indexes.get(scope.resource_type, ()), scope)
