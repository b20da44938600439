"""Whoever does a task: a model, a script or an outside command."""

__all__: list[str] = []
