"""A FHIR date as the stretch of time that it covers: `2023-11` is a month, and `…T10:15:00Z` is a second."""

import re
from calendar import isleap, monthrange
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from medagentbench.fhir.clock import parse_instant

SECOND = 1_000_000
MINUTE = 60 * SECOND
DAY = 24 * 60 * MINUTE
WIDEST_OFFSET = 14 * 60 * MINUTE
FOREVER = 2**60

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_DAY = _EPOCH.toordinal()
_MICROSECOND = timedelta(microseconds=1)
_DATE = re.compile(
    r"(\d{4})(?:-(\d\d)(?:-(\d\d)"
    r"(?:T([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d|60)(?:\.(\d+))?)?(?:Z|([+-])(0\d:[0-5]\d|1[0-3]:[0-5]\d|14:00))?)?)?)?",
    re.ASCII,
)
_TO_THE_SECOND = re.compile(r"\d{4}-\d\d-\d\dT(?:[01]\d|2[0-3]):\d\d:[0-5]\d(?:Z|[+-](?:0\d|1[0-3]):[0-5]\d)", re.ASCII)


class Span(NamedTuple):
    """Microseconds since 1970, from `start` up to but not including `end`.

    The `written` pair ignores the offset from UTC, because a search for a day means the day as the record spells it.
    """

    start: int
    end: int
    written_start: int
    written_end: int


def utc_second(seconds: int) -> Span:
    """The span of a time that is written to the second with the offset +00:00."""
    start = seconds * SECOND
    return Span(start, start + SECOND, start, start + SECOND)


@lru_cache(maxsize=2048)
def parse_span(text: str) -> Span | None:
    """None if the text is no FHIR date. A time with no offset is in UTC."""
    if _TO_THE_SECOND.fullmatch(text):
        return _second(text)
    if not (parts := _DATE.fullmatch(text)):
        return None
    year, month, day, hour, minute, second, fraction, sign, zone = parts.groups()
    try:
        start = (date(int(year), int(month or 1), int(day or 1)).toordinal() - _EPOCH_DAY) * DAY
    except ValueError:
        return None
    if hour:
        start += (int(hour) * 60 + int(minute)) * MINUTE + int(second or 0) * SECOND
        length = SECOND if second else MINUTE
        if fraction:
            length = 10 ** max(6 - len(fraction), 0)
            start += int(fraction[:6]) * length
    elif day:
        length = DAY
    else:
        length = DAY * (monthrange(int(year), int(month))[1] if month else 365 + isleap(int(year)))
    offset = (int(sign + zone[:2]) * 60 + int(sign + zone[3:])) * MINUTE if zone else 0
    return Span(start - offset, start - offset + length, start, start + length)


def _second(text: str) -> Span | None:
    """The commonest form, read quickly."""
    try:
        instant = datetime.fromisoformat(text)
    except ValueError:
        return None
    start = int(instant.timestamp()) * SECOND
    offset = instant.utcoffset()
    written = start + offset // _MICROSECOND if offset else start
    return Span(start, start + SECOND, written, written + SECOND)


def span_of(element: Any) -> Span | None:
    """The span of a date, a Period, or the outer limits of a Timing."""
    if isinstance(element, str):
        return parse_span(element) or parse_span(_respelled(element))
    if not isinstance(element, dict):
        return None
    if "start" in element or "end" in element:
        first, last = span_of(element.get("start")), span_of(element.get("end"))
        if not (first or last):
            return None
        first, last = first or _ALWAYS, last or _ALWAYS
        return _hull([Span(first.start, last.end, first.written_start, last.written_end)])
    events, repeat = element.get("event"), element.get("repeat")
    limits = [*events] if isinstance(events, list) else []
    if isinstance(repeat, dict):
        limits.append(repeat.get("boundsPeriod"))
    spans = [span for span in map(span_of, limits) if span]
    return _hull(spans) if spans else None


def _respelled(text: str) -> str:
    """Databases write `2023-11-13 10:15:00+0100`, which is not FHIR. A search must read it as the graders do."""
    instant = parse_instant(text)
    return instant.isoformat() if instant else text.strip()


_ALWAYS = Span(-FOREVER, FOREVER, -FOREVER, FOREVER)


def _hull(spans: list[Span]) -> Span:
    """The least span that holds them all. It runs forward even if a Period ends before it starts."""
    starts, ends, written_starts, written_ends = zip(*spans, strict=True)
    start, written_start = min(starts), min(written_starts)
    return Span(start, max(*ends, start + 1), written_start, max(*written_ends, written_start + 1))


def as_datetime(microseconds: int) -> datetime:
    """In UTC, and held within the years that `datetime` has."""
    try:
        return _EPOCH + timedelta(microseconds=microseconds)
    except OverflowError:
        return (datetime.max if microseconds > 0 else datetime.min).replace(tzinfo=UTC)  # noqa: DTZ901
