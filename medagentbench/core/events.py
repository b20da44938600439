"""The log: all that a grader may know of a session, as plain data.

Every request to a simulator is an `Exchange`. One to the EHR is preceded by the `Read` or `Write` that it came to.
In a chat, each reply is a `Said`, followed by the events that it caused.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, NamedTuple

import msgspec

Status = Literal["completed", "invalid_action", "turn_limit", "context_limit", "error"]
AGENT = "agent"


class ShownRecord(NamedTuple):
    """A record that came back. `fields` names what it held, if the server sent only part of it."""

    reference: str
    time: str | None = None
    fields: list[str] | None = None
    matched: bool = True  # False for one that `_include` added to the page


class _Event(msgspec.Struct, frozen=True, tag_field="event", tag=str.lower):
    pass


class Said(_Event, frozen=True):
    """A reply as it was said, less its reasoning."""

    text: str


class Read(_Event, frozen=True):
    """A GET. `target` is None if it lay outside the base; `shown` is whether the agent got a result."""

    url: str
    target: str | None
    shown: bool = False
    records: tuple[ShownRecord, ...] = ()
    total: Any = None  # As the server gave it.
    next_target: str | None = None


class Write(_Event, frozen=True):
    """A POST, PUT or DELETE. `refusal` is why a server would refuse it, whatever the agent was told."""

    method: str
    url: str
    body: str  # JSON. For a DELETE, the record that it removed.
    refusal: str | None = None


class Exchange(_Event, frozen=True):
    """One request to a simulator, with its response. Headers, and so credentials, are never kept."""

    simulator: str
    method: str
    path: str
    status: int
    request: str = ""
    response: str = ""
    actor: str = AGENT  # Or someone else, such as a service that the agent called.
    resources: tuple[str, ...] = ()  # The FHIR resources that it read or changed.
    details: dict[str, Any] | None = None  # What graders may know of it, and the caller was not shown.


class ClockMoved(_Event, frozen=True):
    """The events after this one happened at `now`."""

    now: datetime


class Refused(_Event, frozen=True):
    """An answer or a reply that was sent back for another try."""

    what: Literal["answer", "reply"]
    reason: str


class Finish(_Event, frozen=True):
    answer: str


Event = Said | Read | Write | Exchange | ClockMoved | Refused | Finish


def log_to_json(log: Iterable[Event]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = msgspec.to_builtins(list(log))
    return rows


def log_from_json(rows: Iterable[Mapping[str, Any]]) -> list[Event]:
    return msgspec.convert(rows, list[Event])
