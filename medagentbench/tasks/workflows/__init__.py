"""The workflow families. Each is a folder whose `family.py` holds a `WORKFLOW`, and is found by being here."""

__all__: list[str] = []
