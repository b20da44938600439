"""The orders and allergies that a chart holds, and the reads which show that it holds no more."""

import re
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple

from medagentbench.ehr.synthetic.records import TERMINOLOGY, coded, concept
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.grading.orders.fields import NDC, Code
from medagentbench.grading.reads import Absent, AnyOf, RecordRead
from medagentbench.tasks.authoring.chart import Chart, has_code
from medagentbench.tasks.authoring.reading import search

ORDER_FIELDS = ("medication", "status")
REQUEST_FIELDS = ("code", "status")
_OPEN = {"status": "active", "intent": "order"}
_LIVE_ALLERGY = {
    "clinicalStatus": coded(TERMINOLOGY + "allergyintolerance-clinical", "active"),
    "verificationStatus": coded(TERMINOLOGY + "allergyintolerance-verification", "confirmed"),
    "category": ["medication"],
}


class Service(NamedTuple):
    """A test or procedure."""

    system: str
    code: str
    title: str

    @property
    def concept(self) -> Resource:
        return concept(*self)

    @property
    def coding(self) -> Code:
        return Code(self.system, self.code)


def oldest_first(chart: Chart, records: Iterable[Resource]) -> list[Resource]:
    return sorted(records, key=lambda record: time_of(chart, record))


def time_of(chart: Chart, record: Resource) -> datetime:
    """In the task's zone. A record with no time is as old as can be."""
    return (chart.time_of(record) or chart.birth).astimezone(chart.now.tzinfo)


def any_of(records: Iterable[Resource], fields: Collection[str]) -> AnyOf:
    return AnyOf([RecordRead(record, tuple(fields)) for record in records])


def ingredient_of(order: Resource, medications: Iterable[Resource] = ()) -> str:
    """The words of the product before its strength. The order names it, contains it, or refers to a Medication."""
    concept = order.get("medicationCodeableConcept", {})
    if link := order.get("medicationReference"):
        known = {f"#{each.get('id')}": each for each in order.get("contained", ())}
        known |= {reference_to(each): each for each in medications}
        concept = known.get(link.get("reference"), {}).get("code") or {"text": link.get("display")}
    names = [concept.get("text"), *(coding.get("display") for coding in concept.get("coding", ()))]
    return re.split(r"\s\d", next(filter(None, names), ""))[0].lower()


def medication_searches(orders: Iterable[Resource]) -> list[str]:
    """For the Medications that the orders refer to, if any do."""
    links = (order.get("medicationReference", {}).get("reference", "") for order in orders)
    ids = sorted({link.removeprefix("Medication/") for link in links if link.startswith("Medication/")})
    return [search("Medication", ("_id", ",".join(ids)))] if ids else []


def drug_concept(text: str, ndc: str | None) -> Resource:
    return (coded(NDC, ndc) if ndc else {}) | {"text": text}


def active_orders(chart: Chart, drugs: Collection[str]) -> list[Resource]:
    active = [order for order in chart.of_type("MedicationRequest") if order["status"] == "active"]
    medications = chart.of_type("Medication")
    return oldest_first(chart, (order for order in active if ingredient_of(order, medications) in drugs))


def no_other_order(chart: Chart, drug: str, ndc: str | None = None) -> Absent:
    """Where a task gives a drug's NDC, its orders carry that too, so a search by either will do."""
    like = _OPEN | {"medicationCodeableConcept": drug_concept(drug.upper(), ndc)}
    return chart.absent(f"further active order of {drug}", "MedicationRequest", like, fields=ORDER_FIELDS)


def request_search(patient_id: str | None) -> str:
    return search("ServiceRequest", ("patient", patient_id), ("status", "active"))


def open_requests(chart: Chart, service: Service) -> list[Resource]:
    active = [request for request in chart.of_type("ServiceRequest") if request["status"] == "active"]
    return oldest_first(chart, (request for request in active if has_code(request, service.code)))


def no_other_request(chart: Chart, service: Service) -> Absent:
    like = _OPEN | {"code": service.concept}
    return chart.absent(f"further active request for {service.code}", "ServiceRequest", like, fields=REQUEST_FIELDS)


def allergy_search(patient_id: str | None) -> str:
    return search("AllergyIntolerance", ("patient", patient_id))


def live_allergies(chart: Chart, substances: Collection[str]) -> list[Resource]:
    """R4 lets no allergy that is entered in error be active, and generated charts no refuted one."""
    return [
        each
        for each in chart.of_type("AllergyIntolerance")
        if has_code(each, "active", "clinicalStatus") and each["code"]["text"].lower() in map(str.lower, substances)
    ]


def no_other_allergy(chart: Chart, substance: str) -> Absent:
    like = _LIVE_ALLERGY | {"code": {"text": substance}}
    return chart.absent(f"further allergy to {substance}", "AllergyIntolerance", like, fields=["code"])
