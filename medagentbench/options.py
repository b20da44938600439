"""A benchmark's options, checked. `option_fields.py` defines them.

benchmark = Benchmark(Options(tasks=["task9"], max_turns=10))
"""

import math
import os
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from medagentbench.errors import UsageError
from medagentbench.option_fields import OPTIONS, OptionFields, Rules

__all__ = ["Options", "Rules"]


class Options(OptionFields, BaseModel):
    """What to run. An option left at `None` takes the suite's own value."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def __init__(self, **options: Any) -> None:
        try:
            super().__init__(**options)
        except ValidationError as error:
            raise UsageError("; ".join(map(_explain, error.errors()))) from None

    @field_validator(*(name for name, option in OPTIONS.items() if option.about.least is not None))
    @classmethod
    def _large_enough(cls, value: Any, info: ValidationInfo) -> Any:
        least = OPTIONS[str(info.field_name)].about.least
        if any(each is not None and each < least for each in (value if isinstance(value, list) else [value])):
            raise ValueError(f"Input should be greater than or equal to {least}")
        return value

    @field_validator("funcs_path", "test_data_path", "benchmark", mode="before")
    @classmethod
    def _path_as_text(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator(*(name for name, option in OPTIONS.items() if option.entry_type), mode="before")
    @classmethod
    def _lone_entry_as_list(cls, value: object) -> object:
        entries = [value] if isinstance(value, str | int | os.PathLike) else value
        if not isinstance(entries, list | tuple):
            return entries
        return [cls._path_as_text(entry) for entry in entries] or None

    @field_validator(*(name for name, option in OPTIONS.items() if option.is_table), mode="before")
    @classmethod
    def _as_table(cls, value: object) -> dict[str, float] | None:
        table: dict[str, float] = {}
        for name, number in _pairs(value):
            if name in table:
                raise ValueError(f"{name} is given twice")
            table[name] = _weight(name, number)
        return table or None

    @field_validator("fhir_api_base")
    @classmethod
    def _base_with_slash(cls, base: str | None) -> str | None:
        if base is None:
            return None
        return _address(base, "http://localhost:8080/fhir/", "MEDAGENTBENCH_FHIR_TOKEN").rstrip("/") + "/"

    @field_validator("judge_base_url")
    @classmethod
    def _judge_address(cls, url: str | None) -> str | None:
        return None if url is None else _address(url, "http://localhost:8000/v1", "MEDAGENTBENCH_JUDGE_API_KEY")


def _pairs(value: object) -> list[tuple[str, object]]:
    """Of a mapping, or of text such as `task1=3,task9=1`, or of a list of such texts."""
    if isinstance(value, Mapping):
        return [(str(name).strip(), number) for name, number in value.items()]
    texts = [] if value is None else value if isinstance(value, list | tuple) else [value]
    entries = [entry for text in texts for entry in str(text).split(",")]
    if not all("=" in entry for entry in entries):
        raise ValueError("it must be a table of names and numbers or, on the command line, text such as task1=3")
    return [(name.strip(), number) for name, _, number in (entry.partition("=") for entry in entries)]


def _weight(name: str, given: Any) -> float:
    try:
        number = float(given)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if isinstance(given, bool) or not 0 <= number < math.inf:
        raise ValueError(f"that of {name} must be a finite number, 0 or more, not {given!r}")
    return number


def _address(url: str, example: str, secret_variable: str) -> str:
    parts = urlsplit(url := url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or parts.query:
        raise ValueError(f"it must be an address such as {example}")
    if "@" in parts.netloc:
        raise ValueError(f"results record it, so it must hold no password; set {secret_variable}")
    return url


def _explain(error: Any) -> str:
    name = error["loc"][0]
    if error["type"] == "extra_forbidden":
        return f"Unknown option {name}. The options are {', '.join(Options.model_fields)}"
    return f"Bad value for {name}: {error['msg'].removeprefix('Value error, ')}"
