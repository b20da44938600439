"""Checks that need no judge: one file for each kind."""

__all__: list[str] = []
