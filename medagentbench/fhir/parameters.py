"""The search parameters of each resource type: what kind each is, and which elements it reads.

parameters_of("Observation")["date"].elements(observation)
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from medagentbench.fhir.resource import Resource

Kind = Literal["token", "string", "reference", "date", "quantity", "uri"]


@dataclass(frozen=True, slots=True)
class Parameter:
    kind: Kind
    paths: tuple[tuple[str, ...], ...]
    targets: tuple[str, ...] = ()
    """The types that a reference may point to. None listed means any."""
    system: str = ""
    """The system that a bare code implies, or the one that a ContactPoint must have."""
    is_flag: bool = False
    """Its one value is whether its element is there and not false."""

    def elements(self, resource: Resource) -> list[Any]:
        found: list[Any] = []
        for path in self.paths:
            if (first := resource.get(path[0])) is None:
                continue
            level: list[Any] = first if isinstance(first, list) else [first]
            for step in path[1:]:
                parents, level = level, []
                for parent in parents:
                    if isinstance(parent, dict) and (child := parent.get(step)) is not None:
                        level += child if isinstance(child, list) else (child,)
            found += level
        return [any(found)] if self.is_flag else found


def _parameter(kind: Kind, paths: str, targets: str = "", system: str = "", is_flag: bool = False) -> Parameter:
    steps = tuple(tuple(path.split(".")) for path in paths.split())
    return Parameter(kind, steps, tuple(targets.split()), system, is_flag)


def _token(paths: str) -> Parameter:
    return _parameter("token", paths)


def _code(path: str, system: str) -> Parameter:
    return _parameter("token", path, system=f"http://hl7.org/fhir/{system}")


def _string(paths: str) -> Parameter:
    return _parameter("string", paths)


def _date(paths: str) -> Parameter:
    return _parameter("date", paths)


def _quantity(paths: str) -> Parameter:
    return _parameter("quantity", paths)


def _reference(paths: str, targets: str = "") -> Parameter:
    return _parameter("reference", paths, targets)


def _about(subjects: str, encounter: str = "encounter") -> dict[str, Parameter]:
    return {
        "identifier": _token("identifier"),
        "patient": _reference("subject", "Patient"),
        "subject": _reference("subject", subjects),
        "encounter": _reference(encounter, "Encounter"),
    }


_CLINICIAN = "Practitioner PractitionerRole"
_PERSON = f"{_CLINICIAN} Patient RelatedPerson"
_ACTOR = f"{_PERSON} Organization Device"
_ANY_SUBJECT = "Patient Group Device Location"

_COMMON = {
    "_id": _token("id"),
    "_lastUpdated": _date("meta.lastUpdated"),
    "_profile": _parameter("uri", "meta.profile"),
    "_security": _token("meta.security"),
    "_source": _parameter("uri", "meta.source"),
    "_tag": _token("meta.tag"),
}
_LOCATED = {
    "identifier": _token("identifier"),
    "active": _token("active"),
    "address": _string(
        "address.line address.city address.district address.state address.postalCode address.country address.text"
    ),
    "address-city": _string("address.city"),
    "address-country": _string("address.country"),
    "address-postalcode": _string("address.postalCode"),
    "address-state": _string("address.state"),
    "address-use": _code("address.use", "address-use"),
}
_HUMAN = _LOCATED | {
    "name": _string("name.family name.given name.prefix name.suffix name.text"),
    "family": _string("name.family"),
    "given": _string("name.given"),
    "gender": _code("gender", "administrative-gender"),
    "telecom": _token("telecom"),
    "email": _parameter("token", "telecom", system="email"),
    "phone": _parameter("token", "telecom", system="phone"),
}

_OWN: dict[str, dict[str, Parameter]] = {
    "Patient": {
        **_HUMAN,
        "birthdate": _date("birthDate"),
        "death-date": _date("deceasedDateTime"),
        "deceased": _parameter("token", "deceasedBoolean deceasedDateTime", is_flag=True),
        "general-practitioner": _reference("generalPractitioner", f"{_CLINICIAN} Organization"),
        "language": _token("communication.language"),
        "link": _reference("link.other", "Patient RelatedPerson"),
        "organization": _reference("managingOrganization", "Organization"),
    },
    "Observation": {
        **_about(_ANY_SUBJECT),
        "based-on": _reference("basedOn"),
        "category": _token("category"),
        "code": _token("code"),
        "combo-code": _token("code component.code"),
        "combo-value-concept": _token("valueCodeableConcept component.valueCodeableConcept"),
        "combo-value-quantity": _quantity("valueQuantity component.valueQuantity"),
        "component-code": _token("component.code"),
        "component-value-concept": _token("component.valueCodeableConcept"),
        "component-value-quantity": _quantity("component.valueQuantity"),
        "data-absent-reason": _token("dataAbsentReason"),
        "date": _date("effectiveDateTime effectiveInstant effectivePeriod effectiveTiming"),
        "derived-from": _reference("derivedFrom"),
        "device": _reference("device", "Device DeviceMetric"),
        "has-member": _reference("hasMember", "Observation QuestionnaireResponse MolecularSequence"),
        "method": _token("method"),
        "part-of": _reference("partOf"),
        "performer": _reference("performer", f"{_PERSON} Organization CareTeam"),
        "specimen": _reference("specimen", "Specimen"),
        "status": _code("status", "observation-status"),
        "value-concept": _token("valueCodeableConcept"),
        "value-date": _date("valueDateTime valuePeriod"),
        "value-quantity": _quantity("valueQuantity"),
        "value-string": _string("valueString valueCodeableConcept.text"),
    },
    "Condition": {
        **_about("Patient Group"),
        "abatement-date": _date("abatementDateTime abatementPeriod"),
        "asserter": _reference("asserter", _PERSON),
        "body-site": _token("bodySite"),
        "category": _token("category"),
        "clinical-status": _token("clinicalStatus"),
        "code": _token("code"),
        "onset-date": _date("onsetDateTime onsetPeriod"),
        "recorded-date": _date("recordedDate"),
        "severity": _token("severity"),
        "stage": _token("stage.summary"),
        "verification-status": _token("verificationStatus"),
    },
    "MedicationRequest": {
        **_about("Patient Group"),
        "authoredon": _date("authoredOn"),
        "category": _token("category"),
        "code": _token("medicationCodeableConcept"),
        "date": _date("dosageInstruction.timing.event"),
        "intent": _code("intent", "CodeSystem/medicationrequest-intent"),
        "medication": _reference("medicationReference", "Medication"),
        "priority": _code("priority", "request-priority"),
        "requester": _reference("requester", _ACTOR),
        "status": _code("status", "CodeSystem/medicationrequest-status"),
    },
    "Procedure": {
        **_about("Patient Group"),
        "based-on": _reference("basedOn", "CarePlan ServiceRequest"),
        "category": _token("category"),
        "code": _token("code"),
        "date": _date("performedDateTime performedPeriod"),
        "location": _reference("location", "Location"),
        "part-of": _reference("partOf", "Procedure Observation MedicationAdministration"),
        "performer": _reference("performer.actor", _ACTOR),
        "reason-code": _token("reasonCode"),
        "reason-reference": _reference("reasonReference"),
        "status": _code("status", "event-status"),
    },
    "ServiceRequest": {
        **_about(_ANY_SUBJECT),
        "authored": _date("authoredOn"),
        "based-on": _reference("basedOn", "CarePlan ServiceRequest MedicationRequest"),
        "body-site": _token("bodySite"),
        "category": _token("category"),
        "code": _token("code"),
        "intent": _code("intent", "request-intent"),
        "occurrence": _date("occurrenceDateTime occurrencePeriod occurrenceTiming"),
        "performer": _reference("performer", f"{_ACTOR} CareTeam HealthcareService"),
        "priority": _code("priority", "request-priority"),
        "requester": _reference("requester", _ACTOR),
        "requisition": _token("requisition"),
        "specimen": _reference("specimen", "Specimen"),
        "status": _code("status", "request-status"),
    },
    "Encounter": {
        "identifier": _token("identifier"),
        "patient": _reference("subject", "Patient"),
        "subject": _reference("subject", "Patient Group"),
        "class": _token("class"),
        "date": _date("period"),
        "diagnosis": _reference("diagnosis.condition", "Condition Procedure"),
        "location": _reference("location.location", "Location"),
        "part-of": _reference("partOf", "Encounter"),
        "participant": _reference("participant.individual", f"{_CLINICIAN} RelatedPerson"),
        "practitioner": _reference("participant.individual", "Practitioner"),
        "reason-code": _token("reasonCode"),
        "reason-reference": _reference("reasonReference"),
        "service-provider": _reference("serviceProvider", "Organization"),
        "status": _code("status", "encounter-status"),
        "type": _token("type"),
    },
    "AllergyIntolerance": {
        "identifier": _token("identifier"),
        "patient": _reference("patient", "Patient"),
        "asserter": _reference("asserter", _PERSON),
        "category": _code("category", "allergy-intolerance-category"),
        "clinical-status": _token("clinicalStatus"),
        "code": _token("code reaction.substance"),
        "criticality": _code("criticality", "allergy-intolerance-criticality"),
        "date": _date("recordedDate"),
        "last-date": _date("lastOccurrence"),
        "manifestation": _token("reaction.manifestation"),
        "onset": _date("reaction.onset"),
        "recorder": _reference("recorder", _PERSON),
        "severity": _code("reaction.severity", "reaction-event-severity"),
        "type": _code("type", "allergy-intolerance-type"),
        "verification-status": _token("verificationStatus"),
    },
    "Immunization": {
        "identifier": _token("identifier"),
        "patient": _reference("patient", "Patient"),
        "date": _date("occurrenceDateTime"),
        "location": _reference("location", "Location"),
        "lot-number": _string("lotNumber"),
        "manufacturer": _reference("manufacturer", "Organization"),
        "performer": _reference("performer.actor", f"{_CLINICIAN} Organization"),
        "reason-code": _token("reasonCode"),
        "status": _code("status", "event-status"),
        "status-reason": _token("statusReason"),
        "target-disease": _token("protocolApplied.targetDisease"),
        "vaccine-code": _token("vaccineCode"),
    },
    "DiagnosticReport": {
        **_about(_ANY_SUBJECT),
        "based-on": _reference("basedOn"),
        "category": _token("category"),
        "code": _token("code"),
        "conclusion": _token("conclusionCode"),
        "date": _date("effectiveDateTime effectivePeriod"),
        "issued": _date("issued"),
        "performer": _reference("performer", f"{_CLINICIAN} Organization CareTeam"),
        "result": _reference("result", "Observation"),
        "specimen": _reference("specimen", "Specimen"),
        "status": _code("status", "diagnostic-report-status"),
    },
    "DocumentReference": {
        **_about("Patient Group Device Practitioner", encounter="context.encounter"),
        "identifier": _token("masterIdentifier identifier"),
        "author": _reference("author", _ACTOR),
        "category": _token("category"),
        "contenttype": _token("content.attachment.contentType"),
        "custodian": _reference("custodian", "Organization"),
        "date": _date("date"),
        "description": _string("description"),
        "format": _token("content.format"),
        "period": _date("context.period"),
        "status": _code("status", "document-reference-status"),
        "type": _token("type"),
    },
    "Medication": {
        "identifier": _token("identifier"),
        "code": _token("code"),
        "form": _token("form"),
        "ingredient": _reference("ingredient.itemReference", "Medication Substance"),
        "ingredient-code": _token("ingredient.itemCodeableConcept"),
        "lot-number": _token("batch.lotNumber"),
        "manufacturer": _reference("manufacturer", "Organization"),
        "status": _code("status", "CodeSystem/medication-status"),
    },
    "Coverage": {
        "identifier": _token("identifier"),
        "patient": _reference("beneficiary", "Patient"),
        "beneficiary": _reference("beneficiary", "Patient"),
        "class-type": _token("class.type"),
        "class-value": _string("class.value"),
        "dependent": _string("dependent"),
        "payor": _reference("payor", "Organization Patient RelatedPerson"),
        "policy-holder": _reference("policyHolder", "Organization Patient RelatedPerson"),
        "status": _code("status", "fm-status"),
        "subscriber": _reference("subscriber", "Patient RelatedPerson"),
        "type": _token("type"),
    },
    "Practitioner": {**_HUMAN, "communication": _token("communication")},
    "Organization": {
        **_LOCATED,
        "name": _string("name alias"),
        "partof": _reference("partOf", "Organization"),
        "type": _token("type"),
    },
}


def _workflow(about: str, statuses: str, **tokens: str) -> dict[str, Parameter]:
    subject = {"subject": _reference(about)} if about in ("subject", "for") else {}
    return {
        "identifier": _token("identifier"),
        "patient": _reference(about, "Patient"),
        **subject,
        "status": _code("status", statuses),
        **{name: _token(path) for name, path in tokens.items()},
    }


def _of_a_medicine(statuses: str) -> dict[str, Parameter]:
    return {
        **_workflow("subject", "", code="medicationCodeableConcept"),
        "status": _parameter("token", "status", system=statuses),
        "context": _reference("context", "Encounter EpisodeOfCare"),
        "medication": _reference("medicationReference", "Medication"),
    }


_SERVICE = {
    "identifier": _token("identifier"),
    "service-category": _token("serviceCategory"),
    "service-type": _token("serviceType"),
    "specialty": _token("specialty"),
}
_MESSAGE = {"based-on": _reference("basedOn"), "recipient": _reference("recipient"), "sender": _reference("sender")}
_BOOKABLE = f"{_PERSON} Device HealthcareService Location"

# Types that the paper's error texts don't name.
_WORKFLOW = {
    "Appointment": {
        **_workflow("participant.actor", "appointmentstatus"),
        **_SERVICE,
        "actor": _reference("participant.actor", _BOOKABLE),
        "appointment-type": _token("appointmentType"),
        "based-on": _reference("basedOn", "ServiceRequest"),
        "date": _date("start"),
        "location": _reference("participant.actor", "Location"),
        "part-status": _code("participant.status", "participationstatus"),
        "practitioner": _reference("participant.actor", "Practitioner"),
        "reason-code": _token("reasonCode"),
        "reason-reference": _reference("reasonReference"),
        "slot": _reference("slot", "Slot"),
        "supporting-info": _reference("supportingInformation"),
    },
    "Schedule": {
        **_SERVICE,
        "active": _token("active"),
        "actor": _reference("actor", _BOOKABLE),
        "date": _date("planningHorizon"),
    },
    "Slot": {
        **_SERVICE,
        "appointment-type": _token("appointmentType"),
        "schedule": _reference("schedule", "Schedule"),
        "start": _date("start"),
        "status": _code("status", "slotstatus"),
    },
    "Location": {
        "identifier": _token("identifier"),
        "name": _string("name alias"),
        "organization": _reference("managingOrganization", "Organization"),
        "partof": _reference("partOf", "Location"),
        "status": _code("status", "location-status"),
        "type": _token("type"),
    },
    "CarePlan": {
        **_workflow("subject", "request-status", category="category", intent="intent"),
        "date": _date("period"),
    },
    "Claim": {**_workflow("patient", "fm-status", use="use"), "created": _date("created")},
    "Communication": {
        **_workflow("subject", "event-status", category="category"),
        **_MESSAGE,
        "received": _date("received"),
        "sent": _date("sent"),
    },
    "CommunicationRequest": {
        **_workflow("subject", "request-status", category="category"),
        **_MESSAGE,
        "authored": _date("authoredOn"),
    },
    "DeviceRequest": {
        **_workflow("subject", "request-status", code="codeCodeableConcept", intent="intent"),
        "authored-on": _date("authoredOn"),
    },
    "FamilyMemberHistory": _workflow("patient", "history-status", code="condition.code", relationship="relationship"),
    "MedicationAdministration": {
        **_of_a_medicine("http://terminology.hl7.org/CodeSystem/medication-admin-status"),
        "effective-time": _date("effectiveDateTime effectivePeriod"),
        "performer": _reference("performer.actor", f"{_PERSON} Device"),
        "reason-given": _token("reasonCode"),
        "reason-not-given": _token("statusReason"),
        "request": _reference("request", "MedicationRequest"),
    },
    "MedicationDispense": {
        **_of_a_medicine("http://terminology.hl7.org/CodeSystem/medicationdispense-status"),
        "performer": _reference("performer.actor", _ACTOR),
        "type": _token("type"),
        "prescription": _reference("authorizingPrescription", "MedicationRequest"),
        "whenhandedover": _date("whenHandedOver"),
        "whenprepared": _date("whenPrepared"),
    },
    "MedicationStatement": {
        **_of_a_medicine("http://hl7.org/fhir/CodeSystem/medication-statement-status"),
        "effective": _date("effectiveDateTime effectivePeriod"),
        "source": _reference("informationSource", f"{_PERSON} Organization"),
    },
    "NutritionOrder": {
        **_workflow("patient", "request-status", oraldiet="oralDiet.type"),
        "datetime": _date("dateTime"),
    },
    "Task": {
        **_workflow("for", "task-status", code="code", intent="intent"),
        "authored-on": _date("authoredOn"),
        "based-on": _reference("basedOn"),
        "business-status": _token("businessStatus"),
        "focus": _reference("focus"),
        "modified": _date("lastModified"),
        "owner": _reference("owner"),
        "period": _date("executionPeriod"),
        "priority": _code("priority", "request-priority"),
        "requester": _reference("requester", _ACTOR),
    },
}


def _in_a_chart(about: str, tokens: str = "", **dates: str) -> dict[str, Parameter]:
    """`tokens` are elements that a parameter of the same name reads."""
    return {
        "identifier": _token("identifier"),
        "patient": _reference(about, "Patient"),
        **({"subject": _reference(about)} if about == "subject" else {}),
        **{name: _token(name) for name in tokens.split()},
        **{name: _date(paths) for name, paths in dates.items()},
    }


# The other types that an agent may look for in a chart. An empty page tells it more than an error does.
_IN_A_CHART = {
    "Account": _in_a_chart("subject", "status type", period="servicePeriod"),
    "AdverseEvent": _in_a_chart("subject", "category event", date="date"),
    "CareTeam": _in_a_chart("subject", "category status", date="period"),
    "ClaimResponse": _in_a_chart("patient", "outcome status use", created="created"),
    "ClinicalImpression": _in_a_chart("subject", "status", date="date"),
    "Composition": _in_a_chart("subject", "category status type", date="date"),
    "Consent": _in_a_chart("patient", "category scope status", date="dateTime"),
    "CoverageEligibilityRequest": _in_a_chart("patient", "status", created="created"),
    "CoverageEligibilityResponse": _in_a_chart("patient", "outcome status", created="created"),
    "DetectedIssue": _in_a_chart("patient", "code status", identified="identifiedDateTime identifiedPeriod"),
    "Device": _in_a_chart("patient", "status type"),
    "DeviceUseStatement": _in_a_chart("subject", "status"),
    "DocumentManifest": _in_a_chart("subject", "status type", created="created"),
    "EpisodeOfCare": _in_a_chart("patient", "status type", date="period"),
    "ExplanationOfBenefit": _in_a_chart("patient", "status", created="created"),
    "Flag": _in_a_chart("subject", "category status", date="period"),
    "Goal": _in_a_chart("subject", "category") | {"lifecycle-status": _token("lifecycleStatus")},
    "ImagingStudy": _in_a_chart("subject", "status", started="started") | {"modality": _token("series.modality")},
    "ImmunizationRecommendation": _in_a_chart("patient", date="date"),
    "List": _in_a_chart("subject", "code status", date="date"),
    "Media": _in_a_chart("subject", "status type", created="createdDateTime createdPeriod"),
    "QuestionnaireResponse": _in_a_chart("subject", "status", authored="authored"),
    "RelatedPerson": _in_a_chart("patient", "active relationship"),
    "RequestGroup": _in_a_chart("subject", "code status", authored="authoredOn"),
    "RiskAssessment": _in_a_chart("subject", "method", date="occurrenceDateTime"),
    "Specimen": _in_a_chart(
        "subject", "status type", collected="collection.collectedDateTime collection.collectedPeriod"
    ),
    "SupplyDelivery": _in_a_chart("patient", "status"),
    "VisionPrescription": _in_a_chart("patient", "status", datewritten="dateWritten"),
}
_PARAMETERS = {resource_type: _COMMON | own for resource_type, own in (_OWN | _WORKFLOW | _IN_A_CHART).items()}
_OF_OTHER_TYPES = _COMMON | {"identifier": _token("identifier")}

SEARCHABLE_TYPES = tuple(_OWN)
OTHER_CHART_TYPES = tuple(_IN_A_CHART)
TYPES_WITH_PARAMETERS = tuple(_PARAMETERS)


def parameters_of(resource_type: str) -> Mapping[str, Parameter]:
    """A type that no table here lists has only `_id` and the like, and `identifier`."""
    return _PARAMETERS.get(resource_type, _OF_OTHER_TYPES)
