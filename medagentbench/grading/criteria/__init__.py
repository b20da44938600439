"""The evals of a benchmark file: criteria, and the judge."""

__all__: list[str] = []
