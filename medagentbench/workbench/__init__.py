"""Stored definitions of benchmarks, and their runs."""

__all__: list[str] = []
