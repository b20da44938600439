"""A hospital's library of policies."""

__all__: list[str] = []
