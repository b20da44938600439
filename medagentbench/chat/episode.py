"""The chat front of a session: the one loop that every harness, the runner and `replay` drive.

while not episode.done:
    await episode.step(await model(episode.messages))
"""

from collections.abc import Sequence
from typing import Any

from medagentbench.chat.reply import MAX_REPLY_CHARS, Reply, parse_reply
from medagentbench.chat.text_protocol import take_text
from medagentbench.chat.tools_protocol import take_calls
from medagentbench.core.environment import ChatRules, Message
from medagentbench.core.events import Event, Said, Status
from medagentbench.core.session import Session
from medagentbench.options import Options


class Episode:
    """One conversation. `messages` only ever grows, since trainers match tokens by prefix."""

    def __init__(self, session: Session, prompt: Sequence[Message], rules: ChatRules, options: Options) -> None:
        self.session = session
        self.task = session.task
        self.max_turns = rules.max_turns
        self.messages = list(prompt)
        self.turns = 0
        self._rules = rules
        self._in_tools = options.protocol == "tools"
        self._use_think = options.use_think

    @property
    def log(self) -> list[Event]:
        return self.session.log

    @property
    def status(self) -> Status | None:
        return self.session.status

    @property
    def detail(self) -> str | None:
        """Why it ended so, where the status alone doesn't say."""
        return self.session.detail

    @property
    def done(self) -> bool:
        return self.session.done

    @property
    def tools(self) -> list[dict[str, Any]] | None:
        """The functions to offer the model, in OpenAI's form."""
        return [spec.schema for spec in self.session.tools] if self._in_tools else None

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
        self.session.record(Said(parsed.text))
        try:
            sent_back = await (take_calls if self._in_tools else take_text)(parsed, self.session, self._rules)
        except Exception as fault:
            self.fail(fault)
            return []
        self.messages.extend(sent_back)
        if not self.done and self.turns >= self.max_turns:
            self.end("turn_limit")
        return sent_back

    def end(self, status: Status, detail: str | None = None) -> None:
        """End it for a reason that no reply shows, such as a context overflow at the provider."""
        self.session.end(status, detail)

    def fail(self, fault: Exception) -> None:
        """End it as `error`, which is never scored."""
        self.session.fail(fault)
