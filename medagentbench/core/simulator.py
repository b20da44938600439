"""A system that an agent works in: the EHR, a payer, decision support.

A tool call and an HTTP request reach the same code and leave the same events, so a grader can't tell them apart.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, ClassVar, NamedTuple

from medagentbench.core.clock import Clock
from medagentbench.core.events import AGENT, Event, Exchange


class Request(NamedTuple):
    method: str
    target: str  # What follows the simulator's address, query included.
    body: bytes = b""
    headers: Mapping[str, str] = MappingProxyType({})
    base: str | None = None  # The address that the caller used, for links.
    actor: str = AGENT


class Response(NamedTuple):
    status: int
    text: str
    headers: Mapping[str, str] = MappingProxyType({})
    resources: Sequence[str] = ()  # This and `details` are for the log alone.
    details: dict[str, Any] | None = None


class ToolResult(NamedTuple):
    text: str
    is_error: bool = False


class BadArguments(Exception):
    """Raised by a tool to tell the agent what was wrong with its call."""


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]  # A JSON Schema of type object.

    @property
    def schema(self) -> dict[str, Any]:
        """In OpenAI's form."""
        return {"type": "function", "function": dict(vars(self))}


class Tool(NamedTuple):
    spec: ToolSpec
    run: Callable[[dict[str, Any]], Awaitable[ToolResult]]
    listed: bool = True  # One that is not is another spelling of a listed tool.


class Simulator(ABC):
    name: ClassVar[str]
    clock: Clock
    record: Callable[[Event], None]

    def start(self, clock: Clock, record: Callable[[Event], None]) -> None:
        """Join a session. It must be quick, and need no event loop."""
        self.clock, self.record = clock, record

    @abstractmethod
    def tools(self) -> Sequence[Tool]: ...

    @abstractmethod
    async def respond(self, request: Request) -> Response:
        """A refusal is a response too. Only a fault that is not the agent's raises."""

    async def send(self, request: Request) -> Response:
        """Respond, and log the exchange."""
        response = await self.respond(request)
        self.record_exchange(request, response)
        return response

    def record_exchange(self, request: Request, response: Response) -> None:
        exchange = Exchange(
            simulator=self.name,
            method=request.method,
            path=f"/{request.target}",
            status=response.status,
            request=request.body.decode("utf-8-sig", errors="replace"),
            response=response.text,
            actor=request.actor,
            resources=tuple(response.resources),
            details=response.details,
        )
        self.record(exchange)

    async def settle(self) -> None:  # noqa: B027
        """Called once the agent is done, before its work is graded."""
