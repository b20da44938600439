"""A FHIR resource as JSON, and the error that a FHIR server answers with."""

from typing import Any

Resource = dict[str, Any]


def reference_to(resource: Resource) -> str:
    return f"{resource['resourceType']}/{resource['id']}"


def is_record(resource: object) -> bool:
    """A page may also hold an OperationOutcome, which is the server's remark on the search."""
    return (
        isinstance(resource, dict)
        and "id" in resource
        and resource.get("resourceType") not in (None, "OperationOutcome")
    )


def records_in(page: Resource) -> list[Resource]:
    return [entry["resource"] for entry in page.get("entry", ()) if is_record(entry.get("resource"))]


class FhirError(Exception):
    """A request that the EHR refuses. It is the caller's fault, never an outage."""

    def __init__(self, status: int, message: str, code: str = "processing") -> None:
        super().__init__(message)
        self.status = status
        self.code = code

    def outcome(self) -> Resource:
        issue = {"severity": "error", "code": self.code, "diagnostics": str(self)}
        return {"resourceType": "OperationOutcome", "issue": [issue]}
