"""A session as a conversation with a model, in the text or the tools protocol."""

__all__: list[str] = []
