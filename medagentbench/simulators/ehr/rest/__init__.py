"""FHIR's REST API, free of any web framework."""

__all__: list[str] = []
