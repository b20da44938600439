"""Values that are stored as they came, but that a search or a grader would not read as their author meant."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import Any

from medagentbench.ehr.importer.bundles import INDIRECT
from medagentbench.fhir.clock import parse_instant, time_parameter, time_text
from medagentbench.fhir.elements import split_reference
from medagentbench.fhir.parameters import Parameter, parameters_of
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.spans import parse_span, span_of
from medagentbench.fhir.value_sets import required_codes

_OFFSET = re.compile("[Z+-]")


class Problem(Enum):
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


def problems_with(record: Record) -> Iterator[tuple[Problem, Any]]:
    resource, resource_type = record.resource, record.resource_type
    fields = tuple(resource)
    for name, parameter in _inspected(resource_type, fields):
        if name == "patient" and record.patient is not None:
            continue
        for element in parameter.elements(resource):
            if name == "patient":
                if not _leads_elsewhere(element):
                    yield Problem.NO_PATIENT, element
                    break
            elif parameter.kind == "token":
                if element not in required_codes(resource_type, name):
                    yield Problem.UNKNOWN_CODE, element
            else:
                for value in _unreadable(element, name, parameter, record):
                    yield Problem.UNREADABLE, value
    if (text := time_text(resource)) and not _OFFSET.search(text, 16) and _lacks_offset(text):
        yield Problem.NO_OFFSET, text
    for field in _miscased(resource_type, fields):
        yield Problem.MISCASED, field


def _lacks_offset(text: str) -> bool:
    return (time := parse_instant(text, None)) is not None and not time.tzinfo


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


@lru_cache(maxsize=1024)
def _inspected(resource_type: str, fields: tuple[str, ...]) -> list[tuple[str, Parameter]]:
    return [
        (name, parameter)
        for name, parameter in parameters_of(resource_type).items()
        if any(path[0] in fields for path in parameter.paths) and _decides_verdicts(resource_type, name, parameter)
    ]


def _decides_verdicts(resource_type: str, name: str, parameter: Parameter) -> bool:
    if name in ("status", "intent", "priority", "gender"):
        return bool(required_codes(resource_type, name))
    return name in ("value-quantity", "patient") or (parameter.kind == "date" and name != "_lastUpdated")
