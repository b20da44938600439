"""A web server on loopback that shares the caller's event loop, and leaves signals to the caller."""

import asyncio
from contextlib import nullcontext
from typing import Any

from medagentbench.loopback import address_of, http_server, listen


class Listener:
    def __init__(self, app: Any, port: int) -> None:
        """Connections are accepted from now on."""
        self._socket = listen("127.0.0.1", port)
        self.address = address_of(self._socket)
        self._server = http_server(app)
        self._server.config.lifespan = "off"
        self._server.capture_signals = nullcontext  # type: ignore[method-assign,assignment]
        self._serving = asyncio.create_task(self._server.serve([self._socket]))
        self._serving.add_done_callback(lambda _: self._socket.close())

    @property
    def is_running(self) -> bool:
        return not self._serving.done() and self._serving.get_loop() is asyncio.get_running_loop()

    async def close(self) -> None:
        self._server.should_exit = True
        if self.is_running:
            await self._serving
