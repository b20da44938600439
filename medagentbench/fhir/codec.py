"""FHIR JSON in and out. In FHIR `1.50` is not `1.5`, so a decimal keeps its text.

dumps(loads('{"value": 1.50}')) == '{"value": 1.50}'
"""

import json
import math
from json.encoder import encode_basestring
from typing import Any, NoReturn, Self

import msgspec

MAX_DEPTH = 100
_TOO_DEEP = f"JSON is nested more than {MAX_DEPTH} deep"


class WrittenDecimal(float):
    """A float that prints as it was written."""

    __slots__ = ("_text",)
    _text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        if math.isinf(number):
            raise ValueError(f"The number {text[:40]} is out of range")
        number._text = text
        return number

    def __repr__(self) -> str:
        return self._text

    def __reduce__(self) -> tuple[type[Self], tuple[str]]:
        return type(self), (self._text,)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


_decode_quickly = msgspec.json.Decoder(float_hook=WrittenDecimal).decode
_decode_or_explain = json.JSONDecoder(parse_float=WrittenDecimal, parse_constant=_refuse_constant).decode


def loads(text: str) -> Any:
    """Parse JSON from outside. Raises ValueError for anything that could not be stored and written back."""
    try:
        value = _decode_quickly(text)
    except (ValueError, msgspec.DecodeError, RecursionError):
        value = _explained(text)
    if text.count("{") + text.count("[") > MAX_DEPTH:
        _check_depth(value)
    return value


def _explained(text: str) -> Any:
    """The standard parser is slower, but says at which line and column a fault lies."""
    try:
        value = _decode_or_explain(text)
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    _check_depth(value)
    try:
        dumps(value).encode()
    except UnicodeEncodeError:
        raise ValueError("A string holds half of a surrogate pair, which is not Unicode text") from None
    return value


def loads_rendered(text: str) -> Any:
    """Parse JSON that this package wrote, which needs no checks."""
    return _decode_quickly(text)


def loads_plain(text: str) -> Any:
    """What `json.loads` gives, sooner. Only that can read `Infinity` or half of a surrogate pair."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, msgspec.DecodeError):
        return json.loads(text)


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_DEPTH):
        children = (child for parent in level for child in (parent.values() if isinstance(parent, dict) else parent))
        level = [child for child in children if isinstance(child, dict | list)]
    if level:
        raise ValueError(_TOO_DEEP)


def dumps(value: Any) -> str:
    """JSON on one line, with non-ASCII text as it is."""
    if isinstance(value, str):
        return encode_basestring(value)
    if isinstance(value, dict):
        return "{" + ", ".join([f"{encode_basestring(key)}: {dumps(item)}" for key, item in value.items()]) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(dumps, value)) + "]"
    if type(value) in (int, WrittenDecimal) or (type(value) is float and math.isfinite(value)):
        return repr(value)
    return json.dumps(value, allow_nan=False)
