"""The twelve families of the `extended` suite."""

__all__: list[str] = []
