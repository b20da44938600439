"""Tasks, sessions, simulators, the log and verdicts: what every other package is built on."""

__all__: list[str] = []
