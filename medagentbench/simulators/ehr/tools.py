"""The EHR as five functions, which become the same actions and the same log as the text protocol's."""

import json
from functools import partial
from typing import Any

from medagentbench.chat.actions import Action, Get, Method, Send, Stop
from medagentbench.chat.reply import Message
from medagentbench.chat.tools_protocol import BadArguments, Tool, ToolResult, ToolSpec
from medagentbench.core.events import Finish
from medagentbench.fhir.codec import dumps, loads
from medagentbench.fhir.resource import reference_to
from medagentbench.simulators.ehr.simulator import EhrSimulator


def _spec(name: str, description: str, argument: str, /, **schema: Any) -> ToolSpec:
    return ToolSpec(name, description, {"type": "object", "properties": {argument: schema}, "required": [argument]})


SEARCH = _spec(
    "search",
    "Search the health record. Returns one page of a FHIR Bundle.",
    "query",
    type="string",
    description="A type with its parameters, such as Observation?patient=123&code=K&_sort=-date, or a next link.",
)
READ = _spec("read", "Fetch one record.", "reference", type="string", description="Type and id, such as Patient/123.")
CREATE = _spec(
    "create", "Add a new record or order.", "resource", type="object", description="A FHIR R4 resource, with no id."
)
UPDATE = _spec(
    "update",
    "Replace a stored record, to stop or change an order.",
    "resource",
    type="object",
    description="The whole resource as it should now stand, with its id.",
)
FINISH = _spec(
    "finish",
    "End the task and give the answer.",
    "answer",
    type="array",
    items={"anyOf": [{"type": "string"}, {"type": "number"}]},
    description="The values asked for, in order. Empty if the task asks for none.",
)
FHIR_TOOLS = (SEARCH, READ, CREATE, UPDATE, FINISH)


def fhir_tools(desk: EhrSimulator) -> list[Tool]:
    return [
        Tool(SEARCH, partial(_get, desk, "query")),
        Tool(READ, partial(_get, desk, "reference")),
        Tool(CREATE, partial(_send, desk, "POST")),
        Tool(UPDATE, partial(_send, desk, "PUT")),
        Tool(FINISH, _finish),
    ]


def call_for(action: Action, base: str, call_id: str) -> Message:
    """The assistant message that takes an action through these tools."""
    match action:
        case Get(url):
            spec, name = (SEARCH, "query") if "?" in url else (READ, "reference")
            value = json.dumps(url.removeprefix(base))
        case Send(method, _, value):
            spec, name = CREATE if method == "POST" else UPDATE, "resource"
        case Stop(value):
            spec, name = FINISH, "answer"
    function = {"name": spec.name, "arguments": f'{{"{name}": {value}}}'}
    return {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": call_id, "type": "function", "function": function}],
    }


async def _get(desk: EhrSimulator, name: str, arguments: dict[str, Any]) -> ToolResult:
    if not isinstance(address := arguments[name], str):
        raise BadArguments(f"{name} must be a string")
    address = address.strip()
    read, text = await desk.read(address if address.lower().startswith(("http:", "https:")) else desk.base + address)
    return ToolResult(text if read.shown else f"Error: {text}", read)


async def _send(desk: EhrSimulator, method: Method, arguments: dict[str, Any]) -> ToolResult:
    resource = arguments["resource"]
    if isinstance(resource, str):  # Models often encode a nested object a second time.
        try:
            resource = loads(resource)
        except ValueError as error:
            raise BadArguments(f"resource is not valid JSON: {error}") from None
    if not isinstance(resource, dict):
        raise BadArguments("resource must be a JSON object")
    path = resource.get("resourceType") if method == "POST" else f"{resource.get('resourceType')}/{resource.get('id')}"
    write, stored = await desk.write(Send(method, f"{desk.base}{path}", dumps(resource)))
    return ToolResult(
        f"Saved {reference_to(stored)}." if stored else f"Error: {write.refusal}. Nothing was written.", write
    )


async def _finish(arguments: dict[str, Any]) -> ToolResult:
    answer = arguments["answer"]
    encoded_twice = isinstance(answer, str) and answer.lstrip().startswith("[")
    return ToolResult("Finished.", Finish(answer if encoded_twice else dumps(answer)))
