"""A simulator that speaks JSON, declared as a table of operations.

Each operation is at once an HTTP route and a tool. A tool call becomes the request that a program would have sent,
so both kinds of agent leave the same log.
"""

import re
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode

from pydantic import BaseModel

from medagentbench.core.simulator import Request, Response, Simulator, Tool, ToolResult, ToolSpec
from medagentbench.fhir.codec import dumps, loads
from medagentbench.simulators.fields import Fields, Json, SimulatorError

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Operation:
    name: str  # Of its tool.
    description: str
    method: str
    path: str  # `prior-auths/{id}`
    arguments: type[BaseModel] = Fields  # Those of the path, with those of the query or the body.
    is_tool: bool = True  # If not, it is a route alone.

    def request(self, arguments: Mapping[str, Any]) -> Request:
        """The request that a call of this tool stands for."""
        rest = dict(arguments)
        path = _PLACEHOLDER.sub(lambda name: quote(str(rest.pop(name[1], "")), safe=""), self.path)
        if self.method != "GET":
            return Request(self.method, path, dumps(rest).encode(errors="surrogatepass"))
        query = urlencode({name: value for name, value in rest.items() if value is not None}, errors="replace")
        return Request("GET", f"{path}?{query}" if query else path)


class JsonSimulator(Simulator):
    operations: Sequence[Operation]

    def tools(self) -> Sequence[Tool]:
        return [Tool(_spec(each), partial(self._run_tool, each)) for each in self.operations if each.is_tool]

    async def respond(self, request: Request) -> Response:
        try:
            return await self.answer(*self._route(request))
        except SimulatorError as error:
            return refusal(error)

    @abstractmethod
    async def answer(self, operation: Operation, arguments: Json) -> Response:
        """The arguments are not yet validated. Raises `SimulatorError` to refuse."""

    async def _run_tool(self, operation: Operation, arguments: Json) -> ToolResult:
        response = await self.send(operation.request(arguments))
        if response.status < 400:
            return ToolResult(response.text)
        return ToolResult(f"Error {response.status}: {response.text}", is_error=True)

    def _route(self, request: Request) -> tuple[Operation, Json]:
        body = _body_of(request)
        path, _, query = request.target.partition("?")
        for operation in self.operations:
            match = re.fullmatch(_PLACEHOLDER.sub(r"(?P<\1>[^/]+)", operation.path), path.strip("/"))
            if not match or operation.method != request.method.upper():
                continue
            given = dict(parse_qsl(query)) if operation.method == "GET" else body
            if not isinstance(given, dict):
                raise SimulatorError("validation_error", "The body must be a JSON object")
            return operation, given | {name: unquote(value) for name, value in match.groupdict().items()}
        routes = ", ".join(f"{operation.method} {operation.path}" for operation in self.operations)
        raise SimulatorError("not_found", f"There is no route {request.method} {path[:100]}. The routes are {routes}")


def json_response(status: int, body: Json, details: Json | None = None, resources: Sequence[str] = ()) -> Response:
    return Response(status, dumps(body), resources=resources, details=details)


def refusal(error: SimulatorError, details: Json | None = None) -> Response:
    return json_response(error.status, error.body, details)


def _body_of(request: Request) -> Any:
    try:
        return loads(request.body.decode("utf-8-sig")) if request.body.strip() else None
    except ValueError as error:
        raise SimulatorError("validation_error", f"The body is not valid JSON: {error}") from None


@cache  # A schema takes longer to derive than a session takes to start.
def _spec(operation: Operation) -> ToolSpec:
    return ToolSpec(operation.name, operation.description, operation.arguments.model_json_schema())
