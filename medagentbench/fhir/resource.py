"""A FHIR resource as JSON, and the error that a FHIR server answers with."""

from typing import Any

Resource = dict[str, Any]


def reference_to(resource: Resource) -> str:
    return f"{resource['resourceType']}/{resource['id']}"


class FhirError(Exception):
    """A request that the EHR refuses. It is the caller's fault, never an outage."""

    def __init__(self, status: int, message: str, code: str = "processing") -> None:
        super().__init__(message)
        self.status = status
        self.code = code

    def outcome(self) -> Resource:
        issue = {"severity": "error", "code": self.code, "diagnostics": str(self)}
        return {"resourceType": "OperationOutcome", "issue": [issue]}
