"""The most that the body of one HTTP request may hold."""

from medagentbench.fhir.resource import FhirError

MAX_BODY_BYTES = 16 * 2**20


def check_body_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise FhirError(413, "The body is larger than the limit of 16 MB. Send it in parts.", "too-long")
