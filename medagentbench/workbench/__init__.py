"""Authored benchmarks: entities, criteria, the judge and runs, over MCP and REST."""

__all__: list[str] = []
