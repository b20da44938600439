"""Instants as people and models spell them, and the time that a record is about."""

import re
from calendar import monthrange
from datetime import UTC, date, datetime, tzinfo

from medagentbench.fhir.resource import Resource

_HAS_CLOCK = re.compile(r"\d{4}-?\d\d-?\d\d[T ]\d\d")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")

# For each type: the search parameter that orders it in time, and the fields which that parameter reads.
_TIME_OF = {
    "Observation": ("date", ("effectiveDateTime", "effectiveInstant", "effectivePeriod")),
    "DiagnosticReport": ("date", ("effectiveDateTime", "effectivePeriod")),
    "Procedure": ("date", ("performedDateTime", "performedPeriod")),
    "Immunization": ("date", ("occurrenceDateTime",)),
    "Encounter": ("date", ("period",)),
    "DocumentReference": ("date", ("date",)),
    "MedicationAdministration": ("effective-time", ("effectiveDateTime", "effectivePeriod")),
    "AllergyIntolerance": ("date", ("recordedDate",)),
    "Condition": ("recorded-date", ("recordedDate",)),
    "MedicationRequest": ("authoredon", ("authoredOn",)),
    "ServiceRequest": ("authored", ("authoredOn",)),
}


def parse_instant(text: object, zone: tzinfo | None = UTC) -> datetime | None:
    """A date with a time of day. Missing seconds are `:00`, and a missing zone is `zone`."""
    if not isinstance(text, str) or not _HAS_CLOCK.match(text := text.strip().upper()):
        return None
    try:
        instant = datetime.fromisoformat(text.replace(" UTC", "Z"))
    except ValueError:
        return None
    return instant if instant.tzinfo else instant.replace(tzinfo=zone)


def parse_day(text: object) -> date | None:
    """A date alone."""
    try:
        return date.fromisoformat(text) if isinstance(text, str) and _DAY.fullmatch(text) else None
    except ValueError:
        return None


def parse_start(text: object, zone: tzinfo | None = UTC) -> datetime | None:
    """The first instant of an R4 `dateTime` of any precision."""
    if isinstance(text, str) and len(text := text.strip()) <= len("2000-01-01"):
        text = f"{text}{'0000-01-01'[len(text) :]}T00:00"
    return parse_instant(text, zone)


def time_parameter(resource_type: str) -> str | None:
    return _TIME_OF[resource_type][0] if resource_type in _TIME_OF else None


def time_text(resource: Resource) -> str | None:
    """When the record says that it happened, as written; a period's start."""
    _, fields = _TIME_OF.get(resource["resourceType"], ("", ()))
    for field in fields:
        if value := resource.get(field):
            text = value.get("start") or value.get("end") if isinstance(value, dict) else value
            return text if isinstance(text, str) else None
    return None


def months_before(instant: datetime, months: int) -> datetime:
    """The same day and time that many months earlier, or the last day of that month if it is shorter."""
    year, month = divmod(instant.year * 12 + instant.month - 1 - months, 12)
    return instant.replace(year=year, month=month + 1, day=min(instant.day, monthrange(year, month + 1)[1]))
