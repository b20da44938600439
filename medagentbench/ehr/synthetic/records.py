"""Records in the shapes of the paper's charts, without `id`, `meta` or the reference to the patient.

    catheter = procedure("51702", "Insertion of indwelling urinary catheter", "2024-03-02T09:00:00+00:00")

Plans and the background share these builders, so a planted record looks like any other. Times are text, as written.
"""

from typing import NamedTuple

from medagentbench.fhir.resource import Resource

CPT = "http://www.ama-assn.org/go/cpt"
CVX = "http://hl7.org/fhir/sid/cvx"
ICD_10 = "http://hl7.org/fhir/sid/icd-10"
LOINC = "http://loinc.org"
NDC = "http://hl7.org/fhir/sid/ndc"
TERMINOLOGY = "http://terminology.hl7.org/CodeSystem/"


class Dosage(NamedTuple):
    dose: float
    unit: str
    route: str = "Oral"
    frequency: str = "DAILY"


def coded(system: str, code: str, display: str | None = None) -> Resource:
    coding = {"system": system, "code": code}
    return {"coding": [coding if display is None else {**coding, "display": display}]}


def concept(system: str, code: str, display: str) -> Resource:
    return {**coded(system, code, display), "text": display}


def medication_request(product: str, dosage: Dosage, authored: str, status: str = "active") -> Resource:
    """`product` reads like `LISINOPRIL 10 MG PO TABS`."""
    instruction = {
        "timing": {"code": {"text": dosage.frequency}},
        "route": {"text": dosage.route},
        "doseAndRate": [{"doseQuantity": {"value": dosage.dose, "unit": dosage.unit}}],
    }
    return {
        "resourceType": "MedicationRequest",
        "status": status,
        "intent": "order",
        "medicationCodeableConcept": {"text": product},
        "authoredOn": authored,
        "dosageInstruction": [instruction],
    }


def procedure(code: str, display: str, performed: str) -> Resource:
    """Like the paper's, it has no `status`."""
    return {"resourceType": "Procedure", "code": concept(CPT, code, display), "performedDateTime": performed}


def condition(code: str, display: str, recorded: str) -> Resource:
    return {
        "resourceType": "Condition",
        "code": coded(ICD_10, code, display),
        "onsetDateTime": recorded,
        "recordedDate": recorded,
    }


def service_request(code: Resource, authored: str, status: str = "active", priority: str = "routine") -> Resource:
    """`code` is a `concept`."""
    return {
        "resourceType": "ServiceRequest",
        "status": status,
        "intent": "order",
        "priority": priority,
        "code": code,
        "authoredOn": authored,
    }


def allergy(
    substance: str, reaction: str, recorded: str, criticality: str = "high", verification: str = "confirmed"
) -> Resource:
    """One that is `refuted` is inactive, and one `entered-in-error` has no clinical status, as R4 demands."""
    state = coded(TERMINOLOGY + "allergyintolerance-clinical", "inactive" if verification == "refuted" else "active")
    return {
        "resourceType": "AllergyIntolerance",
        **({} if verification == "entered-in-error" else {"clinicalStatus": state}),
        "verificationStatus": coded(TERMINOLOGY + "allergyintolerance-verification", verification),
        "criticality": criticality,
        "code": {"text": substance},
        "recordedDate": recorded,
        "reaction": [{"manifestation": [{"text": reaction}]}],
    }


def immunization(code: str, display: str, given: str, status: str = "completed") -> Resource:
    return {
        "resourceType": "Immunization",
        "status": status,
        "vaccineCode": concept(CVX, code, display),
        "occurrenceDateTime": given,
    }


def diagnostic_report(code: str, display: str, effective: str, conclusion: str, status: str = "final") -> Resource:
    """A radiology report on the procedure with that CPT code."""
    return {
        "resourceType": "DiagnosticReport",
        "status": status,
        "category": [coded(TERMINOLOGY + "v2-0074", "RAD", "Radiology")],
        "code": concept(CPT, code, display),
        "effectiveDateTime": effective,
        "conclusion": conclusion,
    }


def encounter(reason: str, start: str, end: str | None = None, inpatient: bool = True) -> Resource:
    """One with no end is in progress."""
    code, display = ("IMP", "inpatient encounter") if inpatient else ("AMB", "ambulatory")
    return {
        "resourceType": "Encounter",
        "status": "finished" if end else "in-progress",
        "class": {"system": TERMINOLOGY + "v3-ActCode", "code": code, "display": display},
        "type": [{"text": "Hospital admission" if inpatient else "Office visit"}],
        "period": {"start": start, "end": end} if end else {"start": start},
        "reasonCode": [{"text": reason}],
    }
