"""The scripted people whom an agent can page."""

__all__: list[str] = []
