"""Find the dates, times of day and numbers in free text, so that each can be held to the facts."""

import re
from collections.abc import Iterator
from datetime import date, datetime, time, tzinfo
from typing import NamedTuple

from medagentbench.fhir.clock import parse_instant
from medagentbench.fhir.units import Amount

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
_A_LEAP_YEAR = 2000
_ORDINAL = r"\d{1,2}(?:st|nd|rd|th)?"
_TOKEN = re.compile(
    rf"""
      (?P<instant>\d{{4}}-\d\d-\d\d[T\ ]\d\d:\d\d(?::\d\d(?:\.\d{{1,9}})?)?(?:Z|\ UTC|\ ?[+-]\d\d:\d\d|[+-]\d{{4}})?)
    | (?P<day>\d{{4}}[-/]\d\d[-/]\d\d | \d{{1,2}}/\d{{1,2}}/\d{{4}}
        | \d{{1,2}}/\d{{1,2}}(?![\d./]|\ ?m)
        | {_MONTH}\ {_ORDINAL}(?:,?\ \d{{4}}|(?![\d:]|\.\d)) | {_ORDINAL}\ {_MONTH}(?:,?\ \d{{4}})?)
    | (?P<clock>\d{{1,2}}(?::\d\d){{1,2}}(?:\ ?[ap]\.?m\b)?(?:[+-]\d\d:\d\d)? | \d{{1,2}}\ ?[ap]\.?m\b
        | 0\d[0-5]\d(?![\d.-]\d))
    | (?P<name>[a-z]{{7,30}}/[\w.-]+ | hb?a1c | a1c | [a-z]+\d{{5,}} | [a-z]+)
    | (?P<number>(?:(?<![\w%])-)?(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d+(?:\.\d+)?|\.\d+))
        (?=[ -]?(?P<unit>%|[a-z\xb5\u03bc]{{1,20}}(?:(?:\ ?/\ ?|\ per\ )[a-z]{{1,12}})?))?
    """,
    re.IGNORECASE | re.VERBOSE,
)


class Day(NamedTuple):
    """A date, with both readings where day and month could be either way round. With none, it is no date."""

    readings: tuple[date, ...]
    has_year: bool = True


Mention = datetime | Day | time | Amount


def mentions(text: str, zone: tzinfo | None) -> Iterator[Mention]:
    """In order. An amount's unit is whatever word follows it. Digits in an MRN or a reference are no number."""
    for match in _TOKEN.finditer(text.replace("\N{MINUS SIGN}", "-")):
        if match["instant"]:
            yield parse_instant(re.sub(" (?=[+-])", "", match["instant"]), zone) or Day(())
        elif match["day"]:
            yield _day(match["day"].lower())
        elif match["clock"]:
            yield _clock(match["clock"].lower())
        elif match["number"]:
            yield Amount(float(match["number"].replace(",", "")), match["unit"] or "")


def _day(text: str) -> Day:
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    months = [number for number, month in enumerate(_MONTHS, 1) if month in text]
    has_year = len(numbers) + len(months) == 3
    year = numbers[-1] if has_year else _A_LEAP_YEAR
    if months:
        orders = [(year, months[0], numbers[0])]
    elif text[:4].isdigit():
        orders = [(numbers[0], numbers[1], numbers[2])]
    else:
        orders = [(year, numbers[0], numbers[1]), (year, numbers[1], numbers[0])]
    readings = []
    for order in orders:
        try:
            readings.append(date(*order))
        except ValueError:
            continue
    return Day(tuple(readings), has_year)


def _clock(text: str) -> time | Day:
    hour, minute, *_ = (*map(int, re.findall(r"\d\d?", text)), 0)
    if "m" in text:
        hour = hour % 12 + (12 if "p" in text else 0)
    return time(hour, minute) if hour < 24 and minute < 60 else Day(())


def names_moment(mention: Mention, moment: datetime, zone: tzinfo | None) -> bool:
    """Whether it is that instant, or its day or time of day, as written or in the task's zone."""
    views = (moment, moment.astimezone(zone))
    if isinstance(mention, datetime):
        return mention.replace(microsecond=0) in (
            moment.replace(microsecond=0),
            moment.replace(second=0, microsecond=0),
        )
    if isinstance(mention, Day):
        days = (view.date() if mention.has_year else view.date().replace(year=_A_LEAP_YEAR) for view in views)
        return any(day in mention.readings for day in days)
    return any(mention == time(view.hour, view.minute) for view in views)
