"""Pure functions from facts and a log to checks."""

__all__: list[str] = []
