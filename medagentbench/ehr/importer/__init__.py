"""From NDJSON, Bundles and folders of them to a store."""

__all__: list[str] = []
