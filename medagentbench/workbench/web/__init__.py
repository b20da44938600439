"""The workbench over HTTP."""

__all__: list[str] = []
