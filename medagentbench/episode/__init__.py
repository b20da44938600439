"""One conversation between a model and an EHR, and the log of what happened in it."""

__all__: list[str] = []
