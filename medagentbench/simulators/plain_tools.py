"""Helpers for simulators that answer in plain text."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from medagentbench.core.simulator import BadArguments, Request, Response, Simulator, ToolResult
from medagentbench.fhir.codec import dumps

T = TypeVar("T")


def as_result(response: Response) -> ToolResult:
    return ToolResult(response.text) if response.status < 300 else ToolResult(f"Error: {response.text}.", True)


def text_argument(arguments: Mapping[str, Any], name: str) -> str:
    if not isinstance(text := arguments[name], str):
        raise BadArguments(f"{name} must be a string")
    return text


async def post(simulator: Simulator, arguments: Mapping[str, Any]) -> ToolResult:
    """Run a tool as the POST of its arguments."""
    return as_result(await simulator.send(Request("POST", "", dumps(dict(arguments)).encode(errors="replace"))))


def body_of(request: Request, kind: type[T]) -> T:
    """Raises `BadArguments` unless the request is a POST of that shape."""
    if request.method != "POST":
        raise BadArguments("Send a POST with the arguments as JSON")
    try:
        return msgspec.json.decode(request.body or b"{}", type=kind, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadArguments(str(error)[:300]) from None
