"""The EHR's side of CDS Hooks 2.0."""

__all__: list[str] = []
