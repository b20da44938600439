"""A model call through the local proxy of verifiers v1, which adds the model and its settings and records the trace.

Messages go back as they came, unless a server would refuse them: the trace forks at any message that has changed.
"""

from collections.abc import Mapping
from typing import Any

import openai

from medagentbench.adapters.model_faults import RETRIES, relayed_answer
from medagentbench.agents.provider_faults import Cause, Fault, read_answer
from medagentbench.agents.retries import Retries
from medagentbench.connections import Connections
from medagentbench.core.environment import Message


def _connect() -> openai.AsyncOpenAI:
    # The proxy is on loopback, and holds the provider to the run's own time-out.
    transport = openai.DefaultAioHttpClient(trust_env=False)
    return openai.AsyncOpenAI(api_key="unset", timeout=None, max_retries=0, http_client=transport)


# Verifiers makes a harness for each rollout, and they share one pool of connections.
CONNECTIONS = Connections(_connect, openai.AsyncOpenAI.close)


class Proxy:
    def __init__(self, endpoint: str, secret: str, tools: list[dict[str, Any]] | None = None) -> None:
        self._url = f"{endpoint}/chat/completions"
        self._options: openai.RequestOptions = {"headers": {"Authorization": f"Bearer {secret}"}}
        self._tools = {"tools": tools} if tools else {}
        self._retries = Retries(RETRIES)

    async def ask(self, messages: list[Message]) -> Message | Fault:
        return await self._retries.answer(messages, self._post)

    async def _post(self, history: list[Message]) -> tuple[Message | Fault, Mapping[str, str]]:
        client, body = await CONNECTIONS.current(), {"messages": history, **self._tools}
        try:
            return read_answer(200, await client.post(self._url, body=body, cast_to=bytes, options=self._options)), {}
        except openai.APIStatusError as error:
            text = error.body.get("message") if isinstance(error.body, dict) else None
            return relayed_answer(error.status_code, str(text or error.response.text)), {}
        except openai.OpenAIError as error:
            return Fault(Cause.PASSING, 0, str(error.__cause__ or error)), {}
