"""Read an order by its meaning. What can't be read for certain is refused when it is written, and never stored."""

from datetime import datetime, timedelta

from medagentbench.fhir.clock import parse_day, parse_start
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.fhir.units import Amount
from medagentbench.grading.orders.names import CodeNames, Named, Told
from medagentbench.grading.orders.review import order_rule
from medagentbench.grading.orders.stated import Stated, stated_in, subject_of
from medagentbench.tasks.authoring.workflow.catalogue import LOCAL, Drug, Service, names_of
from medagentbench.tasks.authoring.workflow.facts import DrugOrder, ServiceOrder
from medagentbench.tasks.authoring.workflow.workflow import Workflow

ORDER_FIELDS = {"MedicationRequest": "medicationCodeableConcept", "ServiceRequest": "code"}
_NOT_ACTIVE = {"on-hold", "stopped", "cancelled", "revoked", "completed", "entered-in-error"}
_WHAT_AND_WHEN = (*ORDER_FIELDS.values(), "dosageInstruction", "occurrenceDateTime")
_SLACK = timedelta(hours=1)  # A start that lies this little in the past means now.
_MOST_DOSES = 1000


class OrderReader:
    """It knows the family's whole catalogue and nothing of any task, so a refusal can't give an outcome away."""

    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow
        items: list[Drug | Service] = [
            *workflow.drug_catalogue.by_code.values(),
            *workflow.service_catalogue.by_code.values(),
        ]
        names = {(LOCAL, item.code): Named(item.name, (item.code, *item.aliases)) for item in items}
        self._review = order_rule(Told(CodeNames(names), more_fields={"dosageInstruction.asNeededBoolean"}))

    def check(self, resource: Resource, before: Resource | None, now: datetime) -> None:
        """Raises `FhirError` to refuse the write."""
        kind = resource["resourceType"]
        if kind not in ORDER_FIELDS and kind not in self._workflow.other_writes:
            allowed = ", ".join((*ORDER_FIELDS, *self._workflow.other_writes))
            raise _refused(f"A {kind} can't be written here. The types that can are {allowed}")
        if not patient_of(resource):
            raise _refused('The patient must be given as {"reference": "Patient/<id>"}')
        if before and patient_of(before) != patient_of(resource):
            raise _refused("An update can't change whom a record is about")
        if kind in ORDER_FIELDS:
            self._check_order(resource, before, now)

    def can_read(self, resource: Resource) -> bool:
        try:
            return resource["resourceType"] in self._workflow.other_writes or bool(self._item(resource))
        except (FhirError, KeyError):
            return False

    def read(self, resource: Resource, now: datetime) -> DrugOrder | ServiceOrder:
        """What an order says from `now` on."""
        item, stated = self._item(resource), stated_in(resource)
        reference, status = reference_to({"id": "", **resource}), resource["status"]
        start = max(_instant(stated.starts, now) or now, now)
        if isinstance(item, Service):
            measures = tuple(analyte.name for analyte in item.measures)
            return ServiceOrder(reference, item.code, start, measures, stated.priority or "routine", status)
        dose = _in_unit(stated.dose, item.unit, "doseQuantity")
        rate = None if stated.dose else _in_unit(stated.rate, f"{item.unit}/h", "rateQuantity")
        end = _instant(stated.ends, now, at_day_end=True)
        if stated.per_day and stated.doses:
            end = min(filter(None, (end, start + timedelta(days=stated.doses / stated.per_day))))
        as_needed = bool(resource.get("dosageInstruction", [{}])[0].get("asNeededBoolean"))
        route = stated.route or ""
        return DrugOrder(
            reference, item.code, route, start, dose, rate, stated.per_day, as_needed, end, status, item.unit
        )

    def _check_order(self, resource: Resource, before: Resource | None, now: datetime) -> None:
        is_active = resource["status"] == "active"
        if resource["intent"] != "order" or not (is_active or (before and resource["status"] in _NOT_ACTIVE)):
            raise _refused('An order needs "intent": "order" and, until it is stopped or held, "status": "active"')
        if before:
            self._item(before)
            has_ended = not is_active and before["status"] not in ("active", "on-hold")
            if has_ended and any(resource.get(name) != before.get(name) for name in _WHAT_AND_WHEN):
                raise _refused(f"This order is {before['status']}, so what it said can't be changed. Write a new one")
        self._review(self._with_local_code(resource), before and self._with_local_code(before))
        if is_active:
            stated = stated_in(resource)
            _check_repeats(stated)
            _check_amounts(order := self.read(resource, now))
            starts = _instant(stated.starts, now, at_day_end=True)
            if before is None and starts and starts < now - _SLACK:
                raise _refused(f"The order starts in the past. It is now {now.isoformat()}; with no time it starts now")
            if isinstance(order, DrugOrder) and before is None and order.end and order.end < order.start:
                raise _refused(f"The order ends before it starts. It is now {now.isoformat()}")

    def _item(self, resource: Resource) -> Drug | Service:
        field = ORDER_FIELDS[resource["resourceType"]]
        if field == "code":
            return self._workflow.service_catalogue.find(subject_of(resource), field)
        return self._workflow.drug_catalogue.find(subject_of(resource), field)

    def _with_local_code(self, resource: Resource) -> Resource:
        """The catalogue has said what it names, whatever its system. Labels that it doesn't know remain to be read."""
        item, concept = self._item(resource), subject_of(resource)
        known = {name.casefold() for name in names_of(item)}
        labels = [concept.get("text"), *(each.get("display") for each in concept["coding"])]
        unknown = [label for label in labels if label and label.casefold() not in known]
        codings = [{"system": LOCAL, "code": item.code, "display": label} for label in unknown]
        kept = {name: value for name, value in resource.items() if name != "medicationReference"}
        return kept | {
            ORDER_FIELDS[resource["resourceType"]]: {"coding": codings or [{"system": LOCAL, "code": item.code}]}
        }


