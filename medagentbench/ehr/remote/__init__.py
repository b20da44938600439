"""Charts on a FHIR server."""

__all__: list[str] = []
