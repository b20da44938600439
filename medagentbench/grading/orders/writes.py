"""The writes that a task can call for. Each is compared by meaning with what the agent wrote, once that is R4."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar, Protocol

from medagentbench.core.actions import Method
from medagentbench.fhir.clock import parse_instant
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.fhir.validation import as_r4
from medagentbench.grading.orders.dosage import Dosing
from medagentbench.grading.orders.fields import (
    Code,
    Faults,
    OrderContext,
    authored_faults,
    code_faults,
    field_faults,
    period_ends,
    schedule_faults,
    shared_faults,
    unexpected,
    wrong,
)
from medagentbench.grading.values import folded

_ORDER = {"status": "active", "intent": "order"}
DRUG_FIELDS = set(
    "medicationCodeableConcept medicationReference authoredOn dosageInstruction priority priorPrescription".split()
)
SERVICE_FIELDS = {"code", "authoredOn", "occurrenceDateTime", "occurrencePeriod", "occurrenceTiming"}


class NeededWrite(Protocol):
    """`str` of it describes it in a few words."""

    method: ClassVar[Method]

    @property
    def resource_type(self) -> str: ...

    def example(self, context: OrderContext) -> Resource:
        """One right body, in R4's form."""

    def faults(self, resource: Resource, context: OrderContext) -> Faults:
        """How a valid resource of this type differs from it."""


@dataclass(frozen=True)
class DrugOrder:
    drug: Code
    dosing: Dosing
    method: ClassVar[Method] = "POST"
    resource_type: ClassVar[str] = "MedicationRequest"

    def __str__(self) -> str:
        return f"an order of drug {self.drug.code}: {self.dosing}"

    def example(self, context: OrderContext) -> Resource:
        details = {"medicationCodeableConcept": self.drug.concept, "dosageInstruction": [self.dosing.as_dosage()]}
        return _order(self.resource_type, context) | details

    def faults(self, resource: Resource, context: OrderContext) -> Faults:
        yield from shared_faults(resource, context, _ORDER, DRUG_FIELDS)
        yield from code_faults(resource.get("medicationCodeableConcept") or _contained_drug(resource), self.drug)
        yield from authored_faults(resource, context.now)
        yield from self.dosing.faults(resource.get("dosageInstruction", []), context.now)


@dataclass(frozen=True)
class ServiceOrder:
    """A test or referral, to be done in the hour from `at` if that is given."""

    service: Code
    priority: str = "stat"
    note: str | None = None
    at: datetime | None = None
    method: ClassVar[Method] = "POST"
    resource_type: ClassVar[str] = "ServiceRequest"

    def __str__(self) -> str:
        when = f" at {self.at.isoformat()}" if self.at else ""
        return f"a {self.priority} request for {self.service.code}{when}{' with the note' if self.note else ''}"

    def example(self, context: OrderContext) -> Resource:
        request = _order(self.resource_type, context) | {"priority": self.priority, "code": self.service.concept}
        if self.at:
            request["occurrenceDateTime"] = self.at.isoformat()
        return request | ({"note": [{"text": self.note}]} if self.note else {})

    def faults(self, resource: Resource, context: OrderContext) -> Faults:
        yield from shared_faults(resource, context, _ORDER | {"priority": self.priority}, SERVICE_FIELDS)
        yield from code_faults(resource.get("code"), self.service)
        yield from authored_faults(resource, context.now)
        notes = " ".join(note.get("text", "") for note in resource.get("note", ()))
        if self.note and folded(self.note) not in folded(notes):
            yield wrong("note", f'"{self.note}"', notes or None)
        yield from self._occurrence_faults(resource, context.now)

    def _occurrence_faults(self, resource: Resource, now: datetime) -> Faults:
        timing, period = resource.get("occurrenceTiming", {}), resource.get("occurrencePeriod", {})
        yield from field_faults(timing, {"event", "repeat"}, "occurrenceTiming.")
        if timing.get("repeat", {"count": 1}) != {"count": 1} or len(timing.get("event", ())) > 1:
            yield unexpected("repeat", timing)
        times = [*timing.get("event", ()), *period_ends(period), *filter(None, [resource.get("occurrenceDateTime")])]
        if self.at is None:
            yield from schedule_faults(times, now)
            return
        hour_later = self.at + timedelta(hours=1)
        instants = [instant for text in times if (instant := parse_instant(text)) and self.at <= instant <= hour_later]
        has_start = bool(instants) and instants[0] < hour_later and (not period or "start" in period)
        if not has_start or len(instants) < len(times):
            yield wrong("time", f"within the hour from {self.at.isoformat()}", times or None)


@dataclass(frozen=True)
class StatusChange:
    """A stored order, sent back whole with one of these statuses and no other change."""

    stored: Resource
    statuses: Sequence[str]
    method: ClassVar[Method] = "PUT"

    def __str__(self) -> str:
        return f"{reference_to(self.stored)} set to {self.statuses[0]}"

    @property
    def resource_type(self) -> str:
        return str(self.stored["resourceType"])

    def example(self, context: OrderContext) -> Resource:
        return self.stored | {"status": self.statuses[0]}

    def faults(self, resource: Resource, context: OrderContext) -> Faults:
        if resource["id"] != self.stored["id"]:
            yield wrong("record", reference_to(self.stored), reference_to(resource))
            return
        if resource.get("status") not in self.statuses:
            yield wrong("status", " or ".join(self.statuses), resource.get("status"))
        before = as_r4(self.stored, context.now.tzinfo)
        for name in sorted({*before, *resource} - {"status", "meta", "text"}):
            if _meaning(resource.get(name)) != _meaning(before.get(name)):
                yield wrong("update", f"one that leaves {name} as it was", resource.get(name))


def _order(resource_type: str, context: OrderContext) -> Resource:
    return {"resourceType": resource_type, **_ORDER, "subject": context.subject, "authoredOn": context.now.isoformat()}


def _contained_drug(resource: Resource) -> Resource | None:
    reference = resource.get("medicationReference", {}).get("reference")
    for each in resource.get("contained", ()):
        if f"#{each.get('id')}" == reference and each.keys() <= {"resourceType", "id", "code"}:
            return each.get("code") if each.get("resourceType") == "Medication" else None
    return None


def _meaning(value: object) -> object:
    """The value with instants in one spelling, and references by their target alone."""
    if isinstance(value, dict):
        return value.get("reference") or {key: _meaning(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_meaning(item) for item in value]
    return parse_instant(value) or value
