"""What a task calls for, and pure checks of an event log against it."""

__all__: list[str] = []
