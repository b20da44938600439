"""One live simulator. HTTP requests and a model's tool calls both go through `send`, so they leave the same evidence.

A new kind is a subclass, and a line in `kinds.py`.
"""

import builtins
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from medagentbench.core.simulator import Tool, ToolResult, ToolSpec
from medagentbench.fhir.codec import dumps, loads, loads_rendered
from medagentbench.simulators.exchange import Fields, Json, Operation, Reply, Request, Simulator, SimulatorError
from medagentbench.simulators.fields import new_id
from medagentbench.tasks.files.evidence import AGENT

if TYPE_CHECKING:
    from medagentbench.tasks.files.playground import Playground


class Call(NamedTuple):
    method: str
    target: str  # What follows the sandbox's URL, query included.
    body: bytes = b""
    headers: Mapping[str, str] = {}
    base: str | None = None  # The address that the caller used, for links.
    actor: str = AGENT


class Answer(NamedTuple):
    status: int
    text: str  # JSON, or nothing.
    headers: Mapping[str, str] = {}
    resources: Sequence[str] = ()  # This and `details` are for the evidence alone.
    details: Json | None = None


class Sandbox(ABC):
    type: ClassVar[str]
    route: ClassVar[str]  # The last part of its URL.
    config_model: ClassVar[builtins.type[Fields]]
    media_type: ClassVar[str] = "application/json"

    def __init__(self, playground: "Playground", config: Any) -> None:
        """Must be quick and need no event loop. Sandboxes that come earlier in `KINDS` are already there."""
        self.id = new_id("sbx")
        self.playground = playground

    @property
    def url(self) -> str:
        """Where it answers, once its site is listening."""
        return f"{self.playground.site.address}/sandboxes/{self.id}/{self.route}/"

    async def send(self, call: Call) -> Answer:
        try:
            answer = await self.answer(call)
            self._record(call, answer)
        except Exception as fault:
            self.playground.fault = f"The {self.type} sandbox failed: {type(fault).__name__}: {fault}"
            raise
        return answer

    def _record(self, call: Call, answer: Answer) -> None:
        self.playground.record(
            self,
            actor=call.actor,
            method=call.method,
            path=f"/{call.target}",
            status=answer.status,
            request=_readable(call.body),
            response=loads_rendered(answer.text) if answer.text else None,
            resources=list(answer.resources),
            details=answer.details,
        )

    @abstractmethod
    async def answer(self, call: Call) -> Answer:
        """A refusal is an answer too. Only a fault of ours raises."""

    @abstractmethod
    def tools(self) -> list[Tool]: ...

    async def finish(self) -> None:  # noqa: B027
        """Called once the agent is done, before its work is graded."""

    def tool(self, spec: ToolSpec, call_for: Callable[[Json], Call]) -> Tool:
        return Tool(spec, partial(self._run_tool, call_for))

    async def _run_tool(self, call_for: Callable[[Json], Call], arguments: Json) -> ToolResult:
        answer = await self.send(call_for(arguments))
        return ToolResult(answer.text if answer.status < 400 else f"Error {answer.status}: {answer.text}")


class SimulatorSandbox(Sandbox):
    """A sandbox over one of the JSON simulators, whose operations are its routes and its tools."""

    simulator: Simulator

    async def answer(self, call: Call) -> Answer:
        reply = await self._reply(call)
        details = dict(reply.evidence or {})
        resources = details.pop("resources", ())
        return Answer(reply.status, dumps(reply.body), resources=resources, details=details or None)

    def tools(self) -> list[Tool]:
        return [self.tool(_spec(operation), partial(_call, operation)) for operation in self.simulator.operations]

    async def _reply(self, call: Call) -> Reply:
        try:
            body = loads(call.body.decode("utf-8-sig")) if call.body.strip() else None
        except ValueError as error:
            return SimulatorError("validation_error", f"The body is not valid JSON: {error}").reply
        return await self.simulator.handle(Request(call.method, call.target, body))


@cache  # A schema takes longer to derive than a playground takes to start.
def _spec(operation: Operation) -> ToolSpec:
    return ToolSpec(operation.name, operation.description, operation.parameters)


def _call(operation: Operation, arguments: Json) -> Call:
    method, target, body = operation.request(arguments)
    return Call(method, target, b"" if body is None else dumps(body).encode())


def _readable(body: bytes) -> Any:
    text = body.decode("utf-8-sig", errors="replace")
    try:
        return loads(text)
    except ValueError:
        return text or None
