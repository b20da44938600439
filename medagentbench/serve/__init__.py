"""FHIR, MCP, REST and web pages, over HTTP."""

__all__: list[str] = []
