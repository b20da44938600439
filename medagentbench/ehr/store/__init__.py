"""Charts in one SQLite file, which any number of workers read at once."""

__all__: list[str] = []
