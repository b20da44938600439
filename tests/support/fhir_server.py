"""Real HTTP servers on loopback, each in a thread.

with FhirServer(LocalEhr(source), delay=0.05) as server:
    Options(fhir_api_base=server.base)
"""

import asyncio
import threading

from fastapi.responses import JSONResponse

from medagentbench.loopback import address_of, http_server, listen
from medagentbench.serve.fhir import create_app


class AppServer:
    """Serves an ASGI application. `stop` drops every connection, as a crash would; `start` reopens the same port."""

    def __init__(self, app, port=0):
        self._app = app
        self._port = port
        self._thread = None

    def start(self):
        listener = listen("127.0.0.1", self._port)
        self._port = listener.getsockname()[1]
        self.address = address_of(listener)
        ready = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._serve(listener, ready)], daemon=True)
        self._thread.start()
        assert ready.wait(30), "the server did not start"
        return self

    def stop(self):
        if thread := self._thread:
            self._thread = None
            self._loop.call_soon_threadsafe(self._stopping.set)
            if thread is not threading.current_thread():
                thread.join(30)

    async def _serve(self, listener, ready):
        self._loop, self._stopping = asyncio.get_running_loop(), asyncio.Event()
        server = http_server(self._quietly)
        server.config.load()
        server.lifespan = server.config.lifespan_class(server.config)
        await server.startup([listener])
        ready.set()
        await self._stopping.wait()
        for listening in server.servers:
            listening.close()
        # A connection that was accepted just now takes a few turns of the loop to be listed.
        for _ in range(5):
            for connection in list(server.server_state.connections):
                connection.transport.abort()
            await asyncio.sleep(0)
        await server.lifespan.shutdown()

    async def _quietly(self, scope, receive, send):
        try:
            await self._app(scope, receive, send)
        except asyncio.CancelledError:
            if not self._stopping.is_set():
                raise

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


class FhirServer(AppServer):
    """`medagentbench serve` for an `Ehr`. It names no suite unless given one, and waits `delay` seconds a request."""

    def __init__(self, ehr, suite=None, delay=0.0, port=0):
        super().__init__(self._answer, port)
        self.delay = delay
        self.requests = []
        self.fhir = create_app(ehr, suite)

    @property
    def base(self):
        return f"{self.address}/fhir/"

    async def _answer(self, scope, receive, send):
        if scope["type"] == "http":
            query = scope["query_string"].decode()
            self.requests.append(f"{scope['method']} {scope['raw_path'].decode()}{'?' if query else ''}{query}")
            await asyncio.sleep(self.delay)
            await self.answer(scope, receive, send)

    async def answer(self, scope, receive, send):
        """Override this to put faults in front of the real server."""
        await self.fhir(scope, receive, send)


class HapiLookalike(FhirServer):
    """Describes itself as the paper's server does."""

    async def answer(self, scope, receive, send):
        statement = {
            "resourceType": "CapabilityStatement",
            "software": {"name": "HAPI FHIR Server", "version": "7.6.0"},
        }
        await (JSONResponse(statement) if scope["path"].endswith("/metadata") else self.fhir)(scope, receive, send)
