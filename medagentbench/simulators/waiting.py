"""The passing of time: the `wait` tool, and the minutes that a page takes."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

import msgspec

from medagentbench.core.simulator import BadArguments, Request, Response, Simulator, Tool, ToolSpec
from medagentbench.simulators.plain_tools import body_of, post

WAIT = ToolSpec(
    "wait",
    "Let time pass. It returns at the first alert of something new anywhere, and at the latest after `minutes`, or "
    "without it at the end of the task.",
    {"type": "object", "properties": {"minutes": {"type": "integer", "minimum": 1}}},
)


class _Wait(msgspec.Struct, forbid_unknown_fields=True):
    minutes: int | None = None


class WaitSimulator(Simulator):
    name = "CLOCK"

    def __init__(self, end: datetime, before_moving: Callable[[], None], offered: bool) -> None:
        self.end = end
        self.is_moving = False
        self._before_moving = before_moving
        self._offered = offered
        self._has_news = False

    def tools(self) -> Sequence[Tool]:
        return [Tool(WAIT, partial(post, self))] if self._offered else []

    def announce(self) -> None:
        """Something has happened that ends a wait."""
        self._has_news = True

    async def pass_time(self, until: datetime, stop_at_news: bool = False) -> str:
        """Move the clock, never past the end. Returns what the agent is told of it."""
        self._before_moving()
        until, self._has_news, self.is_moving = min(until, self.end), False, True
        while stop_at_news and not self._has_news and (due := self.clock.next_due) and due <= until:
            await self.clock.advance(due)
        if not (stop_at_news and self._has_news):
            await self.clock.advance(until)
        self.is_moving = False
        news = "Something new has arrived." if self._has_news else "No alert has come."
        ending = " The task's time is over: do what is left, then finish." if self.clock.now >= self.end else ""
        return f"It is now {self.clock.now.isoformat()}. {news}{ending}"

    async def respond(self, request: Request) -> Response:
        try:
            minutes = body_of(request, _Wait).minutes
        except BadArguments as error:
            return Response(400, str(error))
        left = int((self.end - self.clock.now).total_seconds() // 60)
        if left <= 0:
            return Response(409, f"The task's time ended at {self.end.isoformat()}. Call finish")
        if minutes is not None and not 1 <= minutes <= left:
            return Response(400, f"The task ends at {self.end.isoformat()}. Give minutes from 1 to {left}, or none")
        until = self.end if minutes is None else self.clock.now + timedelta(minutes=minutes)
        return Response(200, await self.pass_time(until, stop_at_news=True))
