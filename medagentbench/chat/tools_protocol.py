"""Native function calls, over any list of tools. A bad call is answered with an error that the model can act on."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from medagentbench.chat.episode import Turn
from medagentbench.chat.reply import Message, ParsedReply, ToolCall
from medagentbench.core.events import Event, Finish
from medagentbench.fhir.codec import loads

MAX_CALLS_PER_REPLY = 16


class ToolResult(NamedTuple):
    """What the model is told, and what is logged. A `Finish` event ends the episode."""

    text: str
    event: Event | None = None


class BadArguments(Exception):
    """Raised by a tool to tell the model what was wrong with its call."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]  # A JSON Schema of type object.

    @property
    def schema(self) -> dict[str, Any]:
        return {"type": "function", "function": dict(vars(self))}


class Tool(NamedTuple):
    spec: ToolSpec
    run: Callable[[dict[str, Any]], Awaitable[ToolResult]]


class ToolsProtocol:
    """A reply with no call is an invalid action, or with `prose_finishes`, the answer."""

    def __init__(self, tools: Sequence[Tool], prose_finishes: bool = False) -> None:
        self._tools = {tool.spec.name: tool for tool in tools}
        self._prose_finishes = prose_finishes
        self.schemas = [tool.spec.schema for tool in tools]

    async def take(self, reply: ParsedReply) -> Turn:
        if not reply.calls:
            if self._prose_finishes and reply.text.strip():
                return Turn(events=[Finish(reply.text.strip())], status="completed")
            return Turn(status="invalid_action")
        messages: list[Message] = []
        events: list[Event] = []
        finished = False
        for number, call in enumerate(reply.calls):
            if finished:
                result = ToolResult("Error: not run, as the task was already finished.")
            elif number >= MAX_CALLS_PER_REPLY:
                result = ToolResult(f"Error: not run. One reply may make at most {MAX_CALLS_PER_REPLY} calls.")
            else:
                result = await self._run(call)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result.text})
            if result.event:
                events.append(result.event)
                finished = isinstance(result.event, Finish)
        return Turn(messages, events, "completed" if finished else None)

    async def _run(self, call: ToolCall) -> ToolResult:
        if not (tool := self._tools.get(call.name)):
            return ToolResult(f"Error: there is no tool {call.name[:100]!r}. The tools are {', '.join(self._tools)}.")
        try:
            return await tool.run(_arguments_of(call, tool.spec))
        except BadArguments as error:
            return ToolResult(f"Error: {error}.")


def _arguments_of(call: ToolCall, spec: ToolSpec) -> dict[str, Any]:
    try:
        arguments = loads(call.arguments)
    except ValueError as error:
        raise BadArguments(f"the arguments are not valid JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise BadArguments("the arguments must be a JSON object")
    if missing := [name for name in spec.parameters.get("required", ()) if name not in arguments]:
        raise BadArguments(f"{spec.name} needs the argument {', '.join(missing)}")
    return arguments
