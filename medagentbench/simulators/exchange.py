"""What goes into a simulator and what comes out, with no web framework.

A simulator is a table of operations. Each is at once an HTTP route and a tool for a model, and a tool call becomes
the request that a program would have sent, so both kinds of agent leave the same evidence:

    reply = await simulator.handle(operation.request({"memberId": "M1"}))
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, Protocol, TypeVar, get_args
from urllib.parse import quote, urlencode

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel, to_snake

from medagentbench.core import simulator as core
from medagentbench.core.clock import Clock
from medagentbench.fhir.codec import dumps, loads_rendered

Json = dict[str, Any]
ErrorCode = Literal["not_found", "validation_error", "conflict", "timeout"]

_STATUS = {"not_found": 404, "validation_error": 400, "conflict": 409, "timeout": 504}
_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_MAX_PROBLEMS = 5


class Request(NamedTuple):
    method: str
    target: str  # What follows the simulator's base, percent-encoded: `prior-auths?status=denied`.
    body: Any = None  # Parsed JSON.


class Reply(NamedTuple):
    status: int
    body: Json
    evidence: Json | None = None  # What the log should keep besides. The caller is not shown it.


class SimulatorError(Exception):
    """A request that is refused. The message says what to do next."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def status(self) -> int:
        return _STATUS[self.code]

    @property
    def body(self) -> Json:
        return {"error": self.code, "message": str(self)}

    @property
    def reply(self) -> Reply:
        return Reply(self.status, self.body)


class Fields(BaseModel):
    """Written in camelCase, and read in snake_case too. YAML reads a bare code as a number, so numbers pass as text."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        extra="forbid",
        frozen=True,
    )

    def as_json(self) -> Json:
        return self.model_dump(mode="json", exclude_none=True)


Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], data: object) -> Model:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        problems = error.errors()[:_MAX_PROBLEMS]
    texts, places = [], []
    for problem in problems:
        message = problem["msg"].removeprefix("Value error, ")
        if problem["type"] == "extra_forbidden":
            message = "no such field"
            places.append(tuple(step for step in problem["loc"][:-1] if isinstance(step, str)))
        texts.append(f"{'.'.join(map(str, problem['loc']))}: {message}".removeprefix(": "))
    for place in dict.fromkeys(places):
        if owner := _model_at(model, place):
            names = [field.alias or name for name, field in owner.model_fields.items()]
            texts.append(f"The fields{f' of {place[-1]}' if place else ''} are {', '.join(names) or 'none'}")
    raise SimulatorError("validation_error", "; ".join(texts))


def _model_at(annotation: Any, place: Sequence[str]) -> type[BaseModel] | None:
    """The model that a path of field names leads to, through any lists and unions."""
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return next(filter(None, (_model_at(inner, place) for inner in get_args(annotation))), None)
    if not place:
        return annotation
    field = annotation.model_fields.get(to_snake(place[0]))
    return _model_at(field.annotation, place[1:]) if field else None


@dataclass(frozen=True)
class Operation:
    name: str
    description: str
    method: str
    path: str  # `prior-auths/{id}`
    arguments: type[BaseModel] = Fields  # Those of the path, with those of the query or the body.

    @property
    def parameters(self) -> Json:
        return self.arguments.model_json_schema()

    def request(self, arguments: Mapping[str, Any]) -> Request:
        """The request that a call of this tool stands for."""
        rest = dict(arguments)
        path = _PLACEHOLDER.sub(lambda name: quote(str(rest.pop(name[1], "")), safe=""), self.path)
        if self.method != "GET":
            return Request(self.method, path, rest)
        query = urlencode({name: value for name, value in rest.items() if value is not None})
        return Request("GET", f"{path}?{query}" if query else path)


class Simulator(Protocol):
    @property
    def operations(self) -> Sequence[Operation]: ...

    async def handle(self, request: Request) -> Reply:
        """A refusal is a reply too."""


class Legacy:
    """A core simulator behind the interface that the sandboxes call."""

    def __init__(self, simulator: Any) -> None:
        self.simulator = simulator
        simulator.start(Clock(datetime.now(UTC), lambda _: None), lambda _: None)
        self.operations = [Operation(*list(vars(each).values())[:5]) for each in simulator.operations if each.is_tool]

    async def handle(self, request: Request) -> Reply:
        body = b"" if request.body is None else dumps(request.body).encode()
        response = await self.simulator.respond(core.Request(request.method, request.target, body))
        evidence = response.details and response.details | {"resources": response.resources}
        return Reply(response.status, loads_rendered(response.text), evidence)
