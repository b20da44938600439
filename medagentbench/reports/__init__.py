"""Statistics, tables and pages about saved runs."""

__all__: list[str] = []
