"""The windows in which follow-up is due. Each runs from the first minute of a day to the last of another."""

from calendar import SATURDAY, monthrange
from collections.abc import Collection
from datetime import date, datetime, time

from medagentbench.tasks.authoring.workflow.kit import DAY, MINUTE

Window = tuple[datetime, datetime]
_EITHER_SIDE = 15  # The policy says 14 days. One more allows for the ways of counting from the end of a month.


def months_after(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def days_from(now: datetime, first: int, last: int) -> Window:
    midnight = datetime.combine(now.date(), time(), now.tzinfo)
    return midnight + first * DAY, midnight + (last + 1) * DAY - MINUTE


def months_from(now: datetime, studied: date, months: int) -> Window:
    days = (months_after(studied, months) - now.date()).days
    return days_from(now, days - _EITHER_SIDE, days + _EITHER_SIDE)


def working_day(now: datetime, count: int, closed: Collection[date]) -> Window:
    ahead = ((days, now.date() + days * DAY) for days in range(1, 30))
    days = [days for days, day in ahead if day.weekday() < SATURDAY and day not in closed][count - 1]
    return days_from(now, days, days)
