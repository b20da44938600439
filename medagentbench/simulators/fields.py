"""The base of every shape that the workbench takes or gives, and the types that they share."""

import secrets
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Annotated, Any, Union

from pydantic import AfterValidator, Field

from medagentbench.fhir.clock import parse_start
from medagentbench.simulators.exchange import Fields, Json, SimulatorError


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
