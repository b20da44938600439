"""The workbench itself: stored entities, live runs, and the actions that MCP and REST offer."""

__all__: list[str] = []
