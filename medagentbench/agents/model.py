"""A model at any OpenAI-compatible endpoint, as an agent.

async with ModelAgent(Endpoint("my-model", "http://localhost:8000/v1")) as agent:
    await play(episode, agent)
"""

import json
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Self
from urllib.parse import urlsplit

import openai

from medagentbench.agents.provider_faults import Fault, diagnose
from medagentbench.chat.episode import Episode
from medagentbench.core.environment import Message
from medagentbench.errors import ProviderError, UsageError

PAPER_SAMPLING: Mapping[str, Any] = MappingProxyType({"temperature": 0, "max_tokens": 2048})

OPENAI = "https://api.openai.com/v1"
DEFAULT_KEY_VAR = "OPENAI_API_KEY"

_CONNECT_SECONDS = 30
_CALLS_TO_REACH_IT = 50
_NOT_SAMPLING = ("model", "messages", "tools", "stream", "n", "api_key")
_BROKEN_OFF = ("error", "abort", "insufficient_system_resource")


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

    async def __call__(self, episode: Episode) -> Message:
        return await self.complete(episode.messages, episode.tools)

    async def complete(self, messages: Sequence[Message], tools: Sequence[Mapping[str, Any]] | None = None) -> Message:
        """The assistant's message, with the call's `usage` and `finish_reason` added to it."""
        body = {"model": self.endpoint.model, "messages": list(map(_as_sent, messages)), **self.endpoint.sampling}
        if tools:
            body["tools"] = tools
        try:
            # `chat.completions.create` would walk the whole history by its type hints, at many times this cost.
            answer = await self._client.post(f"{self.base_url}/chat/completions", body=body, cast_to=bytes)
        except openai.APIStatusError as error:
            raise self._explain(error.status_code, error.response.text) from None
        except openai.APITimeoutError:
            raise ProviderError(f"{self.base_url} did not answer in time") from None
        except openai.OpenAIError as error:
            raise self._explain_unreached(str(error.__cause__ or error)) from None
        if (message := message_in(answer)) is None:
            raise self._explain(200, answer.decode(errors="replace"))
        self._has_answered = True
        return message

    async def close(self) -> None:
        await self._client.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _explain(self, status: int, body: str) -> Exception:
        fault = Fault(
            status=status,
            body=body,
            address=self.base_url,
            model=self.endpoint.model,
            key_var=self.endpoint.api_key_var or self.endpoint.default_key_var,
            settings=tuple(self.endpoint.sampling),
            after_success=self._has_answered,
        )
        return diagnose(fault, self._without_key)

    def _explain_unreached(self, cause: str) -> Exception:
        said = f"Cannot reach {self.base_url}: {self._without_key(re.sub(r' ssl:<.*?>', '', cause))}"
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
        max_retries=endpoint.max_retries,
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


def _as_sent(message: Message) -> Message:
    """Providers that return reasoning want it back with a tool call, and some refuse it anywhere else."""
    if "reasoning_content" not in message or message.get("tool_calls"):
        return message
    return {name: value for name, value in message.items() if name != "reasoning_content"}


def message_in(answer: bytes) -> Message | None:
    """None for anything but a whole completion: a gateway's failure must not pass for an empty reply."""
    try:
        completion = json.loads(answer)
        choice = completion["choices"][0]
        message = choice["message"]
    except (ValueError, RecursionError, LookupError, TypeError):
        return None
    if completion.get("error") or choice.get("error") or choice.get("finish_reason") in _BROKEN_OFF:
        return None
    if not message or not isinstance(message, dict) or not isinstance(message.get("tool_calls") or [], list):
        return None
    return message | {"usage": completion.get("usage"), "finish_reason": choice.get("finish_reason")}
