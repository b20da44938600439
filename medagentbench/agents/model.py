"""A model at any OpenAI-compatible endpoint, as an agent.

async with ModelAgent(Endpoint("my-model", "http://localhost:8000/v1")) as agent:
    await play(episode, agent)
"""

import asyncio
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from types import MappingProxyType
from typing import Any, Self
from urllib.parse import urlsplit

import openai

from medagentbench.agents.provider_faults import MORE_CONTEXT, Cause, Fault, read_answer, remedy_for
from medagentbench.agents.retries import Retries
from medagentbench.chat.episode import Episode
from medagentbench.core.environment import Message
from medagentbench.errors import ContextLimitError, FilteredError, ProviderError, UsageError
from medagentbench.printable import printable

PAPER_SAMPLING: Mapping[str, Any] = MappingProxyType({"temperature": 0, "max_tokens": 2048})

OPENAI = "https://api.openai.com/v1"
DEFAULT_KEY_VAR = "OPENAI_API_KEY"

_CONNECT_SECONDS = 30
_CALLS_TO_REACH_IT = 50
_NOT_SAMPLING = ("model", "messages", "tools", "stream", "n", "api_key")
_QUOTED_CHARS = 400
_TIMED_OUT, _UNREACHED = 0, -1  # In place of a status, for a call that got none.
_OUTGREW = "The conversation outgrew the model's context: "


@dataclass(frozen=True)
class Endpoint:
    """Where a model is and how to ask it. The key is named, never held, so this is safe to save and to show."""

    model: str
    base_url: str | None = None  # Else OPENAI_BASE_URL, else OpenAI's own.
    api_key_var: str | None = None  # Else `default_key_var`, which a server of one's own may do without.
    sampling: Mapping[str, Any] = field(default_factory=lambda: PAPER_SAMPLING)
    timeout: float = 600
    max_retries: int = 4
    default_key_var: str | None = DEFAULT_KEY_VAR  # None for an endpoint that must get only a key that is named.

    def __post_init__(self) -> None:
        if not self.model.strip():
            raise UsageError("The model's name is empty. Give the name that the endpoint knows it by.")
        if reserved := [name for name in _NOT_SAMPLING if name in self.sampling]:
            raise UsageError(f"{reserved[0]} is not a sampling setting. Leave it out.")
        if not 0 < self.timeout < math.inf:
            raise UsageError(f"The timeout is {self.timeout:g}. Give a number of seconds above 0.")
        if self.max_retries < 0:
            raise UsageError(f"The number of retries is {self.max_retries}. Give 0 or more.")


