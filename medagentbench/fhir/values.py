"""The values of a search, one class for each kind of parameter that has a syntax of its own."""

import math
import re
from collections.abc import Callable
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple

from medagentbench.fhir.elements import split_reference
from medagentbench.fhir.resource import FhirError
from medagentbench.fhir.spans import FOREVER, WIDEST_OFFSET, Span, as_datetime, parse_span
from medagentbench.fhir.target import split_value, unescaped


class TokenValue(NamedTuple):
    system: str | None
    """None is any system, and an empty one is none."""
    code: str | None

    @classmethod
    def parse(cls, text: str) -> "TokenValue":
        system, *code = split_value(text, "|")
        return cls(unescaped(system), unescaped("|".join(code)) or None) if code else cls(None, unescaped(system))


class ReferenceValue(NamedTuple):
    resource_type: str | None
    id: str

    @classmethod
    def parse(cls, text: str) -> "ReferenceValue":
        return cls(*split_reference(unescaped(text)))


# R4 compares two ranges: the record's (start, end) and the search's (low, high).
# For ge and le any overlap will do, so that a stay which began on the 13th is `le` the 13th as well as `lt` the 14th.
_DATE_TESTS: dict[str, Callable[[int, int, int, int], bool]] = {
    "eq": lambda start, end, low, high: low <= start and end <= high,
    "ne": lambda start, end, low, high: start < low or end > high,
    "gt": lambda start, end, low, high: end > high,
    "lt": lambda start, end, low, high: start < low,
    "ge": lambda start, end, low, high: end > low,
    "le": lambda start, end, low, high: start < high,
    "sa": lambda start, end, low, high: start >= high,
    "eb": lambda start, end, low, high: end <= low,
}
PREFIXES = ", ".join(_DATE_TESTS)


class DateValue(NamedTuple):
    prefix: str
    span: Span
    has_time: bool
    """Without a time of day, it is compared with the date as the record spells it."""

    @classmethod
    def parse(cls, text: str) -> "DateValue":
        prefix, date = (text[:2], text[2:]) if text[:2] in _DATE_TESTS else ("eq", text)
        # A plus sign that was not escaped arrives as a space.
        if (span := parse_span(date.rstrip().replace(" ", "+"))) is None:
            raise FhirError(
                400,
                f'HAPI-1941: Invalid date/time format: "{text}". Give one date, such as 2023, 2023-11, 2023-11-13 or '
                f"2023-11-13T10:15:00Z, after one of the prefixes {PREFIXES}. For a range, give the parameter twice, "
                "with ge and le.",
            )
        return cls(prefix, span, "T" in date)

    @property
    def start(self) -> datetime:
        return as_datetime(self.span.start)

    @property
    def end(self) -> datetime:
        """The first instant after it."""
        return as_datetime(self.span.end)

    def admits(self, time: Span) -> bool:
        start, end = time[:2] if self.has_time else time[2:]
        return _DATE_TESTS[self.prefix](start, end, self.span[0], self.span[1])

    def limits(self) -> tuple[int, int]:
        """Every time that it admits ends after the first of these instants and starts before the second."""
        low, high = self.span[:2]
        slack = 0 if self.has_time else WIDEST_OFFSET
        after = {"eq": low, "ge": low, "gt": high, "sa": high}.get(self.prefix)
        before = {"eq": high, "le": high, "lt": low, "eb": low}.get(self.prefix)
        return -FOREVER if after is None else after - slack, FOREVER if before is None else before + slack

    def surely_admitted(self) -> tuple[int, int]:
        """It admits every time that lies wholly between these instants."""
        if self.prefix == "ne":
            return FOREVER, -FOREVER
        after, before = self.limits()
        slack = 0 if self.has_time else 2 * WIDEST_OFFSET
        return after + slack, before - slack


_NUMBER = re.compile(r"(eq|ne|gt|lt|ge|le|sa|eb|ap)?([+-]?\d{1,30}(?:\.\d{1,30})?(?:[eE][+-]?\d{1,2})?)", re.ASCII)

# Equality allows for the precision that the search was written with: 5.4 is from 5.35 up to 5.45.
_QUANTITY_TESTS: dict[str, Callable[[float, "QuantityValue"], bool]] = {
    "eq": lambda found, asked: asked.low <= found < asked.high,
    "ne": lambda found, asked: not asked.low <= found < asked.high,
    "gt": lambda found, asked: found > asked.number,
    "lt": lambda found, asked: found < asked.number,
    "ge": lambda found, asked: found >= asked.number,
    "le": lambda found, asked: found <= asked.number,
    "sa": lambda found, asked: found > asked.number,
    "eb": lambda found, asked: found < asked.number,
    "ap": lambda found, asked: asked.low - abs(asked.number) / 10 <= found < asked.high + abs(asked.number) / 10,
}


class QuantityValue(NamedTuple):
    prefix: str
    number: float
    low: float
    high: float
    system: str
    unit: str

    @classmethod
    def parse(cls, text: str) -> "QuantityValue":
        amount, *units = map(unescaped, split_value(text, "|"))
        if not (parts := _NUMBER.fullmatch(amount.strip().replace(" ", "+"))) or len(units) not in (0, 2):
            raise FhirError(
                400,
                f'Invalid quantity: "{text}". Give 5.4, 5.4||mg or 5.4|http://unitsofmeasure.org|mg, '
                f"after one of the prefixes {PREFIXES}, ap.",
            )
        number = Decimal(parts[2])
        margin = Decimal(5).scaleb(int(number.as_tuple().exponent) - 1)
        return cls(parts[1] or "eq", float(number), float(number - margin), float(number + margin), *units or ("", ""))

    def admits(self, quantity: dict[str, Any]) -> bool:
        if self.system and quantity.get("system") != self.system:
            return False
        if self.unit and quantity.get("code") != self.unit and (self.system or quantity.get("unit") != self.unit):
            return False
        test, (low, high) = _QUANTITY_TESTS[self.prefix], _range_of(quantity)
        if self.prefix == "ap":
            return test(min(max(self.number, low), high), self)
        # As with dates, `eq`, `sa` and `eb` ask about the whole range, and the others about any part of it.
        return (all if self.prefix in ("eq", "sa", "eb") else any)((test(low, self), test(high, self)))


def _range_of(quantity: dict[str, Any]) -> tuple[float, float]:
    """The least and the most that it may be: `<1.0` is not 1.0."""
    value = quantity["value"]
    match quantity.get("comparator"):
        case "<":
            return -math.inf, math.nextafter(value, -math.inf)
        case "<=":
            return -math.inf, value
        case ">":
            return math.nextafter(value, math.inf), math.inf
        case ">=":
            return value, math.inf
    return value, value
