"""Take what a model sent, in any of the shapes that providers use, as text and tool calls."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from medagentbench.core.environment import Message

Reply = str | Mapping[str, Any] | None
"""A model's text, or its whole assistant message."""

MAX_REPLY_CHARS = 1_000_000


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    extra_content: object = None  # A provider's signature on the call, which it wants back.

    @property
    def as_sent(self) -> dict[str, Any]:
        call = {"id": self.id, "type": "function", "function": {"name": self.name, "arguments": self.arguments}}
        return call | ({"extra_content": self.extra_content} if self.extra_content else {})


class ParsedReply(NamedTuple):
    message: Message
    text: str
    calls: list[ToolCall]

    @property
    def too_long(self) -> bool:
        return len(self.message["content"]) + sum(len(call.arguments) for call in self.calls) > MAX_REPLY_CHARS


def parse_reply(reply: Reply, use_think: bool) -> ParsedReply:
    """The message to keep in the history, and the text and calls to act on."""
    sent = reply if isinstance(reply, Mapping) else {"content": reply}
    content = encodable(_text_of(sent.get("content")))
    calls = [_tool_call(call, number) for number, call in enumerate(sent.get("tool_calls") or ())]
    message: Message = {"role": "assistant", "content": content}
    if isinstance(reasoning := sent.get("reasoning_content"), str) and reasoning:
        message["reasoning_content"] = encodable(reasoning)
    if calls:
        message["tool_calls"] = [call.as_sent for call in calls]
    return ParsedReply(message, _drop_reasoning(content) if use_think else content, calls)


def encodable(text: str) -> str:
    """Replace half a surrogate pair, which a cut-off reply can end in and no file or request can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _text_of(content: object) -> str:
    if isinstance(content, list):
        return "".join(_text_of(part) for part in content)
    if isinstance(content, Mapping):
        return _text_of(content.get("text")) if content.get("type", "text") in ("text", "output_text") else ""
    return content if isinstance(content, str) else ""


def _tool_call(call: object, number: int) -> ToolCall:
    call = call if isinstance(call, Mapping) else {}
    function = call["function"] if isinstance(call.get("function"), Mapping) else call
    arguments = function.get("arguments") or "{}"
    return ToolCall(
        encodable(str(call.get("id") or f"call_{number}")),
        encodable(str(function.get("name") or "")),
        encodable(arguments if isinstance(arguments, str) else json.dumps(arguments)),
        call.get("extra_content"),
    )


def _drop_reasoning(text: str) -> str:
    *closed, rest = text.split("</think>")
    if not closed:
        return text
    kept: list[str] = []
    for part in closed:
        before, opened, _ = part.partition("<think>")
        if opened:
            kept.append(before.lstrip())
        else:
            kept.clear()
    return "".join(kept) + rest.lstrip()
