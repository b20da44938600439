"""Values that are stored as they came, but that a search or a grader would not read as their author meant."""

from collections.abc import Iterator
from enum import Enum
from functools import cache, lru_cache
from typing import Any

from medagentbench.ehr.importer.bundles import INDIRECT
from medagentbench.fhir.clock import parse_instant, time_parameter, time_text
from medagentbench.fhir.elements import split_reference
from medagentbench.fhir.parameters import Parameter, parameters_of
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.spans import parse_span, span_of
from medagentbench.fhir.value_sets import required_codes


class Doubt(Enum):
    UNREADABLE = (
        "dates or quantities can't be read, and count as missing. Write dates as 2023-11-13 or "
        "2023-11-13T10:15:00Z, birth dates without a time, and numbers without quotes"
    )
    NO_OFFSET = (
        "times have no offset from UTC. Searches read them as UTC, and the clinical rules in the zone of the task's "
        "now. Write times as 2023-11-13T10:15:00-05:00"
    )
    UNKNOWN_CODE = (
        "statuses or other fixed codes are not R4's, so a retracted record may count as valid. "
        "Write them as R4 does, such as entered-in-error"
    )
    NO_PATIENT = 'records are in no chart, as they don\'t refer to their patient as {"reference": "Patient/ID"}'
    MISCASED = "fields are not read, as their names are in the wrong case. Write them as R4 does"


def doubts_about(record: Record) -> Iterator[tuple[Doubt, Any]]:
    resource, resource_type = record.resource, record.resource_type
    for name, parameter in _inspected(resource_type).items():
        for element in parameter.elements(resource):
            if name == "patient":
                if record.patient is None and not _leads_elsewhere(element):
                    yield Doubt.NO_PATIENT, element
                    break
            elif parameter.kind == "token":
                if element not in required_codes(resource_type, name):
                    yield Doubt.UNKNOWN_CODE, element
            else:
                yield from ((Doubt.UNREADABLE, value) for value in _unreadable(element, name, parameter, record))
    if (time := parse_instant(text := time_text(resource), None)) and not time.tzinfo:
        yield Doubt.NO_OFFSET, text
    yield from ((Doubt.MISCASED, field) for field in _miscased(resource_type, tuple(resource)))


def _unreadable(element: Any, name: str, parameter: Parameter, record: Record) -> list[Any]:
    if parameter.kind == "quantity":
        value = element.get("value") if isinstance(element, dict) else None
        return [value] if isinstance(value, str) else []
    if name == "birthdate":
        return [] if isinstance(element, str) and "T" not in element and parse_span(element) else [element]
    if isinstance(element, dict):
        return [element[end] for end in ("start", "end") if end in element and not span_of(element[end])]
    return [] if (record.time if name == time_parameter(record.resource_type) else span_of(element)) else [element]


def _leads_elsewhere(element: Any) -> bool:
    """To a subject that is no patient, or by a reference that is resolved when all files are read."""
    reference = element.get("reference") if isinstance(element, dict) else None
    return isinstance(reference, str) and (
        bool(INDIRECT.match(reference)) or split_reference(reference)[0] in RESOURCE_TYPES
    )


@lru_cache(maxsize=1024)
def _miscased(resource_type: str, fields: tuple[str, ...]) -> list[str]:
    known = {path[0].lower(): path[0] for each in parameters_of(resource_type).values() for path in each.paths}
    return [field for field in fields if known.get(field.lower(), field) != field]


@cache
def _inspected(resource_type: str) -> dict[str, Parameter]:
    return {
        name: parameter
        for name, parameter in parameters_of(resource_type).items()
        if (parameter.kind == "date" and name != "_lastUpdated")
        or name in ("value-quantity", "patient")
        or (name in ("status", "intent", "priority", "gender") and required_codes(resource_type, name))
    }
