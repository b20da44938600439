"""Thin adapters to verifiers v0, verifiers v1 and TRL."""

__all__: list[str] = []
