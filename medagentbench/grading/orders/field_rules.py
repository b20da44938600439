"""Each field that a write may have, by its path, and what becomes of it. Any other field has no rule."""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any

from medagentbench.fhir.resource import Resource
from medagentbench.grading.orders.fields import amount_in, is_close
from medagentbench.grading.orders.routes import words_of
from medagentbench.grading.orders.stated import Stated


class Use(Enum):
    PARENT = auto()  # Its own fields are listed.
    FIXED = auto()  # R4 gives it a fixed list of values, or a time.
    COMPARED = auto()  # With what the task calls for. Any text or display in it is read as a label.
    LABEL = auto()  # It only describes, so it may give a reason, a person or a place.
    CATEGORY = auto()
    NAME = auto()
    NOTE = auto()
    SITE = auto()
    INSTRUCTION = auto()
    RESTATEMENT = auto()  # An instruction in a field that would change the order, so it must be understood.


Restates = Callable[[Any, Resource, Stated], bool]
"""Whether a field's value, beside its siblings, only restates the order."""


_COUNTED = {"", *"1 each count dose test study exam scan procedure ecg referral order".split()}


def _is_false(value: Any, siblings: Resource, order: Stated) -> bool:
    return value is False


def _same_as(name: str) -> Restates:
    return lambda value, siblings, order: value == siblings.get(name, 1 if order.is_single else None)


def _is_one(value: Any, siblings: Resource, order: Stated) -> bool:
    """A count, a quantity or a range that comes to one of the thing."""
    if not isinstance(value, dict):
        return bool(value == 1)
    if value.keys() == {"low", "high"}:
        return all(_is_one(each, siblings, order) for each in value.values())
    is_counted = all(value.get(name, "").strip("{}").casefold() in _COUNTED for name in ("unit", "code"))
    return is_counted and "comparator" not in value and value.get("value") == 1


def _is_one_dose(quantity: Resource, siblings: Resource, order: Stated) -> bool:
    return order.is_single and (_is_doses(quantity, order) or _is_one(quantity, siblings, order))


def _is_doses(quantity: Resource | None, order: Stated, doses: float = 1) -> bool:
    amount = amount_in(quantity)
    return bool(amount and order.dose and is_close(amount.to(order.dose.unit), order.dose.value * doses))


def _is_all_that_is_due(ratio: Resource, siblings: Resource, order: Stated) -> bool:
    period = amount_in(ratio.get("denominator"))
    if not (days := period and period.to("d")):
        return False
    return _is_doses(ratio.get("numerator"), order, 1 if order.is_single else days * (order.per_day or 0))


def _names_its_course(concept: Resource, siblings: Resource, order: Stated) -> bool:
    fitting = "acute short course one time once single dose" if order.is_single else "continuous long term"
    words = words_of(concept).casefold().translate(str.maketrans("();-", "    ")).split()
    return set(words) <= {"therapy", *fitting.split()}


def _each(use: Use | Restates, names: str, under: str = "") -> dict[str, Use | Restates]:
    return {f"{under}{name}": use for name in names.split()}


_ANY_WRITE: dict[str, Use | Restates] = {
    **_each(Use.FIXED, "resourceType status"),
    "subject": Use.COMPARED,
    **_each(
        Use.LABEL,
        "meta language identifier encounter reasonCode reasonReference requester recorder performer performerType "
        "supportingInfo supportingInformation basedOn insurance groupIdentifier requisition locationCode "
        "locationReference contained",
    ),
    "category": Use.CATEGORY,
    **_each(Use.NOTE, "note text"),
    **_each(Use.SITE, "specimen bodySite"),
}
_ORDER = _ANY_WRITE | _each(Use.FIXED, "intent priority authoredOn") | {"doNotPerform": _is_false}
_DOSAGE, _REPEAT = "dosageInstruction.", "dosageInstruction.timing.repeat."

FIELD_RULES: dict[str, dict[str, Use | Restates]] = {
    "MedicationRequest": {
        **_ORDER,
        **_each(Use.NAME, "medicationCodeableConcept medicationReference"),
        **_each(Use.PARENT, "dosageInstruction dispenseRequest substitution"),
        **_each(Use.LABEL, "priorPrescription eventHistory substitution.reason"),
        "reportedBoolean": _is_false,
        "courseOfTherapyType": _names_its_course,
        "substitution.allowedBoolean": _is_false,
        "dispenseRequest.validityPeriod": Use.COMPARED,
        "dispenseRequest.performer": Use.LABEL,
        "dispenseRequest.numberOfRepeatsAllowed": lambda value, siblings, order: value == 0,
        "dispenseRequest.quantity": _is_one_dose,
        **_each(Use.PARENT, "timing timing.repeat doseAndRate", _DOSAGE),
        **_each(Use.COMPARED, "sequence timing.event", _DOSAGE),
        **_each(Use.COMPARED, "doseQuantity rateQuantity rateRatio", f"{_DOSAGE}doseAndRate."),
        f"{_DOSAGE}doseAndRate.type": Use.CATEGORY,
        **_each(Use.INSTRUCTION, "text patientInstruction route method timing.code", _DOSAGE),
        f"{_DOSAGE}additionalInstruction": Use.RESTATEMENT,
        f"{_DOSAGE}site": Use.SITE,
        f"{_DOSAGE}asNeededBoolean": _is_false,
        f"{_DOSAGE}maxDosePerAdministration": lambda value, siblings, order: _is_doses(value, order),
        f"{_DOSAGE}maxDosePerPeriod": _is_all_that_is_due,
        **_each(Use.FIXED, "count duration durationUnit frequency period periodUnit", _REPEAT),
        f"{_REPEAT}boundsPeriod": Use.COMPARED,
        f"{_REPEAT}offset": lambda value, siblings, order: value == 0,
        **{f"{_REPEAT}{name}Max": _same_as(name) for name in ("count", "duration", "frequency", "period")},
    },
    "ServiceRequest": {
        **_ORDER,
        "code": Use.NAME,
        **_each(Use.COMPARED, "occurrenceDateTime occurrencePeriod occurrenceTiming.event"),
        "occurrenceTiming.repeat.boundsPeriod": Use.COMPARED,
        **_each(Use.PARENT, "occurrenceTiming occurrenceTiming.repeat"),
        **_each(_is_one, "count countMax frequency", "occurrenceTiming.repeat."),
        **_each(Use.RESTATEMENT, "patientInstruction orderDetail occurrenceTiming.code"),
        **_each(_is_one, "quantityQuantity quantityRange"),
        "asNeededBoolean": _is_false,
    },
    "Observation": {
        **_ANY_WRITE,
        "code": Use.NAME,
        "component": Use.PARENT,
        **_each(Use.COMPARED, "effectiveDateTime effectiveInstant effectivePeriod valueString"),
        **_each(Use.COMPARED, "code valueQuantity", "component."),
        **_each(Use.LABEL, "issued interpretation referenceRange method device"),
        **_each(Use.LABEL, "interpretation referenceRange", "component."),
    },
}
