"""A model call through the local proxy of verifiers v1, which adds the model and its settings and records the trace.

Messages go and come untouched: the trace forks at any message that has changed.
"""

import asyncio
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import openai

from medagentbench.agents.model import message_in
from medagentbench.agents.provider_faults import is_overflow
from medagentbench.core.environment import Message
from medagentbench.errors import ContextLimitError, ProviderError

_RETRIES = 4
# Verifiers makes a harness for each rollout, and they share one pool of connections.
_CLIENTS: WeakKeyDictionary[asyncio.AbstractEventLoop, openai.AsyncOpenAI] = WeakKeyDictionary()


class Proxy(NamedTuple):
    endpoint: str
    secret: str

    async def ask(self, messages: list[Message], tools: list[dict[str, Any]] | None = None) -> Message:
        url = f"{self.endpoint}/chat/completions"
        body = {"messages": messages, **({"tools": tools} if tools else {})}
        options: openai.RequestOptions = {"headers": {"Authorization": f"Bearer {self.secret}"}}
        try:
            answer = await _client().post(url, body=body, cast_to=bytes, options=options)
        except openai.APIStatusError as error:
            overflowed = is_overflow(error.status_code, error.response.text)
            raise (ContextLimitError if overflowed else ProviderError)(error.message) from None
        except openai.OpenAIError as error:
            raise ProviderError(str(error.__cause__ or error)) from None
        if (message := message_in(answer)) is None:
            raise ProviderError("The provider answered with no whole completion")
        return {name: value for name, value in message.items() if name not in ("usage", "finish_reason")}


def _client() -> openai.AsyncOpenAI:
    if (loop := asyncio.get_running_loop()) not in _CLIENTS:
        # The proxy is on loopback, and holds the provider to the run's own time-out.
        transport = openai.DefaultAioHttpClient(trust_env=False)
        _CLIENTS[loop] = openai.AsyncOpenAI(api_key="unset", timeout=None, max_retries=_RETRIES, http_client=transport)
    return _CLIENTS[loop]


async def close_client() -> None:
    if client := _CLIENTS.pop(asyncio.get_running_loop(), None):
        await client.close()
