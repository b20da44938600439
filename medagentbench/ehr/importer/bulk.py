"""What a bulk export brings beside its records: a manifest, a log, and files of errors."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from medagentbench.ehr.importer.inputs import plain_name
from medagentbench.fhir.resource import Resource

_MAX_ISSUE_CHARS = 300


class Manifest(NamedTuple):
    path: Path
    time: str | None
    counts: Counter[str]  # By type, how many records its files hold at least.
    has_errors: bool
    has_deletions: bool

    def shortfalls(self, read: Mapping[str, int], errors: int, deletions: int) -> Iterator[str]:
        """What it lists that was not among the files."""
        for resource_type, count in self.counts.items():
            if (found := read.get(resource_type, 0)) < count:
                yield f"{self.path} lists more {resource_type[:80]} records than the {found:,} that were read"
        if self.has_errors and not errors:
            yield f"{self.path} lists error files, and none was read"
        if self.has_deletions and not deletions:
            yield f"{self.path} lists deletions, and none was read"


def is_log(path: Path, first: Any) -> bool:
    return plain_name(path) == "log.ndjson" and not (isinstance(first, dict) and "resourceType" in first)


def manifest_in(path: Path, first: Any) -> Manifest | None:
    """By its content, as clients save it under many names."""
    if not isinstance(first, dict) or "resourceType" in first or not {"transactionTime", "output"} <= first.keys():
        return None
    counts: Counter[str] = Counter()
    for file in _objects(first["output"]):
        if isinstance(file.get("type"), str) and file["type"] not in ("Bundle", "OperationOutcome"):
            counts[file["type"]] += file["count"] if isinstance(file.get("count"), int) else 1
    time = first["transactionTime"] if isinstance(first["transactionTime"], str) else None
    return Manifest(path, time, counts, bool(first.get("error") or first.get("outcome")), bool(first.get("deleted")))


def issues_in(outcome: Resource) -> list[str]:
    """What an OperationOutcome says, a line for each issue."""
    lines = []
    for issue in _objects(outcome.get("issue")):
        details = issue.get("details")
        said = [details.get("text") if isinstance(details, dict) else None, issue.get("diagnostics")]
        text = " ".join(dict.fromkeys(each for each in said if isinstance(each, str))) or issue.get("code")
        lines.append(f"{issue.get('severity', 'error')}: {text}"[:_MAX_ISSUE_CHARS])
    return lines or ["an OperationOutcome with no issue"]


def _objects(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
