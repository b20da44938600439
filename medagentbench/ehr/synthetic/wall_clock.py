"""Time within a chart: whole minutes on the wall clock of the plan's zone, which are cheap to add and to write."""

from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.fhir import spans
from medagentbench.fhir.spans import Span

HOUR = 60
DAY = 24 * HOUR
YEAR = 365 * DAY
OTHER_ZONES = (0, -8, -5, 1)
"""The hours from UTC in which records from other systems are written."""
OTHER_ZONE_SHARE = 0.25

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EPOCH_DAY = _EPOCH.toordinal()
_ONE_MINUTE = timedelta(minutes=1)
_ZONE_CYCLE = 1009  # A prime, so that no time of day keeps to one zone.


def midnight_of(day: date) -> int:
    return (day.toordinal() - _EPOCH_DAY) * DAY


def date_of(minute: int) -> date:
    return date.fromordinal(minute // DAY + _EPOCH_DAY)


@lru_cache(maxsize=8192)
def _day_text(day: int) -> str:
    return date_of(day * DAY).isoformat()


class _Zone(NamedTuple):
    shift: int
    """Minutes ahead of the plan's zone."""
    ending: str


class WallClock:
    """With `mixed_zones`, a share of all minutes is written in another zone. Which they are follows from the minute."""

    def __init__(self, now: datetime, mixed_zones: bool = False) -> None:
        offset = now.utcoffset()
        if offset is None:
            raise ValueError(f"A chart's present time needs a zone, and {now.isoformat()} has none")
        self._offset = offset // _ONE_MINUTE
        self._zones = _zones(self._offset, mixed_zones)
        self.now = self.minute_of(now)

    def minute_of(self, instant: datetime) -> int:
        return (instant - _EPOCH) // _ONE_MINUTE + self._offset

    def text(self, minute: int, in_zone_of: int | None = None) -> str:
        """`in_zone_of` is the minute of a record's main time, for its other times."""
        shift, ending = self._zones[(minute if in_zone_of is None else in_zone_of) % _ZONE_CYCLE]
        day, time = divmod(minute + shift, DAY)
        return f"{_day_text(day)}T{_TIMES_OF_DAY[time]}{ending}"

    def instant(self, minute: int) -> int:
        """Where its span starts."""
        return (minute - self._offset) * spans.MINUTE

    def span(self, minute: int) -> Span:
        start = (minute - self._offset) * spans.MINUTE
        written = (minute + self._zones[minute % _ZONE_CYCLE].shift) * spans.MINUTE
        # Every row of a cold series comes through here, and this takes half the time of calling `Span`.
        return tuple.__new__(Span, (start, start + spans.SECOND, written, written + spans.SECOND))


@lru_cache(maxsize=64)
def _zones(own_offset: int, mixed: bool) -> list[_Zone]:
    """The zone of each minute of a cycle."""

    def zone(offset: int) -> _Zone:
        hours, minutes = divmod(abs(offset), HOUR)
        return _Zone(offset - own_offset, f":00{'-' if offset < 0 else '+'}{hours:02}:{minutes:02}")

    rng, own, others = Rng("zones"), zone(own_offset), [zone(hours * HOUR) for hours in OTHER_ZONES]
    return [rng.choice(others) if mixed and rng.chance(OTHER_ZONE_SHARE) else own for _ in range(_ZONE_CYCLE)]


_SIXTY = [f"{number:02}" for number in range(60)]
_TIMES_OF_DAY = [f"{hour}:{minute}" for hour in _SIXTY[:24] for minute in _SIXTY]
