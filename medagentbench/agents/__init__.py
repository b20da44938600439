"""Whoever does a task: a model or a script."""

__all__: list[str] = []
