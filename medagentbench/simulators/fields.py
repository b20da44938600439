"""The base of every shape that simulators and the workbench take or give, and how a bad one is refused."""

import secrets
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, TypeVar, Union, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel, to_snake

from medagentbench.fhir.clock import parse_start

Json = dict[str, Any]
ErrorCode = Literal["not_found", "validation_error", "conflict", "timeout"]

_STATUS = {"not_found": 404, "validation_error": 400, "conflict": 409, "timeout": 504}
_MAX_PROBLEMS = 5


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


class Data(Fields):
    def as_json(self) -> Json:
        # JSON mode would turn a FHIR decimal such as 1.50 into 1.5.
        return self.model_dump(exclude_none=True)


def _instant(text: str) -> str:
    instant = parse_start(text)
    if instant is None or not 1900 <= instant.year <= 2200:
        raise ValueError("write a time between 1900 and 2200, such as 2025-03-04T09:30:00Z")
    return instant.isoformat()


Name = Annotated[str, Field(min_length=1, max_length=200)]
Id = Annotated[str, Field(min_length=1, max_length=100)]
Instant = Annotated[str, AfterValidator(_instant)]


class Described(Data):
    name: Name
    description: str | None = Field(default=None, description="A note for people. No agent sees it.")


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(8)}"


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def as_object(value: Any) -> Json:
    if not isinstance(value, dict):
        raise ValueError("it must be an object")
    return value


def checked(check: Callable[[Json], object], value: Any) -> Json:
    """Validate an object, yet keep it as its author wrote it."""
    try:
        check(as_object(value))
    except SimulatorError as refusal:
        raise ValueError(str(refusal)) from None
    return dict(value)


def any_of(models: Iterable[type[Fields]]) -> Any:
    return Union[tuple(models)]  # noqa: UP007
