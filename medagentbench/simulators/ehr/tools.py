"""The EHR as four functions, which become the same actions and the same log as the text protocol's."""

from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from medagentbench.core.actions import Method, Send
from medagentbench.core.simulator import BadArguments, Tool, ToolResult, ToolSpec
from medagentbench.fhir.codec import dumps, loads
from medagentbench.fhir.resource import Resource, reference_to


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
_COMPACT_SEARCH = replace(
    SEARCH, description="Search the health record. Returns one page as a table, with a record in each row."
)
_COMPACT_UPDATE = _spec(
    "update",
    "Stop or change a stored order or record. Each field given replaces that whole field, and the rest stay.",
    "resource",
    type="object",
    description='Its resourceType, its id and the fields to change, such as "status". null removes a field.',
)


class _Ehr(Protocol):
    base: str
    compact: bool

    async def read(self, url: str) -> ToolResult: ...

    async def write(self, send: Send) -> tuple[str | None, Resource | None]: ...


def ehr_tools(ehr: _Ehr) -> list[Tool]:
    return [
        Tool(_COMPACT_SEARCH if ehr.compact else SEARCH, partial(_get, ehr, "query")),
        Tool(READ, partial(_get, ehr, "reference")),
        Tool(CREATE, partial(_send, ehr, "POST")),
        Tool(_COMPACT_UPDATE if ehr.compact else UPDATE, partial(_send, ehr, "PUT")),
    ]


async def _get(ehr: _Ehr, name: str, arguments: dict[str, Any]) -> ToolResult:
    if not isinstance(address := arguments[name], str):
        raise BadArguments(f"{name} must be a string")
    address = address.strip()
    text, is_error = await ehr.read(address if address.lower().startswith(("http:", "https:")) else ehr.base + address)
    return ToolResult(f"Error: {text}" if is_error else text, is_error)


async def _send(ehr: _Ehr, method: Method, arguments: dict[str, Any]) -> ToolResult:
    resource = arguments["resource"]
    if isinstance(resource, str):  # Models often encode a nested object a second time.
        try:
            resource = loads(resource)
        except ValueError as error:
            raise BadArguments(f"resource is not valid JSON: {error}") from None
    if not isinstance(resource, dict):
        raise BadArguments("resource must be a JSON object")
    if method == "PUT" and ehr.compact and not resource.keys() >= {"resourceType", "id"}:
        raise BadArguments("resource must have the resourceType and the id of the record to change")
    path = resource.get("resourceType") if method == "POST" else f"{resource.get('resourceType')}/{resource.get('id')}"
    refusal, stored = await ehr.write(Send(method, f"{ehr.base}{path}", dumps(resource)))
    if stored is None:
        return ToolResult(f"Error: {refusal}. Nothing was written.", is_error=True)
    return ToolResult(f"Saved {reference_to(stored)}.")
