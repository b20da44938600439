"""An EHR over HTTP."""

__all__: list[str] = []
