"""Which tasks and charts make a suite."""

__all__: list[str] = []
