"""Where charts come from: generated, stored or remote, with an overlay for one episode's writes."""

__all__: list[str] = []
