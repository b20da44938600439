"""The one loop that every harness, the runner and `replay` drive.

while not episode.done:
    await episode.step(await model(episode.messages))
"""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from medagentbench.chat.reply import MAX_REPLY_CHARS, Message, ParsedReply, Reply, parse_reply
from medagentbench.core.events import Event, Said, Status
from medagentbench.core.task import Task
from medagentbench.errors import InfrastructureError

_logger = logging.getLogger(__name__)


class Turn(NamedTuple):
    """What one reply led to. A `status` ends the episode."""

    messages: Sequence[Message] = ()
    events: Sequence[Event] = ()
    status: Status | None = None


class TurnTaker(Protocol):
    """How replies become actions: the text protocol or the tools protocol."""

    @property
    def schemas(self) -> list[dict[str, Any]] | None:
        """The functions to offer the model, in OpenAI's form."""

    async def take(self, reply: ParsedReply) -> Turn: ...


class Episode:
    """One conversation. `messages` only ever grows, since trainers match tokens by prefix."""

    def __init__(self, task: Task, prompt: Sequence[Message], taker: TurnTaker, max_turns: int, use_think: bool):
        self.task = task
        self.max_turns = max_turns
        self.messages = list(prompt)
        self.log: list[Event] = []
        self.turns = 0
        self.status: Status | None = None
        self.detail: str | None = None  # Why it ended so, where the status alone doesn't say.
        self._taker = taker
        self._use_think = use_think

    @property
    def done(self) -> bool:
        return self.status is not None

    @property
    def tools(self) -> list[dict[str, Any]] | None:
        return self._taker.schemas

    async def step(self, reply: Reply) -> list[Message]:
        """Act on one reply and return the messages sent back. A fault ends the episode as `error`."""
        if self.done:
            raise RuntimeError(f"The episode of {self.task.id} has ended as {self.status}; start another")
        parsed = parse_reply(reply, self._use_think)
        self.turns += 1
        self.messages.append(parsed.message)
        if parsed.too_long:
            self.end("invalid_action", f"The reply is over the limit of {MAX_REPLY_CHARS:,} characters")
            return []
        self.log.append(Said(parsed.text))
        try:
            turn = await self._taker.take(parsed)
        except Exception as fault:
            self.fail(fault)
            return []
        self.log.extend(turn.events)
        self.messages.extend(turn.messages)
        self.status = turn.status or ("turn_limit" if self.turns >= self.max_turns else None)
        return list(turn.messages)

    def end(self, status: Status, detail: str | None = None) -> None:
        """End it for a reason that no reply shows, such as a context overflow at the provider."""
        self.status, self.detail = status, detail

    def fail(self, fault: Exception) -> None:
        """End it as `error`, which is never scored."""
        if not isinstance(fault, InfrastructureError):
            _logger.error("Unexpected fault in %s", self.task.id, exc_info=fault)
        self.end("error", f"{type(fault).__name__}: {fault}")
