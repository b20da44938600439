"""Work the refill queue: monitoring, doses changed in notes, cards that are right and wrong, and patients who press."""

__all__: list[str] = []
