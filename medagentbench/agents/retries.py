"""Ask a provider again when its fault may pass, whichever client carries the call."""

import asyncio
import random
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress

from medagentbench.agents.provider_faults import Cause, Fault
from medagentbench.chat.reply import sendable
from medagentbench.core.environment import Message

Ask = Callable[[list[Message]], Awaitable[tuple[Message | Fault, Mapping[str, str]]]]
"""One call: a history in, and out what `read_answer` made of the response, with its headers."""

_LONGEST_ASKED_PAUSE = 120


class Retries:
    """It remembers which of its own fields a provider would not take back."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._refused_fields: set[str] = set()

    async def answer(self, messages: Sequence[Message], ask: Ask) -> Message | Fault:
        """The reply, or the last fault."""
        retries = 0
        while True:
            history = list(map(self._as_sent, messages))
            answer, headers = await ask(history)
            if not isinstance(answer, Fault):
                return answer
            if refused := _fields_refused(answer, history):
                self._refused_fields |= refused
            elif answer.cause in (Cause.PASSING, Cause.CACHE_FULL) and retries < self._most:
                await asyncio.sleep(_pause(retries, headers))
                retries += 1
            else:
                return answer

    def _as_sent(self, message: Message) -> Message:
        if message["role"] != "assistant":
            return message
        return {name: value for name, value in sendable(message).items() if name not in self._refused_fields}


def _fields_refused(fault: Fault, history: list[Message]) -> set[str]:
    if fault.cause is not Cause.FIELD_REFUSED:
        return set()
    added = {name for message in history if message["role"] == "assistant" for name in message}
    return (added - {"role", "content", "tool_calls"}) & set(re.findall(r"\w+", fault.details))


def _pause(retries: int, headers: Mapping[str, str]) -> float:
    """As long as the server asks, or else twice as long each time, up to 8 seconds."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            if 0 < (asked := float(headers.get(name, "")) * unit) <= _LONGEST_ASKED_PAUSE:
                return asked
    return 0.5 * 2.0 ** min(retries, 4) * random.uniform(0.75, 1)
