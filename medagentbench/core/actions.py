"""What an agent can do, whichever front carries it."""

from collections.abc import Generator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

Method = Literal["POST", "PUT"]


@dataclass(frozen=True)
class Get:
    url: str


@dataclass(frozen=True)
class Send:
    method: Method
    url: str
    body: str


@dataclass(frozen=True)
class Stop:
    answer: str


@dataclass(frozen=True)
class Call:
    """A call of any tool. The text protocol has no spelling for it."""

    name: str
    arguments: Mapping[str, Any]


Action = Get | Send | Stop | Call
Script = Generator[Action, str, None]
"""An agent that needs no model. It yields an action, and is sent the text that a model would have been shown."""
