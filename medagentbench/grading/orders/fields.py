"""Checks that every kind of write shares: its patient, status, code and time, and which fields it may have."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from medagentbench.core.verdict import Reason
from medagentbench.fhir.clock import parse_day, parse_instant
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.units import Amount, canonical, is_unit
from medagentbench.grading.values import as_amount, quoted

LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
NDC = "http://hl7.org/fhir/sid/ndc"
UCUM = "http://unitsofmeasure.org"

Faults = Iterator[Reason]

# Fields that only describe, and so are free wherever R4 allows them.
DESCRIBING = frozenset(
    "resourceType id meta language text identifier extension encounter note reasonCode reasonReference requester "
    "recorder performer performerType supportingInfo supportingInformation basedOn insurance category "
    "groupIdentifier requisition specimen bodySite locationCode locationReference".split()
)
# Fields that change an order, with the one value that changes nothing.
_NEUTRAL: dict[str, Any] = {
    "doNotPerform": False,
    "asNeededBoolean": False,
    "reportedBoolean": False,
    "substitution": {"allowedBoolean": False},
    "dispenseRequest": {"numberOfRepeatsAllowed": 0},
}
_DESCRIBING_TYPES = {"Practitioner", "PractitionerRole", "Organization", "Encounter", "Condition", "Medication"}


class Code(NamedTuple):
    system: str
    code: str

    def __str__(self) -> str:
        return f"{self.system}|{self.code}"

    @property
    def concept(self) -> Resource:
        return {"coding": [{"system": self.system, "code": self.code}]}


class OrderContext(NamedTuple):
    """Whom a write must be for, and when it is made."""

    patient: Resource
    now: datetime

    @property
    def subject(self) -> Resource:
        return {"reference": f"Patient/{self.patient['id']}"}


def wrong(what: str, expected: object, actual: object) -> Reason:
    return Reason(f"wrong_{what}", f"Expected the {what} to be {expected}, but it was {quoted(actual)}.")


def unexpected(field: str, value: object) -> Reason:
    return Reason("unexpected_field", f"Expected no {field}, which changes the order, but it was {quoted(value)}.")


def field_faults(element: Resource, allowed: frozenset[str] | set[str], path: str = "") -> Faults:
    for name, value in element.items():
        if name in allowed or name in ("id", "extension") or name.startswith("_") or _NEUTRAL.get(name) == value:
            continue
        if name != "contained" or any(each.get("resourceType") not in _DESCRIBING_TYPES for each in value):
            yield unexpected(f"{path}{name}", value)


def shared_faults(resource: Resource, context: OrderContext, statuses: Mapping[str, str], fields: set[str]) -> Faults:
    """The patient, each field of `statuses`, and no field outside `fields` but those that only describe."""
    subject = resource.get("subject", {})
    named = subject.get("reference", "").partition("/_history/")[0].split("/")[-2:]
    identifiers = {context.patient["id"], *(each.get("value") for each in context.patient.get("identifier", ()))}
    identifier = subject.get("identifier", {}).get("value", context.patient["id"])
    if named != ["Patient", context.patient["id"]] or identifier not in identifiers:
        yield wrong("patient", context.subject["reference"], subject)
    for name, expected in statuses.items():
        if resource.get(name) != expected:
            yield wrong(name, expected, resource.get(name))
    yield from field_faults(resource, DESCRIBING | {"subject", *statuses, *fields})
    if any(_has_modifier(value) for value in resource.values()):
        yield unexpected("modifierExtension", "present")


def code_faults(concept: Resource | None, expected: Code) -> Faults:
    codings = (concept or {}).get("coding", ())
    if {coding.get("code") for coding in codings if coding.get("system") == expected.system} != {expected.code}:
        yield wrong("code", expected, concept)


def authored_faults(resource: Resource, now: datetime) -> Faults:
    authored = resource.get("authoredOn")
    if parse_instant(authored) != now and parse_day(authored) != now.date():
        yield wrong("time", f"authoredOn {now.isoformat()}", authored)


def schedule_faults(times: list[Any], now: datetime) -> Faults:
    """With no time asked for, whatever is scheduled lies between the start of today and this time tomorrow."""
    today, latest = now.replace(hour=0, minute=0, second=0, microsecond=0), now + timedelta(days=1)
    for text in times:
        instant = parse_instant(text)
        if not (today <= instant <= latest if instant else parse_day(text) in (now.date(), latest.date())):
            yield wrong("time", "today, or within a day", text)


def period_ends(period: Resource) -> list[Any]:
    return [period[end] for end in ("start", "end") if end in period]


def amount_in(quantity: Resource | None) -> Amount | None:
    """An exact quantity whose unit and code agree."""
    if not quantity or "comparator" in quantity or not (number := as_amount(quantity.get("value"))):
        return None
    code_is_unit = quantity.get("system", UCUM) == UCUM or is_unit(quantity.get("code", ""))
    units = [quantity[name] for name in (("unit", "code") if code_is_unit else ("unit",)) if name in quantity]
    if not units or (canonical(units[0]) != canonical(units[-1]) and Amount(1, units[0]).to(units[-1]) != 1):
        return None
    return Amount(number.value, units[0])


def is_close(actual: float | None, expected: float) -> bool:
    return actual is not None and abs(actual - expected) <= abs(expected) * 1.000001e-3


def _has_modifier(value: object) -> bool:
    if isinstance(value, dict):
        forbids = str(value.get("url")).endswith("doNotPerform")  # A modifier, even among plain extensions.
        return forbids or "modifierExtension" in value or any(map(_has_modifier, value.values()))
    return isinstance(value, list) and any(map(_has_modifier, value))
