"""R4 mechanics: parse a search, match, sort, page, render, validate, units and time."""

__all__: list[str] = []
