"""The checks that a server makes of a write before it looks anything up."""

import re
from datetime import tzinfo
from functools import lru_cache

from medagentbench.fhir.address import target_of
from medagentbench.fhir.codec import loads
from medagentbench.fhir.resource import FhirError, Resource
from medagentbench.fhir.validation import as_r4, check_r4

_MAX_BODY_CHARS = 100_000  # Validation is slow, and holds up every other episode.
_ID = r"[A-Za-z0-9.-]{1,64}"
_PATIENT = re.compile(rf"Patient/({_ID})(?:/_history/{_ID})?")


@lru_cache(maxsize=64)  # Validation is the dearest part of a write, and rollouts of one task often send the same.
def checked_resource(method: str, url: str, body: str, base: str, zone: tzinfo | None) -> Resource:
    """The body in R4's form, which callers must not change. Raises `FhirError` if a server would refuse it."""
    if len(body) > _MAX_BODY_CHARS:
        raise FhirError(413, f"The body is over the limit of {_MAX_BODY_CHARS:,} characters")
    try:
        sent = loads(body)
    except ValueError as error:
        raise FhirError(400, f"The body is not valid JSON: {error}") from None
    if not isinstance(sent, dict) or not isinstance(sent.get("resourceType"), str):
        raise FhirError(400, "The body must be a JSON object with a resourceType")
    resource = as_r4(sent, zone)
    path = sent["resourceType"]
    if method == "PUT":
        if not isinstance(sent.get("id"), str) or not re.fullmatch(_ID, sent["id"]):
            raise FhirError(400, "An update must hold the whole resource, with its id")
        path += f"/{sent['id']}"
    if (target_of(url, base) or "").partition("?")[0] != path:
        raise FhirError(400, f"The address does not agree with the body, which belongs at {base}{path[:200]}")
    check_r4(resource)
    return resource


def patient_id_in(resource: Resource, base: str) -> str | None:
    """The id of the patient whom a valid resource is about, if it names one by reference."""
    reference = str((_subject_of(resource) or {}).get("reference", ""))
    match = _PATIENT.fullmatch(target_of(reference, base) or reference)
    return match[1] if match else None


def about_a_patient(base: str, resource: Resource, before: Resource | None) -> None:
    """A write rule: a subject must be a patient, given by reference."""
    if _subject_of(resource) is not None and patient_id_in(resource, base) is None:
        raise FhirError(400, 'The patient must be given as {"reference": "Patient/<id>"}')


def _subject_of(resource: Resource) -> Resource | None:
    subject = resource.get("subject", resource.get("patient"))
    return subject if isinstance(subject, dict) else None
