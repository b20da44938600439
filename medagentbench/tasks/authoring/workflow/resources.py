"""The FHIR spelling of what goes into a chart. Each builder gives the fields that follow the id."""

from base64 import b64decode, b64encode
from datetime import datetime
from functools import cache

from medagentbench.ehr.synthetic.people import Person
from medagentbench.fhir.resource import Resource
from medagentbench.tasks.authoring.workflow.catalogue import LOINC, Analyte, Drug
from medagentbench.tasks.authoring.workflow.facts import clock_text

_HL7 = "http://terminology.hl7.org/CodeSystem"
_ICD_10 = "http://hl7.org/fhir/sid/icd-10-cm"
_VERIFICATION = {"Condition": "condition-ver-status", "AllergyIntolerance": "allergyintolerance-verification"}


@cache
def coded(system: str, code: str) -> Resource:
    """Shared between records, so it must not be changed."""
    return {"coding": [{"system": f"{_HL7}/{system}", "code": code}]}


def patient(person: Person) -> Resource:
    return {
        "identifier": [{"value": person.mrn}],
        "name": [{"family": person.family, "given": [person.given]}],
        "gender": person.gender,
        "birthDate": person.birth_date.isoformat(),
    }


def encounter(subject: Resource, unit: str, start: datetime, reason: str) -> Resource:
    return {
        "status": "in-progress",
        "class": {"system": f"{_HL7}/v3-ActCode", "code": "IMP"},
        "subject": subject,
        "period": {"start": start.isoformat()},
        "reasonCode": [{"text": reason}],
        "location": [{"location": {"reference": f"Location/{unit}"}}],
    }


@cache
def _measured(analyte: Analyte, code: str) -> Resource:
    return {
        "category": [coded("observation-category", analyte.category)],
        "code": {"coding": [{"system": LOINC, "code": code}], "text": analyte.name},
    }


def observation(subject: Resource, analyte: Analyte, code: str, value: float, drawn: datetime) -> Resource:
    return {
        "status": "final",
        **_measured(analyte, code),
        "subject": subject,
        "effectiveDateTime": drawn.isoformat(),
        "valueQuantity": {"value": value if analyte.decimals else int(value), "unit": analyte.unit},
    }


def dosage(
    drug: Drug,
    dose: float | None,
    route: str,
    rate: float | None = None,
    per_day: float | None = None,
    as_needed: bool = False,
    start: datetime | None = None,
    end: datetime | None = None,
) -> Resource:
    if dose is None:
        amount = {"rateQuantity": quantity(rate or 0, f"{drug.unit}/h")}
    else:
        amount = {"doseQuantity": quantity(dose, drug.unit)}
    repeat: Resource = {"frequency": 1, "period": _tidy(24 / per_day), "periodUnit": "h"} if per_day else {}
    if bounds := {name: time.isoformat() for name, time in (("start", start), ("end", end)) if time}:
        repeat["boundsPeriod"] = bounds
    return {
        **({"timing": {"repeat": repeat}} if repeat else {}),
        **({"asNeededBoolean": True} if as_needed else {}),
        "route": {"text": route},
        "doseAndRate": [amount],
    }


def quantity(value: float, unit: str) -> Resource:
    return {"value": _tidy(value), "unit": unit}


def condition(subject: Resource, name: str, code: str, status: str, recorded: datetime) -> Resource:
    return {
        "clinicalStatus": coded("condition-clinical", status),
        "category": [coded("condition-category", "problem-list-item")],
        "code": {"coding": [{"system": _ICD_10, "code": code}], "text": name},
        "subject": subject,
        "recordedDate": recorded.date().isoformat(),
    }


def allergy(subject: Resource, substance: str, reaction: str, status: str, recorded: datetime) -> Resource:
    return {
        "clinicalStatus": coded("allergyintolerance-clinical", status),
        "code": {"text": substance},
        "patient": subject,
        "recordedDate": recorded.date().isoformat(),
        "reaction": [{"manifestation": [{"text": reaction}]}],
    }


def document(subject: Resource, kind: str, time: datetime, text: str) -> Resource:
    return {
        "status": "current",
        "type": {"text": kind},
        "subject": subject,
        "date": time.isoformat(),
        "content": _content(text),
    }


def addendum(record: Resource, time: datetime, text: str) -> Resource:
    """The fields that change in a note or a report."""
    added = f"Addendum, {clock_text(time)}: {text}"
    if record["resourceType"] == "DiagnosticReport":
        return {"status": "appended", "conclusion": f"{record['conclusion']}\n{added}"}
    before = b64decode(record["content"][0]["attachment"]["data"]).decode()
    return {"docStatus": "amended", "content": _content(f"{before}\n{added}")}


def entered_in_error(record: Resource, time: datetime, comment: str | None) -> Resource:
    """The fields that change."""
    kind = record["resourceType"]
    if kind in ("DocumentReference", "DiagnosticReport"):
        changes = addendum(record, time, comment) if comment else {}
        return changes | {"status": "entered-in-error", "docStatus": None}
    changes = {"note": [*record.get("note", ()), {"time": time.isoformat(), "text": comment}]} if comment else {}
    if system := _VERIFICATION.get(kind):
        return changes | {"clinicalStatus": None, "verificationStatus": coded(system, "entered-in-error")}
    return changes | {"status": "entered-in-error"}


def _content(text: str) -> list[Resource]:
    return [{"attachment": {"contentType": "text/plain", "data": b64encode(text.encode()).decode()}}]


def _tidy(number: float) -> float:
    return int(number) if number == int(number) else round(number, 4)
