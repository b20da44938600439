"""The payer as web pages, for an agent that works in a browser."""

__all__: list[str] = []
