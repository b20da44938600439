"""Take what a model sent, in any of the shapes that providers use, as text and tool calls."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from medagentbench.core.environment import Message
from medagentbench.fhir.codec import loads

Reply = str | Mapping[str, Any] | None
"""A model's text, or its whole assistant message."""

MAX_REPLY_CHARS = 1_000_000
CALL_FIELDS = ("usage", "finish_reason", "cut_by_server")
"""What `ModelAgent` adds to a message about the call. It is no part of the history."""

_SDK_DEFAULTS = ("refusal", "annotations", "audio", "function_call")
_THINKING_TAGS = (  # Opening, closing, and the tags that the model then puts around its answer.
    ("<think>", "</think>", ()),  # DeepSeek, Qwen, GLM, Phi, Nemotron, OLMo, MiniMax
    ("<unused94>", "<unused95>", ()),  # MedGemma
    ("<|channel>", "<channel|>", ()),  # Gemma 4
    ("[THINK]", "[/THINK]", ()),  # Magistral
    ("◁think▷", "◁/think▷", ()),  # Kimi
    ("<seed:think>", "</seed:think>", ()),  # Seed-OSS
    ("<thought>", "</thought>", ()),  # Gemini, EXAONE Deep
    ("<thinking>", "</thinking>", ()),
    ("<|START_THINKING|>", "<|END_THINKING|>", ("<|START_RESPONSE|>", "<|END_RESPONSE|>")),  # Command A
    ("<|begin_of_thought|>", "<|end_of_thought|>", ("<|begin_of_solution|>", "<|end_of_solution|>")),  # OpenThinker
    ("<|channel|>analysis", "<|channel|>final<|message|>", ("<|return|>", "<|end|>")),  # gpt-oss
    ("analysis", "assistantfinal", ()),  # gpt-oss, with its special tokens left out
)


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str


class ParsedReply(NamedTuple):
    message: Message
    text: str
    calls: list[ToolCall]

    @property
    def too_long(self) -> bool:
        arguments = sum(len(call.arguments) for call in self.calls)
        return len(_text_of(self.message["content"])) + arguments > MAX_REPLY_CHARS

    @property
    def reasoning(self) -> str:
        """What came beside the text, under whichever name the provider has for it."""
        content = self.message["content"]
        parts = (
            [part.get("thinking") for part in content if isinstance(part, dict)] if isinstance(content, list) else []
        )
        named = (value for name, value in self.message.items() if re.search("reason|think|thought", name))
        return next(filter(None, map(_reasoning_in, (*named, parts))), "")


def parse_reply(reply: Reply, use_think: bool) -> ParsedReply:
    """The message to keep in the history, with every field that it came with, and the text and calls to act on."""
    sent = reply if isinstance(reply, Mapping) else {"content": reply}
    # An SDK's `model_dump` adds nulls that the provider did not send, and that some refuse.
    added = () if "finish_reason" in sent else [name for name in _SDK_DEFAULTS if not sent.get(name)]
    kept = {name: value for name, value in sent.items() if name not in (*CALL_FIELDS, *added, "role", "tool_calls")}
    message: Message = {"role": "assistant", "content": None, **_encodable(kept)}
    calls = [_whole_call(_encodable(call), number) for number, call in enumerate(sent.get("tool_calls") or ())]
    text = _text_of(message["content"])
    if not isinstance(message["content"], list) and not (calls and message["content"] is None):
        message["content"] = text
    if calls:
        message["tool_calls"] = calls
    taken = [ToolCall(call["id"], call["function"]["name"], call["function"]["arguments"]) for call in calls]
    return ParsedReply(message, _drop_reasoning(text) if use_think else text, taken)


def sendable(message: Message) -> Message:
    """A message of the history as a server will take it: as it came, unless the model's own slip would be refused."""
    if message["role"] != "assistant":
        return message
    if message.get("tool_calls"):
        return message | {"tool_calls": list(map(_sendable_call, message["tool_calls"]))}
    if _text_of(message.get("content")).strip():
        return message
    stand_in = "(a malformed tool call)" if "malformed_call" in message else "(no reply)"
    return {name: value for name, value in message.items() if name != "malformed_call"} | {"content": stand_in}


def encodable(text: str) -> str:
    """Replace half a surrogate pair, which a cut-off reply can end in and no file or request can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _encodable(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_encodable(name): _encodable(item) for name, item in value.items()}
    if isinstance(value, list):
        return list(map(_encodable, value))
    return encodable(value) if isinstance(value, str) else value


def _text_of(content: object) -> str:
    if isinstance(content, list):
        return "".join(_text_of(part) for part in content)
    if isinstance(content, Mapping):
        return _text_of(content.get("text")) if content.get("type", "text") in ("text", "output_text") else ""
    return content if isinstance(content, str) else ""


def _reasoning_in(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(filter(None, map(_reasoning_in, value)))
    if isinstance(value, Mapping):
        return _reasoning_in([value.get(name) for name in ("text", "summary", "thinking")])
    return value if isinstance(value, str) else ""


def _whole_call(call: object, number: int) -> dict[str, Any]:
    """In OpenAI's form, with whatever else it held, such as a signature."""
    fields = dict(call) if isinstance(call, Mapping) else {}
    function = fields.get("function")
    if not isinstance(function, Mapping):
        function = {name: fields.pop(name, None) for name in ("name", "arguments")}
    arguments = function.get("arguments") or "{}"
    return fields | {
        "id": str(fields.get("id") or f"call_{number}"),
        "type": "function",
        "function": {
            **function,
            "name": str(function.get("name") or ""),
            "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
        },
    }


def _sendable_call(call: dict[str, Any]) -> dict[str, Any]:
    """Servers parse the calls in a history, and refuse the whole of it for one that is malformed."""
    if not isinstance(function := call.get("function"), Mapping):
        return call
    name, arguments = function.get("name") or "", function.get("arguments") or ""
    try:
        is_object = not isinstance(arguments, str) or isinstance(loads(arguments), dict)
    except ValueError:
        is_object = False
    valid = {
        "name": re.sub(r"[^\w-]", "_", name[:64], flags=re.ASCII) or "unnamed",
        "arguments": arguments if is_object else json.dumps({"malformed_arguments": arguments}),
    }
    return call | {"function": {**function, **valid}}


def _drop_reasoning(text: str) -> str:
    """A model has one pair of tags. Its chat template may have sent the opening one for it."""
    used = [tags for tags in _THINKING_TAGS if tags[1] in text]
    if not used:
        return text
    opening, closing, wrappers = next((tags for tags in used if text.lstrip().startswith(tags[0])), used[0])
    *closed, rest = text.split(closing)
    kept: list[str] = []
    for part in closed:
        before, opened, _ = part.partition(opening)
        if opened:
            kept.append(before.lstrip())
        else:
            kept.clear()
    for wrapper in wrappers:
        rest = rest.replace(wrapper, "")
    return "".join(kept) + rest.lstrip()
