"""Preparing a surgical list: which medicines to hold and from when, what to bridge, and which tests are missing."""

__all__: list[str] = []
