"""Reconciling home medicines on admission: what the patient really takes, and what the hospital orders for it."""

__all__: list[str] = []
