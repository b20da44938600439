"""The published benchmark: its files, its dialect and its grader, with every quirk."""

__all__: list[str] = []