class ModelAgent:
    """Raises `UsageError` if no call can succeed, `ContextLimitError` on an overflow, and else `ProviderError`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._client = _client_for(endpoint)
        self.base_url = str(self._client.base_url).rstrip("/")
        self._has_answered = False
        self._unreached = 0
        self._retries = Retries(endpoint.max_retries)

    async def __call__(self, episode: Episode) -> Message:
        try:
            return await self.complete(episode.messages, episode.tools)
        except ContextLimitError as overflow:
            if episode.turns:
                raise
            said = str(overflow).removeprefix(_OUTGREW)
            raise UsageError(f"The first prompt of {episode.task.id} does not fit: {said}. {MORE_CONTEXT}") from None

    async def complete(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] | None = None) -> Message:
        """The assistant's message, with the call's `usage` and `finish_reason` added to it."""
        answer = await self._retries.answer(messages, partial(self._ask, tools=tools))
        if isinstance(answer, Fault):
            raise self._explain(answer)
        self._has_answered = True
        return answer | ({"cut_by_server": True} if self._is_cut_short(answer) else {})

    async def close(self) -> None:
        await self._client.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _ask(
        self, history: list[Message], tools: Sequence[Mapping[str, Any]] | None
    ) -> tuple[Message | Fault, Mapping[str, str]]:
        body = {"model": self.endpoint.model, "messages": history, **self.endpoint.sampling}
        if tools:
            body["tools"] = tools
        try:
            # The client's own timeout starts again with each byte that arrives.
            async with asyncio.timeout(self.endpoint.timeout):
                # `chat.completions.create` would walk the whole history by its type hints, at many times this cost.
                answer = await self._client.post(f"{self.base_url}/chat/completions", body=body, cast_to=bytes)
        except openai.APIStatusError as error:
            return read_answer(error.status_code, self._without_key(error.response.text)), error.response.headers
        except (TimeoutError, openai.APITimeoutError):
            return Fault(Cause.PASSING, _TIMED_OUT, ""), {}
        except openai.OpenAIError as error:
            return Fault(Cause.PASSING, _UNREACHED, re.sub(r" ssl:<.*?>", "", str(error.__cause__ or error))), {}
        return read_answer(200, answer), {}

    def _is_cut_short(self, reply: Message) -> bool:
        """Whether it ended at a limit, before it had the tokens that it was allowed."""
        sampling, usage = self.endpoint.sampling, reply["usage"]
        if reply["finish_reason"] != "length":
            return False
        if (allowed := sampling.get("max_completion_tokens") or sampling.get("max_tokens")) is None:
            return True
        try:
            return bool(0 < usage["total_tokens"] - usage["prompt_tokens"] < 0.95 * allowed)
        except (LookupError, TypeError):
            return False

    def _explain(self, fault: Fault) -> Exception:
        quoted = printable(" ".join(self._without_key(fault.message).split())[:_QUOTED_CHARS]).rstrip(".")
        if fault.status == _TIMED_OUT:
            return ProviderError(f"{self.base_url} did not answer in time")
        if fault.status == _UNREACHED:
            return self._explain_unreached(f"Cannot reach {self.base_url}: {quoted}")
        if fault.cause is Cause.OVERFLOW:
            return ContextLimitError(f"{_OUTGREW}{quoted}")
        if fault.cause is Cause.FILTERED:
            return FilteredError(f"The content filter of {self.base_url} stopped the call: {quoted}")
        what = "with no completion" if fault.status == 200 else fault.status
        said = f"{self.base_url} answered {what}: {quoted or 'an empty body'}"
        key_var = self.endpoint.api_key_var or self.endpoint.default_key_var
        if remedy := remedy_for(fault, self._has_answered, self.endpoint.model, key_var, self.endpoint.sampling):
            return UsageError(f"{said}. {remedy}")
        if fault.cause is Cause.CACHE_FULL:
            return ProviderError(f"{said}. Its memory is shared by the calls under way: lower --concurrency (-c)")
        return ProviderError(said)

    def _explain_unreached(self, said: str) -> Exception:
        self._unreached += 1
        if self._has_answered or self._unreached < _CALLS_TO_REACH_IT:
            return ProviderError(said)
        return UsageError(f"{said}. No call has worked. Check the base URL, and that the model's server is running.")

    def _without_key(self, text: str) -> str:
        # Replacing a stand-in such as "x" would only garble the text.
        return text.replace(key, "[key]") if len(key := self._client.api_key) > 3 else text


def _client_for(endpoint: Endpoint) -> openai.AsyncOpenAI:
    address = endpoint.base_url or os.environ.get("OPENAI_BASE_URL")
    return openai.AsyncOpenAI(
        base_url=_checked_address(address or OPENAI),
        api_key=_key_of(endpoint, needed=not address) or "-",
        timeout=openai.Timeout(endpoint.timeout, connect=min(endpoint.timeout, _CONNECT_SECONDS)),
        max_retries=0,
        http_client=openai.DefaultAioHttpClient(),
    )


def _checked_address(base_url: str) -> str:
    try:
        parts = urlsplit(base_url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise UsageError("The model's base URL must be an address such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query:
        raise UsageError("Results record the model's base URL, so it must hold no password or query. Use a key.")
    return parts.geturl()


def _key_of(endpoint: Endpoint, needed: bool) -> str:
    if not (variable := endpoint.api_key_var or endpoint.default_key_var):
        return ""
    key = os.environ.get(variable, "").strip()
    if not key and (endpoint.api_key_var or needed):
        # A key that was typed in place of its variable's name must not be shown.
        named = variable.isidentifier() and variable.isupper()
        subject = f"The environment variable {variable}" if named else "The key's variable"
        raise UsageError(f"{subject} is not set. Put the model's key in a variable, and give that variable's name.")
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{variable} holds characters that no key has. Set it again.")
    return key
