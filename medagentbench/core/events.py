"""The event log: all that a grader may know of an episode, as plain data.

Each reply is a `Said`, followed by the events that it caused.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Status = Literal["completed", "invalid_action", "turn_limit", "context_limit", "error"]


class ShownRecord(NamedTuple):
    """A record that came back. `fields` names what it held, if the server sent only part of it."""

    reference: str
    time: str | None = None
    fields: list[str] | None = None
    matched: bool = True  # False for one that `_include` added to the page


@dataclass(frozen=True)
class Said:
    """A reply as it was said, less its reasoning."""

    text: str


@dataclass(frozen=True)
class Read:
    """A GET. `target` is None if it lay outside the base; `shown` is whether the agent got a result."""

    url: str
    target: str | None
    shown: bool = False
    records: tuple[ShownRecord, ...] = ()
    total: int | None = None
    next_target: str | None = None


@dataclass(frozen=True)
class Write:
    """A POST or PUT whose body was JSON. `refusal` is why a server would refuse it, whatever the agent was told."""

    method: str
    url: str
    body: str
    refusal: str | None = None


@dataclass(frozen=True)
class Finish:
    answer: str


Event = Said | Read | Write | Finish
_EVENTS: dict[str, type[Event]] = {"said": Said, "read": Read, "write": Write, "finish": Finish}


def log_to_json(log: Iterable[Event]) -> list[dict[str, Any]]:
    rows = []
    for event in log:
        row = {"event": type(event).__name__.lower(), **vars(event)}
        if isinstance(event, Read):
            row["records"] = [list(seen) for seen in event.records]
        rows.append(row)
    return rows


def log_from_json(rows: Iterable[Mapping[str, Any]]) -> list[Event]:
    log = []
    for row in rows:
        values = {key: value for key, value in row.items() if key != "event"}
        if "records" in values:
            values["records"] = tuple(ShownRecord(*seen) for seen in values["records"])
        log.append(_EVENTS[row["event"]](**values))
    return log
