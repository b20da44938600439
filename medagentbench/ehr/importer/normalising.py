"""Put right what exports from tables and data frames write that is not FHIR, but can mean only one thing."""

from datetime import time
from typing import Any

from medagentbench.fhir.clock import parse_instant
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import Resource


def normalised(given: Resource) -> Record:
    """Its resource is the one given, if that has no null field and no birth date at midnight."""
    record = Record.of(given)
    resource = _without_nulls(given) if '": null' in record.text else given
    if "birthDate" in resource and (born := parse_instant(resource["birthDate"])) and born.time() == time.min:
        resource = resource | {"birthDate": born.date().isoformat()}
    return record if resource is given or resource == given else Record.of(resource)


def _without_nulls(value: Any) -> Any:
    """A null in a list stays: it lines the list up with its extensions."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
