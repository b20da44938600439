"""Thin adapters to outside frameworks. Only this package imports them."""

__all__: list[str] = []
