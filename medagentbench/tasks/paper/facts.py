"""What the released grader reads from a chart. It heeds no status, no unit and no date in the future."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from medagentbench.core.task import Task
from medagentbench.fhir.clock import parse_start
from medagentbench.fhir.resource import Resource

_ONE_PAGE = 5000


def paper_facts(task: Task, records: Sequence[Resource]) -> dict[str, Any]:
    """`latest` is a value with its time as stored, and `recent` the values since 24 hours ago."""
    results = [
        (time, record["valueQuantity"]["value"], record["effectiveDateTime"])
        for record in records[:_ONE_PAGE]
        if "value" in record.get("valueQuantity", {}) and (time := parse_start(record.get("effectiveDateTime")))
    ]
    latest = max(results, key=lambda result: result[0], default=None)  # Of equals, the first listed.
    return {
        "latest": latest and list(latest[1:]),
        "recent": [value for time, value, _ in results if time >= task.now - timedelta(hours=24)],
    }
