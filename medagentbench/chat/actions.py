"""How each protocol spells an action."""

import json
from typing import Any

from medagentbench.core.actions import Action, Call, Get, Method, Send, Stop
from medagentbench.core.environment import Message
from medagentbench.fhir.codec import dumps


def unfenced(text: str) -> str:
    return text.strip().replace("```tool_code", "").replace("```", "").strip()


def parse_action(text: str, methods: tuple[Method, ...]) -> Get | Send | Stop | None:
    """The action that a reply spells, or None. `methods` are the writes on offer."""
    text = unfenced(text)
    if text.startswith("GET"):
        return Get(text.removeprefix("GET").strip())
    for method in methods:
        if text.startswith(method):
            address, _, body = text.removeprefix(method).partition("\n")
            return Send(method, address.strip(), body)
    if text.startswith("FINISH("):
        answer, closed, unclosed = text.removeprefix("FINISH(").rpartition(")")
        return Stop(answer if closed else unclosed)
    return None


def spell_action(action: Action) -> str:
    match action:
        case Get(url):
            return f"GET {url}"
        case Send(method, url, body):
            return f"{method} {url}\n{body}"
        case Stop(answer):
            return f"FINISH({answer})"
        case Call(name):
            raise ValueError(f"The text protocol can't call {name}")


def tool_call(action: Action, base: str) -> dict[str, Any]:
    """The `name` of the tool that takes an action, and its `arguments` as JSON."""
    match action:
        case Get(url):
            tool, name = ("search", "query") if "?" in url else ("read", "reference")
            value = json.dumps(url.removeprefix(base))
        case Send(method, _, value):
            tool, name = "create" if method == "POST" else "update", "resource"
        case Stop(value):
            tool, name = "finish", "answer"
        case Call(tool, arguments):
            return {"name": tool, "arguments": dumps(dict(arguments))}
    return {"name": tool, "arguments": f'{{"{name}": {value}}}'}


def call_for(action: Action, base: str, call_id: str) -> Message:
    """The assistant message that takes an action in the tools protocol."""
    call = {"id": call_id, "type": "function", "function": tool_call(action, base)}
    return {"role": "assistant", "content": "", "tool_calls": [call]}
