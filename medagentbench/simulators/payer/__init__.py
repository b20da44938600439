"""A health plan that answers eligibility and prior authorisation requests."""

__all__: list[str] = []
