"""The task families: each one's wording, chart, expected outcome and reference solution."""

__all__: list[str] = []
