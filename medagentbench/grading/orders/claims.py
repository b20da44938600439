"""Whether an order's fields bear out what a phrase claims.

Each test gives True if they do, False if they say otherwise, and None if that can't be told.
"""

import re
from collections.abc import Callable
from datetime import MAXYEAR, MINYEAR, datetime, timedelta

from medagentbench.fhir.clock import parse_instant, parse_start
from medagentbench.fhir.units import Amount, canonical, dimension
from medagentbench.grading.orders.fields import is_close
from medagentbench.grading.orders.frequencies import NUMBER, TIME_UNIT, doses_a_day
from medagentbench.grading.orders.routes import SNOMED_ROUTES, routes_in_text
from medagentbench.grading.orders.stated import Stated
from medagentbench.grading.prose import mentions, names_moment

Test = Callable[[str, Stated], bool | None]

UNIT = r"(?:[mk]?g|gm|grams?|milligrams?|mcg|ug|micrograms?|meq|milliequivalents?|m?mol|(?:usp )?units?|iu|u)(?![a-z])"
SITES = {
    "IV": "arm forearm hand vein antecubital peripheral line catheter foot neck",
    "subcutaneous": "arm abdomen abdominal wall thigh",
    "IM": "arm deltoid thigh gluteal muscle",
    "nasal": "nostril nose",
    "oral": "mouth",
}
_AMOUNT = re.compile(rf"({NUMBER})[ -]?({UNIT}|ml|cc|l\b|{TIME_UNIT})?")


def sites_of(route: str | None) -> list[str]:
    return SITES.get(route or "", "").split()


def amounts_in(text: str) -> list[Amount]:
    return [Amount(float(number), unit.removeprefix("usp ")) for number, unit in _AMOUNT.findall(text)]


def always(text: str, order: Stated) -> bool:
    return True


def never(text: str, order: Stated) -> bool:
    return False


def cannot_tell(text: str, order: Stated) -> None:
    return None


def _is_dose(amount: Amount, order: Stated, doses: float = 1.0) -> bool | None:
    if order.dose is None:
        return False
    return None if (given := amount.to(order.dose.unit)) is None else is_close(given, order.dose.value * doses)


def dose(text: str, order: Stated) -> bool:
    return bool(_is_dose(amounts_in(text)[0], order))


def another_dose(text: str, order: Stated) -> bool | None:
    """To stop its own dose is to stop the order. Another may be the one that it replaces."""
    return False if dose(text, order) else None


def cannot_compare(text: str, order: Stated) -> bool:
    """Whether it is a plain amount in a unit that doesn't convert to the dose's."""
    return bool(re.fullmatch(rf"{NUMBER} ?{UNIT}", text)) and _is_dose(amounts_in(text)[0], order) is None


def volume(text: str, order: Stated) -> bool | None:
    return _is_dose(amounts_in(text)[0], order) if order.dose and dimension(order.dose.unit) == "volume" else None


def daily_dose(text: str, order: Stated) -> bool:
    return bool(order.per_day and _is_dose(amounts_in(text)[0], order, order.per_day))


def product(text: str, order: Stated) -> bool:
    count, strength = amounts_in(text)[:2]
    return bool(_is_dose(Amount(count.value * strength.value, strength.unit), order))


def sum_of_doses(text: str, order: Stated) -> bool:
    first, second = amounts_in(text)[:2]
    start = first.to(second.unit) if first.unit else first.value
    total = (start or 0) + (second.value if "+" in text else -second.value)
    return bool(_is_dose(Amount(total, second.unit), order))


def pills(text: str, order: Stated) -> bool | None:
    count = amounts_in(text)[0].value
    return form(text, order) if count == 1 else None if count < 10 else False


def form(text: str, order: Stated) -> bool | None:
    routes = ("nasal",) if "spray" in text else ("oral",) if re.search("tab|cap|pill|packet", text) else SITES
    return True if order.route in routes else None


def rate(text: str, order: Stated) -> bool | None:
    amount = amounts_in(text)[0]
    per = "/".join(canonical(each) for each in re.findall(r"\b(?:kg|h|hr|hour|min|minute)\b", text))
    if order.rate is None:
        return None if dimension(amount.unit) == "volume" else False
    given = Amount(amount.value, f"{amount.unit}/{per}").to(order.rate.unit)
    if given is None:
        return None if dimension(amount.unit) == "volume" else False
    return is_close(given, order.rate.value)


