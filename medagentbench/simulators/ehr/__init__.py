"""The health record, as an agent reads and writes it."""

__all__: list[str] = []
