"""The ten families of the `builtin` suite."""

__all__: list[str] = []
