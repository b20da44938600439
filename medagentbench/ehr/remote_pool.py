"""One pooled HTTP session for each event loop that asks, closed when that loop ends.

A harness checks the server on one loop and plays episodes on others, and never tells us when it is done.
"""

import asyncio
import weakref
from collections.abc import AsyncGenerator
from typing import NamedTuple

import aiohttp

MAX_IN_FLIGHT = 256


class Pool(NamedTuple):
    session: aiohttp.ClientSession
    turns: asyncio.Semaphore
    lifetime: AsyncGenerator[None, None]


class Pools:
    def __init__(self, headers: dict[str, str]) -> None:
        self._headers = headers
        self._by_loop: dict[asyncio.AbstractEventLoop, Pool] = {}
        weakref.finalize(self, _abandon, self._by_loop)

    async def current(self) -> Pool:
        loop = asyncio.get_running_loop()
        if (pool := self._by_loop.get(loop)) is None:
            self._forget_closed_loops()
            # Callers queue on `turns`, not in the connector, so that waiting uses up no time-out.
            connector = _QuietConnector(limit=0)
            session = aiohttp.ClientSession(
                connector=connector, headers=self._headers, cookie_jar=aiohttp.DummyCookieJar()
            )
            pool = self._by_loop[loop] = Pool(session, asyncio.Semaphore(MAX_IN_FLIGHT), _lifetime(connector))
            await anext(pool.lifetime)
        return pool

    async def close(self) -> None:
        if pool := self._by_loop.pop(asyncio.get_running_loop(), None):
            await pool.lifetime.aclose()

    def _forget_closed_loops(self) -> None:
        for loop in list(self._by_loop):
            if loop.is_closed() and (pool := self._by_loop.pop(loop, None)):
                pool.session.detach()


class _QuietConnector(aiohttp.TCPConnector):
    def __del__(self, _warnings: object = None) -> None:
        """A loop that was dropped without a shutdown leaves idle sockets to the system, which is no fault."""


async def _lifetime(connector: aiohttp.TCPConnector) -> AsyncGenerator[None, None]:
    """A loop closes its suspended generators as it shuts down: the one hook that asyncio has for this."""
    try:
        yield
    finally:
        await connector.close()


def _abandon(pools: dict[asyncio.AbstractEventLoop, Pool]) -> None:
    for pool in list(pools.values()):
        pool.session.detach()
