"""The runner, and saved runs."""

__all__: list[str] = []
