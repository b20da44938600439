"""Tasks from a benchmark file."""

__all__: list[str] = []
