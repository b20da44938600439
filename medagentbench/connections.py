"""The one owner of clients that belong to an event loop.

A harness may check a server on one loop and play episodes on others, and never says when it is done. So each loop
that asks gets a client of its own, which is closed when that loop ends.

clients = Connections(aiohttp.ClientSession, aiohttp.ClientSession.close)
await (await clients.current()).get(url)
"""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Generic, TypeVar

Client = TypeVar("Client")


class Connections(Generic[Client]):
    def __init__(self, connect: Callable[[], Client], disconnect: Callable[[Client], Awaitable[object]]) -> None:
        self._connect = connect
        self._disconnect = disconnect
        self._open: dict[asyncio.AbstractEventLoop, tuple[Client, AsyncGenerator[Client, None]]] = {}

    async def current(self) -> Client:
        if (loop := asyncio.get_running_loop()) not in self._open:
            self._open = {each: held for each, held in self._open.items() if not each.is_closed()}
            lifetime = self._lifetime()
            self._open[loop] = await anext(lifetime), lifetime
        return self._open[loop][0]

    async def close(self) -> None:
        """Close this loop's client. A later `current` connects again."""
        if held := self._open.pop(asyncio.get_running_loop(), None):
            await held[1].aclose()

    async def _lifetime(self) -> AsyncGenerator[Client, None]:
        """A loop closes its suspended generators as it shuts down: the one hook that asyncio has for this."""
        client = self._connect()
        try:
            yield client
        finally:
            await self._disconnect(client)