def patient_of(resource: Resource) -> str:
    actors = (each.get("actor") for each in resource.get("participant", ()) if isinstance(each, dict))
    for held in (*(resource.get(name) for name in ("subject", "patient", "for", "beneficiary")), *actors):
        if isinstance(held, dict) and "Patient/" in (reference := held.get("reference", "")):
            return str(reference.rpartition("Patient/")[2].partition("/")[0])
    return ""


def _check_repeats(stated: Stated) -> None:
    repeats = stated.doses not in (None, 1)
    if not stated.is_drug and (stated.per_day or repeats):
        raise _refused("A ServiceRequest is done once. Send one for each time, with its occurrenceDateTime")
    if stated.per_day is not None and not 1 / 366 <= stated.per_day <= 96:
        raise _refused("Give the frequency in timing.repeat, as frequency, period and periodUnit")
    if repeats and not (stated.per_day and 0 < (stated.doses or 0) <= _MOST_DOSES):
        raise _refused("An order for several doses needs a frequency in timing.repeat. For one dose, give no timing")


def _check_amounts(order: DrugOrder | ServiceOrder) -> None:
    if isinstance(order, DrugOrder):
        if not 0 < (order.dose or order.rate or 0) < 1e7:
            raise _refused(
                "dosageInstruction.doseAndRate needs a doseQuantity, or for an infusion a rateQuantity, above 0"
            )
        if not order.route:
            raise _refused('dosageInstruction.route must name one route, as in {"text": "oral"}')


def _in_unit(amount: Amount | None, unit: str, field: str) -> float | None:
    if amount is None:
        return None
    if (value := amount.to(unit)) is None:
        raise _refused(f"Give the {field} of this drug in {unit}")
    return float(value)


def _instant(text: str | None, now: datetime, at_day_end: bool = False) -> datetime | None:
    """In the task's zone. A date alone is its first minute, or with `at_day_end` its last."""
    if text is None:
        return None
    instant = parse_start(text, now.tzinfo)
    if instant is None or abs(instant.year - now.year) > 50:
        raise _refused(f"{text[:40]!r} is not a time near now, which is {now.isoformat()}")
    is_a_day = at_day_end and parse_day(text)
    return instant.replace(hour=23, minute=59) if is_a_day else instant.astimezone(now.tzinfo)


def _refused(reason: str) -> FhirError:
    return FhirError(422, reason, "business-rule")
