"""The systems that an agent works in, one folder each."""

__all__: list[str] = []
