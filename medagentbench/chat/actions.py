"""What an agent can do, and how the text protocol spells it."""

from dataclasses import dataclass
from typing import Literal

Method = Literal["POST", "PUT"]


@dataclass(frozen=True)
class Get:
    url: str


@dataclass(frozen=True)
class Send:
    method: Method
    url: str
    body: str


@dataclass(frozen=True)
class Stop:
    answer: str


Action = Get | Send | Stop


def unfenced(text: str) -> str:
    return text.strip().replace("```tool_code", "").replace("```", "").strip()


def parse_action(text: str, methods: tuple[Method, ...]) -> Action | None:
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
