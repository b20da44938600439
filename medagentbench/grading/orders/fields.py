"""Checks that every kind of write shares: its patient, status, code and time."""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from medagentbench.core.verdict import Reason
from medagentbench.fhir.clock import parse_day, parse_instant, parse_start
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.units import Amount, canonical, is_unit
from medagentbench.grading.orders.names import Told
from medagentbench.grading.orders.subjects import names_another
from medagentbench.grading.values import as_amount, quoted

LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
NDC = "http://hl7.org/fhir/sid/ndc"
UCUM = "http://unitsofmeasure.org"
R4_CATEGORY = "http://terminology.hl7.org/CodeSystem/observation-category"
CATEGORY_SYSTEMS = ("http://hl7.org/fhir/observation-category", R4_CATEGORY)
PRESSURE_READING = re.compile(r"(\d{1,3}) ?/ ?(\d{1,3}) ?(mm ?\[?hg\]?)?")

Faults = Iterator[Reason]

_LEEWAY = timedelta(hours=1)


class Code(NamedTuple):
    system: str
    code: str

    def __str__(self) -> str:
        return f"{self.system}|{self.code}"

    @property
    def concept(self) -> Resource:
        return {"coding": [{"system": self.system, "code": self.code}]}


class OrderContext(NamedTuple):
    """Whom a write must be for, when it is made, what the agent had been told, and the version of the rules."""

    patient: Resource
    now: datetime
    told: Told = Told()
    version: int = 1

    @property
    def subject(self) -> Resource:
        return {"reference": f"Patient/{self.patient['id']}"}


def wrong(what: str, expected: object, actual: object) -> Reason:
    return Reason(f"wrong_{what}", f"Expected the {what} to be {expected}, but it was {quoted(actual)}.")


def unexpected(field: str, value: object) -> Reason:
    return Reason("unexpected_field", f"Expected no {field}, which changes the order, but it was {quoted(value)}.")


def shared_faults(resource: Resource, context: OrderContext, statuses: Mapping[str, str]) -> Faults:
    """The patient, and each field of `statuses`."""
    subject = resource.get("subject", {})
    named = subject.get("reference", "").partition("/_history/")[0].split("/")[-2:]
    if named != ["Patient", context.patient["id"]] or not identifies(subject, context.patient):
        yield wrong("patient", context.subject["reference"], subject)
    elif context.version > 1 and names_another(subject, context.patient):
        yield wrong("patient", f"named as in {context.subject['reference']}", subject["display"])
    for name, expected in statuses.items():
        if resource.get(name) != expected:
            yield wrong(name, expected, resource.get(name))


def identifies(subject: Resource, patient: Resource) -> bool:
    """Whether the identifier beside a reference, if there is one, is the patient's."""
    known = {patient.get("id"), *(each.get("value") for each in patient.get("identifier", ()))}
    return "value" not in subject.get("identifier", {}) or subject["identifier"]["value"] in known


def code_faults(concept: Resource | None, expected: Code) -> Faults:
    codings = (concept or {}).get("coding", ())
    if {coding.get("code") for coding in codings if coding.get("system") == expected.system} != {expected.code}:
        yield wrong("code", expected, concept)


def authored_faults(resource: Resource, now: datetime) -> Faults:
    authored = resource.get("authoredOn")
    if parse_instant(authored) != now and parse_day(authored) != now.date():
        yield wrong("time", f"authoredOn {now.isoformat()}", authored)


def schedule_faults(events: list[Any], period: Resource, now: datetime, lasts: bool = False) -> Faults:
    """With no time asked for, an order starts within the hour and has not ended. One that `lasts` may end late."""
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    starts = [(text, now - _LEEWAY) for text in events] + ([(period["start"], today)] if "start" in period else [])
    for text, earliest in starts:
        if not _is_between(text, earliest, now + _LEEWAY):
            yield Reason("wrong_time", f"Expected the order to start within the hour, but it was for {quoted(text)}.")
    if "end" in period and not _is_between(period["end"], now, None if lasts else now + timedelta(days=1)):
        expected = "not to have ended" if lasts else "to end within a day from now"
        yield Reason("wrong_time", f"Expected the order {expected}, but its end was {quoted(period['end'])}.")


def _is_between(text: str, earliest: datetime, latest: datetime | None) -> bool:
    """A day alone is between them if any of it is."""
    first = parse_start(text, earliest.tzinfo)
    if first is None or not (parse_instant(text) or parse_day(text)):
        return False
    last = first if parse_instant(text) else first.replace(hour=23, minute=59, second=59)
    return earliest <= last and (latest is None or first <= latest)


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


def meaning(value: object) -> object:
    """The value with instants in one spelling, and references by their target alone."""
    if isinstance(value, dict):
        return value.get("reference") or {key: meaning(item) for key, item in value.items()}
    if isinstance(value, list):
        return [meaning(item) for item in value]
    return parse_instant(value) or value
