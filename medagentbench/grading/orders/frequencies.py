"""The spellings of how often, in plain text, and how many doses a day each is."""

import re

from medagentbench.fhir.units import Amount

NUMBER = r"(?<![\d.])(?:\d{1,9}(?:\.\d{1,9})?|\.\d{1,9})(?!\d)"
TIME_UNIT = r"(?:s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?|wks?|weeks?)(?![a-z])"
UNLIKE_ANY = -1.0
_A_DAY = r"(?: daily| (?:a|per|each|every) day|/day|/d)"
_ONE_DOSE = r"(?:(?:once|1 dose|1 time|1 ?x) )?"

# A longer spelling comes before one inside it. Numbers alone are SNOMED CT's codes.
_NAMED = {
    rf"twice{_A_DAY}|b\.?i\.?d|bd|229799001": 2.0,
    rf"thrice{_A_DAY}|t\.?i\.?d|tds|229798009": 3.0,
    r"q\.?i\.?d|qds|307439001": 4.0,
    r"every other day|q\.?o\.?d": 0.5,
    r"weekly|(?:a|per|each|every) week": 1 / 7,
    r"hourly|(?:each|every) hour": 24.0,
    r"daily|(?:a|per|each|every) day|q\.?d|qday|qdaily|229797004": 1.0,
    r"monthly|(?:a|per|each|every) month": 1 / 30,
}
_TIMES = rf"({NUMBER})(?: ?(?:times?|x|doses)|(?=/d)){_A_DAY}"
_IN_HOURS = r"(?:[ -](?:hourly|hour intervals)|(?<=q\d)|(?<=q\d\d))"
_INTERVAL = rf"(?:q|every|each) ?({NUMBER})[ -]?({TIME_UNIT})|(?:at |q(?=\d+(?![\w.-])))?({NUMBER}){_IN_HOURS}"
FREQUENCY = rf"{_TIMES}|{_ONE_DOSE}(?:{_INTERVAL}|{'|'.join(f'({spelling})' for spelling in _NAMED)})"
DAY_PART = rf"{_ONE_DOSE}(?:nightly|(?:each|every) (?:morning|evening|night)|qam|qpm|qhs)"
_FREQUENCY = re.compile(rf"\b(?:{FREQUENCY}|({DAY_PART}))\b")


def doses_a_day(text: str) -> list[float]:
    """Each frequency that plain text names."""
    return [_per_day(*match.groups()) for match in _FREQUENCY.finditer(text)]


def _per_day(times: str | None, every: str | None, unit: str, hourly: str | None, *named: str | None) -> float:
    if times:
        return float(times)
    if every or hourly:
        hours = Amount(float(every or hourly or 0), unit or "h").to("h")
        return 24 / hours if hours else UNLIKE_ANY
    return next(per_day for per_day, match in zip((*_NAMED.values(), 1.0), named, strict=True) if match)
