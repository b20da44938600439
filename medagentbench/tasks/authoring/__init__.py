"""The kit that task families are written with."""

__all__: list[str] = []
