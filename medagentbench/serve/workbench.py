"""The workbench as a process: on HTTP alone, or on MCP over stdio with HTTP beside it for the sandboxes."""

import asyncio
import os
import secrets
import signal
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from medagentbench.errors import UsageError
from medagentbench.serve.access import Gate
from medagentbench.serve.listener import Listener
from medagentbench.serve.rest import rest_app
from medagentbench.serve.sessions import SessionRoutes
from medagentbench.workbench.settings import Settings
from medagentbench.workbench.workbench import Workbench

API_KEY_VAR = "MEDAGENTBENCH_API_KEY"


@asynccontextmanager
async def serving(database: Path, settings: Settings, api_key: str, port: int = 0) -> AsyncIterator[Workbench]:
    async with Workbench(database, settings) as bench:
        sessions = SessionRoutes()
        listener = Listener(Gate(rest_app(), sessions, bench, api_key), port)
        sessions.origin = bench.playgrounds.address = listener.address
        bench.playgrounds.serve = sessions.serve
        try:
            yield bench
        finally:
            bench.stop()  # First, so that no request is left waiting for a run.
            await listener.close()


def serve_http(database: Path, settings: Settings, port: int) -> None:
    async def serve() -> None:
        stop = asyncio.Event()
        with suppress(NotImplementedError):  # On Windows.
            for number in (signal.SIGINT, signal.SIGTERM):  # A shell starts its background jobs with SIGINT ignored.
                asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with _announced(database, settings, port):
            await stop.wait()

    with suppress(KeyboardInterrupt):
        asyncio.run(serve())


def serve_mcp(database: Path, settings: Settings, port: int) -> None:
    try:
        from medagentbench.serve.mcp import serve_stdio

        version_2 = int(version("mcp").partition(".")[0]) >= 2
    except ImportError:
        version_2 = False
    if not version_2:
        raise UsageError(
            'This needs version 2 of the mcp package. Install it with: pip install "medagentbench[workbench]"'
        )

    async def serve() -> None:
        async with _announced(database, settings, port) as bench:
            await serve_stdio(bench)

    with suppress(KeyboardInterrupt):
        asyncio.run(serve())


@asynccontextmanager
async def _announced(database: Path, settings: Settings, port: int) -> AsyncIterator[Workbench]:
    given = os.environ.get(API_KEY_VAR, "").strip()
    if not (given.isascii() and given.isprintable()):
        raise UsageError(f"{API_KEY_VAR} holds characters that an HTTP header can't carry. Use ASCII.")
    api_key = given or f"mab_{secrets.token_urlsafe(32)}"
    async with serving(database, settings, api_key, port) as bench:
        key_line = f"The API key is in {API_KEY_VAR}." if given else f"API key: {api_key}"
        print(f"Workbench at {bench.address} on {database}\n{key_line}", file=sys.stderr, flush=True)
        yield bench
