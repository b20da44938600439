"""Read the values in an answer, however they are spelled."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from medagentbench.chat.reply import encodable
from medagentbench.fhir.clock import parse_instant
from medagentbench.fhir.codec import loads
from medagentbench.fhir.units import Amount

_NUMBER_WITH_UNIT = re.compile(r"([+-]?(?:\d+(?:\.\d+)?|\.\d+))\s*([^\W\d_][^\d,;:()]{0,24}|%|/\s*[^\W\d_]{1,9})?")
_encode = json.JSONEncoder(default=str).encode
SLACK = 1e-9  # For the binary rounding of decimals.


def parse_answer(text: str) -> list[Any]:
    """The answer as a list. A bare value is a list of one, and what isn't JSON is one text."""
    try:
        answer = loads(text)
    except ValueError:
        answer = text.strip().removeprefix("[").removesuffix("]").strip().strip("'\"")
        return [answer] if answer else []
    return answer if isinstance(answer, list) else [answer]


def leaves(value: Any) -> Iterator[Any]:
    """The plain values inside lists and objects, however deep."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)
        elif item is not None:
            yield item


def as_amount(value: object) -> Amount | None:
    """A number, or a string that is one, with its unit if it has one. A boolean or NaN is no number."""
    if isinstance(value, str):
        match = _NUMBER_WITH_UNIT.fullmatch(value.replace("\N{MINUS SIGN}", "-").strip().removesuffix("."))
        amount = match and Amount(float(match[1]), (match[2] or "").strip())
    else:
        is_number = isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
        amount = Amount(float(value), "") if is_number else None  # type: ignore[arg-type]
    return amount if amount and math.isfinite(amount.value) else None


def folded(text: str) -> str:
    """Text without its case, spacing or closing full stop."""
    return " ".join(text.casefold().split()).removesuffix(".")


def same_value(actual: Any, expected: Any, tolerance: float = 0.0) -> bool:
    """Whether two JSON values mean the same: numbers within `tolerance`, instants in any zone, text in any case."""
    if isinstance(expected, list) and isinstance(actual, list):
        pairs = zip(actual, expected, strict=False)
        return len(actual) == len(expected) and all(same_value(*pair, tolerance) for pair in pairs)
    if isinstance(expected, dict) and isinstance(actual, dict):
        return actual.keys() == expected.keys() and all(same_value(actual[k], expected[k], tolerance) for k in actual)
    if isinstance(expected, str) and isinstance(actual, str):
        instant = parse_instant(expected)
        return instant == parse_instant(actual) if instant else folded(actual) == folded(expected)
    amounts = as_amount(actual), as_amount(expected)
    if amounts[0] and amounts[1]:
        return (
            not (amounts[0].unit or amounts[1].unit) and abs(amounts[0].value - amounts[1].value) <= tolerance + SLACK
        )
    return type(actual) is type(expected) and bool(actual == expected)


def quoted(value: object) -> str:
    """What an agent sent, short enough for a sentence."""
    return "nothing" if value is None else shortened(_encode(value))


def gist(body: Any) -> str:
    """The values of a write without its keys and addresses, so that the dose fits on a line."""
    values = (str(value) for value in leaves(body))
    return shortened(" ".join(value for value in values if not value.startswith("http")))


def shortened(text: str) -> str:
    return encodable(text if len(text) <= 200 else f"{text[:200]}…")
