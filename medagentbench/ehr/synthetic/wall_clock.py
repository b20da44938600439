"""Time within a chart: whole minutes on the wall clock of the plan's zone, which are cheap to add and to write."""

from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from medagentbench.fhir import spans
from medagentbench.fhir.spans import Span

HOUR = 60
DAY = 24 * HOUR
YEAR = 365 * DAY

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_DAY = _EPOCH.toordinal()
_ONE_MINUTE = timedelta(minutes=1)


def midnight_of(day: date) -> int:
    return (day.toordinal() - _EPOCH_DAY) * DAY


def date_of(minute: int) -> date:
    return date.fromordinal(minute // DAY + _EPOCH_DAY)


@lru_cache(maxsize=8192)
def _day_text(day: int) -> str:
    return date_of(day * DAY).isoformat()


class WallClock:
    def __init__(self, now: datetime) -> None:
        offset = now.utcoffset()
        if offset is None:
            raise ValueError(f"A chart's present time needs a zone, and {now.isoformat()} has none")
        self._offset = offset // _ONE_MINUTE
        hours, minutes = divmod(abs(self._offset), HOUR)
        zone = f"{'-' if self._offset < 0 else '+'}{hours:02}:{minutes:02}"
        self._ending = f":00{zone}"
        self.now = self.minute_of(now)

    def minute_of(self, instant: datetime) -> int:
        return (instant - _EPOCH) // _ONE_MINUTE + self._offset

    def text(self, minute: int) -> str:
        return f"{_day_text(minute // DAY)}T{_TIMES_OF_DAY[minute % DAY]}{self._ending}"

    def instant(self, minute: int) -> int:
        """Where its span starts."""
        return (minute - self._offset) * spans.MINUTE

    def span(self, minute: int) -> Span:
        written = minute * spans.MINUTE
        start = written - self._offset * spans.MINUTE
        # Every row of a cold series comes through here, and this takes half the time of calling `Span`.
        return tuple.__new__(Span, (start, start + spans.SECOND, written, written + spans.SECOND))


_SIXTY = [f"{number:02}" for number in range(60)]
_TIMES_OF_DAY = [f"{hour}:{minute}" for hour in _SIXTY[:24] for minute in _SIXTY]
