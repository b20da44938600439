"""One pooled HTTP session for each event loop that asks, closed when that loop ends.

A harness checks the server on one loop and plays episodes on others, and never tells us when it is done. So a session
belongs to its loop, and outlives an owner that is dropped; its idle connections expire by themselves.
"""

import asyncio
import atexit
from collections.abc import AsyncGenerator
from typing import NamedTuple

import aiohttp

MAX_IN_FLIGHT = 256


class Pool(NamedTuple):
    session: aiohttp.ClientSession
    turns: asyncio.Semaphore
    lifetime: AsyncGenerator[None, None]


_open: dict[tuple["Pools", asyncio.AbstractEventLoop], Pool] = {}


class Pools:
    def __init__(self, headers: dict[str, str]) -> None:
        self._headers = headers

    async def current(self) -> Pool:
        key = self, asyncio.get_running_loop()
        if (pool := _open.get(key)) is None:
            _forget_closed_loops()
            # Callers queue on `turns`, not in the connector, so that waiting uses up no time-out.
            session = aiohttp.ClientSession(
                connector=_QuietConnector(limit=0), headers=self._headers, cookie_jar=aiohttp.DummyCookieJar()
            )
            pool = _open[key] = Pool(session, asyncio.Semaphore(MAX_IN_FLIGHT), _lifetime(session))
            await anext(pool.lifetime)
        return pool

    async def close(self) -> None:
        if pool := _open.pop((self, asyncio.get_running_loop()), None):
            await pool.lifetime.aclose()


class _QuietConnector(aiohttp.TCPConnector):
    def __del__(self, _warnings: object = None) -> None:
        """A loop that was dropped without a shutdown leaves idle sockets to the system, which is no fault."""


async def _lifetime(session: aiohttp.ClientSession) -> AsyncGenerator[None, None]:
    """A loop closes its suspended generators as it shuts down: the one hook that asyncio has for this."""
    try:
        yield
    finally:
        await session.close()


def _forget_closed_loops() -> None:
    for owner, loop in list(_open):
        if loop.is_closed() and (pool := _open.pop((owner, loop), None)):
            pool.session.detach()


@atexit.register
def _leave_to_the_system() -> None:
    for pool in list(_open.values()):
        pool.session.detach()
        # With its session detached, the generator ends at once, and no loop is asked to end it.
        next(pool.lifetime.aclose().__await__(), None)
