"""Verifiers v0's client for chat completions, with what it would lose: a provider's own fields and finish reasons."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from openai import APIStatusError
from pydantic import ValidationError
from verifiers.clients.openai_chat_completions_client import OpenAIChatCompletionsClient
from verifiers.errors import Error, ModelError

from medagentbench.adapters.model_faults import RETRIES, answer_in, refused_answer
from medagentbench.agents.provider_faults import Cause, Fault, read_answer
from medagentbench.agents.retries import Retries
from medagentbench.chat.episode import Episode
from medagentbench.core.environment import Message
from medagentbench.runs.usage import Usage


class Rollout:
    """An episode and its client. `answer` is the provider's last, or None under another client, such as a trainer's."""

    def __init__(self, client: Any, episode: Episode) -> None:
        self.client = client
        self.answer: Message | Fault | None = None
        self.usage = Usage()
        self.episode = episode
        self._retries = Retries(RETRIES)
        if type(client) is OpenAIChatCompletionsClient:
            self._send = client.get_native_response
            self.client = copy(client)
            self.client.get_native_response = self._native_response

    async def _native_response(self, prompt: list[Message], *arguments: Any, **named: Any) -> Any:
        response = None

        async def ask(history: list[Message]) -> tuple[Message | Fault, Mapping[str, str]]:
            nonlocal response
            try:
                response = await self._send(history, *arguments, **named)
            except (APIStatusError, Error) as error:
                response, answer = None, answer_in(error)
                if isinstance(answer, Fault) and answer.status in (401, 403) and answer.cause is not Cause.FILTERED:
                    raise  # Verifiers stops the run at a key that is refused.
                if isinstance(answer, Fault) and answer.status >= 429:  # The SDK has retried it.
                    self.answer = answer
                    raise ModelError from error
                return answer, {}
            except ValidationError as error:
                response = None
                return refused_answer(str(error)), {}
            return read_answer(200, response.to_json(indent=None, warnings=False)), {}

        self.answer = await self._retries.answer(self._as_they_came(prompt), ask)
        if isinstance(self.answer, Fault) or response is None or "malformed_call" in self.answer:
            raise ModelError
        self.usage.note(self.episode, self.answer)
        return response

    def _as_they_came(self, prompt: list[Message]) -> list[Message]:
        """The harness's opening messages, then the episode's own from its first reply on."""
        roles = [message["role"] for message in self.episode.messages]
        played = self.episode.messages[roles.index("assistant") :] if "assistant" in roles else []
        return [*prompt[: len(prompt) - len(played)], *played]
