"""Agents, the runner, result files, statistics and reports."""

__all__: list[str] = []