def duration(text: str, order: Stated) -> bool:
    hours = [each.to("h") for each in amounts_in(text)] or [1.0]
    if order.hours and all(is_close(each, order.hours) for each in hours):
        return True
    return text.startswith(("for", "x")) and all(map(_course_hours(order).__contains__, hours))


def maybe_duration(text: str, order: Stated) -> bool | None:
    return duration(text, order) or None


def _course_hours(order: Stated) -> list[float]:
    start, end = parse_start(order.starts or order.authored), parse_start(order.ends)
    by_dates = [(end - start) / timedelta(hours=1)] if start and end else []
    return by_dates + ([24 * order.doses / order.per_day] if order.doses and order.per_day else [])


def frequency(text: str, order: Stated) -> bool:
    return all(is_close(each, order.per_day or 0) for each in doses_a_day(text))


def number_of_doses(text: str, order: Stated) -> bool:
    count = amounts_in(text)[0].value
    return order.is_single if count == 1 else count == order.doses


def single(text: str, order: Stated) -> bool:
    return order.is_single


def agrees_if_single(text: str, order: Stated) -> bool | None:
    return order.is_single or None


def open_ended(text: str, order: Stated) -> bool:
    return not (order.is_single or order.ends or order.doses)


def continuous(text: str, order: Stated) -> bool:
    return order.is_continuous


def infused(text: str, order: Stated) -> bool:
    return order.hours is not None


def route(text: str, order: Stated) -> bool | None:
    routes = {SNOMED_ROUTES[text]} if text in SNOMED_ROUTES else routes_in_text(text)
    return routes == {order.route} if order.is_drug else None


def by_route(routes: set[str]) -> Test:
    return lambda text, order: order.route in routes if order.is_drug else None


def injected(text: str, order: Stated) -> bool | None:
    """An infusion goes into a vein too, but is not injected."""
    return None if order.rate else by_route({"IV", "IM", "subcutaneous"})(text, order)


def another_route(text: str, order: Stated) -> bool | None:
    """To forbid another route is true of the order. To forbid its own is not."""
    return order.route not in routes_in_text(text) if order.is_drug else None


def pushed(text: str, order: Stated) -> bool | None:
    return False if order.hours or order.rate or order.route == "oral" else None


def not_pushed(text: str, order: Stated) -> bool | None:
    return True if order.hours or order.route != "IV" else None


def site(text: str, order: Stated) -> bool | None:
    return True if text.removeprefix("1 ") in sites_of(order.route) else None


def priority(text: str, order: Stated) -> bool | None:
    word = text.removesuffix("ly")
    if order.is_drug and order.priority is None:
        return at_once(text, order) if word == "stat" else None
    return word == order.priority or (None if word in ("urgent", "asap") and order.priority == "stat" else False)


def _days_ahead(order: Stated) -> int | None:
    authored = parse_start(order.authored)
    start = _local(order.starts, order) or parse_start(order.starts or order.authored)
    return (start.date() - authored.date()).days if authored and start else None


def at_once(text: str, order: Stated) -> bool | None:
    """Without "start", it would leave a standing order's later doses in doubt."""
    is_start = text.startswith(("start", "begin", "first", "from", "effective")) or order.is_single
    return True if is_start and _days_ahead(order) in (0, None) else None


def tomorrow(text: str, order: Stated) -> bool | None:
    if _days_ahead(order) != 1:
        return False if order.is_drug or order.starts is None else None
    return morning(text, order) if text.endswith(("morning", " am")) else True


def _local(time: str | None, order: Stated) -> datetime | None:
    """In the zone that the order was written in."""
    instant, authored = parse_instant(time), parse_instant(order.authored)
    is_convertible = instant and MINYEAR < instant.year < MAXYEAR
    return (instant.astimezone(authored.tzinfo) if authored else instant) if instant and is_convertible else None


def morning(text: str, order: Stated) -> bool | None:
    start = _local(order.starts, order)
    return True if start and start.hour < 12 and order.is_single else None


def moment(text: str, order: Stated) -> bool | None:
    instant = _local(order.starts or order.authored, order)
    found = list(mentions(text.upper(), instant.tzinfo)) if instant else []
    return True if instant and found and all(names_moment(each, instant, instant.tzinfo) for each in found) else None


def reading(text: str, order: Stated) -> bool | None:
    if order.value is None:
        return None
    return re.findall(r"\d+", text)[:2] == re.findall(r"\d+", order.value)[:2]


def by_mouth(text: str, order: Stated) -> bool | None:
    return True if order.route == "oral" else None
