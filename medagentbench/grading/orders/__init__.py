"""Whether a written order means what the task called for."""

__all__: list[str] = []
