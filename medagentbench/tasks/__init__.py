"""Where tasks come from, one folder for each source."""

__all__: list[str] = []
