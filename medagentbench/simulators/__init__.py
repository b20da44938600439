"""The payer and CDS Hooks simulators."""

__all__: list[str] = []
