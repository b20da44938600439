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
    identifies,
    meaning,
    period_ends,
    schedule_faults,
    shared_faults,
    unexpected,
    wrong,
)
from medagentbench.grading.orders.review import certain_faults
from medagentbench.grading.orders.spelling import plain
from medagentbench.grading.orders.stated import stated_in, subject_of
from medagentbench.grading.orders.subjects import names_another

_ORDER = {"status": "active", "intent": "order"}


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
        yield from shared_faults(resource, context, _ORDER)
        yield from code_faults(subject_of(resource), self.drug)
        yield from authored_faults(resource, context.now)
        yield from self.dosing.faults(resource, context)
        yield from certain_faults(resource, context.told)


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
        if context.version > 1:
            resource = {"priority": "routine", **resource}  # What R4 says that no priority means.
        yield from shared_faults(resource, context, _ORDER | {"priority": self.priority})
        yield from code_faults(resource.get("code"), self.service)
        yield from authored_faults(resource, context.now)
        notes = " ".join(note.get("text", "") for note in resource.get("note", ()))
        if self.note and plain(self.note).removesuffix(".") not in plain(notes):
            yield wrong("note", f'"{self.note}"', notes or None)
        yield from self._occurrence_faults(resource, context.now)
        yield from certain_faults(resource, context.told._replace(notes=[*context.told.notes, self.note or ""]))

    def _occurrence_faults(self, resource: Resource, now: datetime) -> Faults:
        timing, period = resource.get("occurrenceTiming", {}), resource.get("occurrencePeriod", {})
        period = period or timing.get("repeat", {}).get("boundsPeriod", {})
        if not stated_in(resource).is_single:
            yield unexpected("repeat", timing)
        events = [*timing.get("event", ()), *filter(None, [resource.get("occurrenceDateTime")])]
        if self.at is None:
            yield from schedule_faults(events, period, now)
            return
        times = [*events, *period_ends(period)]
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
        if _names_another(resource.get("subject", {}), before.get("subject", {}), context.patient):
            yield wrong("patient", "as it was", resource["subject"])
        for name in sorted({*before, *resource} - {"status", "meta", "text"}):
            if meaning(resource.get(name)) != meaning(before.get(name)):
                yield wrong("update", f"one that leaves {name} as it was", resource.get(name))


def _order(resource_type: str, context: OrderContext) -> Resource:
    return {"resourceType": resource_type, **_ORDER, "subject": context.subject, "authoredOn": context.now.isoformat()}


def _names_another(subject: Resource, before: Resource, patient: Resource) -> bool:
    """Whether an update gives the same reference an identifier or a name that is not the patient's."""
    is_renamed = names_another(subject, patient, before.get("display", ""))
    return is_renamed or (subject.get("identifier") != before.get("identifier") and not identifies(subject, patient))
