"""A session's time. It stands still until a simulator moves it.

clock.at(clock.now + timedelta(hours=1), post_the_result)
await clock.advance(clock.next_due)
"""

import heapq
from collections.abc import Awaitable, Callable
from datetime import datetime
from itertools import count

from medagentbench.core.events import ClockMoved, Event

Happening = Callable[[], Awaitable[None]]


class Clock:
    def __init__(self, now: datetime, record: Callable[[Event], None]) -> None:
        self.now = now
        self._record = record
        self._due: list[tuple[datetime, int, Happening]] = []
        self._order = count()

    @property
    def next_due(self) -> datetime | None:
        return self._due[0][0] if self._due else None

    def at(self, time: datetime, happening: Happening) -> None:
        """Things due at one time happen in the order in which they were scheduled."""
        heapq.heappush(self._due, (time, next(self._order), happening))

    async def advance(self, to: datetime) -> None:
        """Move on, stopping at each thing that falls due on the way."""
        while self._due and self._due[0][0] <= to:
            time, _, happening = heapq.heappop(self._due)
            self._move(time)
            await happening()
        self._move(to)

    def _move(self, to: datetime) -> None:
        if to > self.now:
            self.now = to
            self._record(ClockMoved(to))
