"""Heparin infusions: start them, adjust them by a nomogram through a day, and stop them when they do harm."""

__all__: list[str] = []
