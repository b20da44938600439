"""What a model's replies cost, and the signs in them that its server is set up wrongly."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from medagentbench.agents.agent import Agent
from medagentbench.chat.episode import Episode
from medagentbench.chat.reply import Reply
from medagentbench.errors import FilteredError
from medagentbench.runs.records import Notice, Tokens

_MOST_CHARS_A_TOKEN = 8  # Tokenizers get 2 to 5 on prose and on FHIR's JSON.
_CALL_AS_TEXT = re.compile(r'<\|?tool_calls?\b|\[TOOL_CALLS\]|<function[=>]|<\|python_tag\|>|^\W*(json\W*)?"name"\s*:')


class Usage:
    """Adds up the `usage` and `finish_reason` on the replies of one episode."""

    def __init__(self) -> None:
        self._tokens: Tokens | None = None
        self._cost: float | None = None
        self._cut_off = 0
        self._notices: Counter[Notice] = Counter()
        self._last_prompt_tokens = 0
        self._has_called = False

    @property
    def measures(self) -> dict[str, Any]:
        """As fields of a `SavedEpisode`."""
        return {"tokens": self._tokens, "cost": self._cost, "cut_off": self._cut_off, "notices": dict(+self._notices)}

    def note(self, episode: Episode, reply: Reply) -> None:
        """Call it before the episode takes the reply."""
        if isinstance(reply, Mapping) and "finish_reason" in reply:
            self._cut_off += reply["finish_reason"] == "length"
            self._notices["server_limit"] += bool(reply.get("cut_by_server"))
            if episode.tools:
                self._note_calls(reply)
        if isinstance(reply, Mapping) and isinstance(usage := reply.get("usage"), Mapping):
            self._add(usage)
            self._note_prompt(episode, _count(usage, "prompt_tokens") or 0)

    def _add(self, usage: Mapping[str, Any]) -> None:
        prompt, completion = _count(usage, "prompt_tokens") or 0, _count(usage, "completion_tokens") or 0
        # Gemini and xAI count reasoning in the total alone.
        unlisted = max(0, (_count(usage, "total_tokens") or 0) - prompt - completion) if prompt else 0
        cached = _count(usage, "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cached_tokens")
        reasoning = _count(usage, "completion_tokens_details.reasoning_tokens", "reasoning_tokens")
        tokens = self._tokens = self._tokens or Tokens()
        tokens.input += prompt
        tokens.output += completion + unlisted
        if cached is not None:
            tokens.cached = (tokens.cached or 0) + cached
        if reasoning is not None or unlisted:
            tokens.reasoning = (tokens.reasoning or 0) + (reasoning or unlisted)
        if isinstance(cost := usage.get("cost", usage.get("estimated_cost")), int | float) and 0 <= cost < 1e6:
            self._cost = (self._cost or 0) + cost

    def _note_prompt(self, episode: Episode, tokens: int) -> None:
        if not tokens:
            return
        sent = sum(len(each["content"]) for each in episode.messages if each["role"] != "assistant")
        # Chat templates drop earlier reasoning at a user's message, which can rightly shorten a history of calls.
        may_shrink = self._has_called and episode.messages[-1]["role"] == "user"
        stalled = tokens <= self._last_prompt_tokens and not may_shrink
        self._notices["prompt_cut"] += stalled or sent > tokens * _MOST_CHARS_A_TOKEN
        self._last_prompt_tokens = tokens

    def _note_calls(self, reply: Mapping[str, Any]) -> None:
        if reply.get("tool_calls") or reply.get("malformed_call"):
            self._has_called = True
        elif isinstance(text := reply.get("content"), str) and _CALL_AS_TEXT.search(text):
            self._notices["call_as_text"] += 1
        self._notices["no_calls"] = int(not self._has_called)


class Meter(Usage):
    """An agent that notes another's replies."""

    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self._agent = agent

    async def __call__(self, episode: Episode) -> Reply:
        try:
            reply = await self._agent(episode)
        except FilteredError:
            self._notices["filtered"] += 1
            raise
        self.note(episode, reply)
        return reply


def _count(usage: Mapping[str, Any], *paths: str) -> int | None:
    """The first of these counts that is given."""
    for path in paths:
        value: object = usage
        for name in path.split("."):
            value = value.get(name) if isinstance(value, Mapping) else None
        if isinstance(value, int) and value >= 0:
            return value
    return None
