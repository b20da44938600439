"""Two families, each registered as a suite in `pyproject.toml`."""
