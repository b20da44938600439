"""An episode as the released grader sees it: the messages as they were said, not the actions that they became."""

import json
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from medagentbench.chat.actions import unfenced
from medagentbench.core.events import Event, Said, Write


class Post(NamedTuple):
    address: str
    body: Any


class Transcript:
    def __init__(self, log: Sequence[Event]) -> None:
        self._messages = [event.text for event in log if isinstance(event, Said)]
        sent = (said.text for said, then in pairwise(log) if isinstance(said, Said) and isinstance(then, Write))
        self.posts = [post for message in sent if (post := _post_in(message))]

    @property
    def mentions_a_write(self) -> bool:
        return any("POST" in message for message in self._messages)

    @property
    def finish_mentions_a_write(self) -> bool:
        return "POST" in self._messages[-1]

    @property
    def answer_text(self) -> str:
        """All after `FINISH(` but the last character, whatever that is."""
        return unfenced(self._messages[-1])[len("FINISH(") : -1]


def _post_in(message: str) -> Post | None:
    """None for one that a fence or a blank line hides from the grader, though the loop accepted it."""
    first_line, _, rest = message.partition("\n")
    try:
        return Post(first_line[4:].strip(), json.loads(rest))
    except (ValueError, RecursionError):
        return None
