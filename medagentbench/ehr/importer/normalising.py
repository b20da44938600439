"""Put right what exports from tables and data frames write that is not FHIR, but can mean only one thing."""

from datetime import time
from typing import Any

from medagentbench.fhir.clock import parse_instant
from medagentbench.fhir.record import Record


def mended(record: Record) -> Record:
    """The same record, if it has no null field and no birth date at midnight."""
    resource = _without_nulls(record.resource) if '": null' in record.text else record.resource
    if (born := parse_instant(resource.get("birthDate"))) and born.time() == time.min:
        resource = resource | {"birthDate": born.date().isoformat()}
    return record if resource is record.resource or resource == record.resource else Record.of(resource)


def _without_nulls(value: Any) -> Any:
    """A null in a list stays: it lines the list up with its extensions."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
