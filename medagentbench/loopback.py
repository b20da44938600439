"""Open a port, then serve on it. Opening it first gives a clear error, and the real address when the port is 0."""

import errno
import socket
from contextlib import suppress
from typing import Any

import uvicorn

from medagentbench.errors import UsageError

_MAX_HEAD_BYTES = 2**21  # Far past the limit on a URL, so that the application refuses a long one by name.
_IDLE_SECONDS = 75  # Longer than clients keep an idle connection, so that none is closed as it is being reused.


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=2048)
    except (OSError, OverflowError, TypeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise UsageError(f"Port {port} is in use. Choose another with --port; 0 picks a free one.") from None
        raise UsageError(f"Can't listen on {host}, port {port}: {error}. Check --host and --port.") from None
    # asyncio leaves this off on a socket that it did not make, which would stall each reply by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def http_server(app: Any) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        interface="asgi3",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=2,
        h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
    )
    return uvicorn.Server(config)


def run_server(app: Any, listener: socket.socket) -> None:
    """Serve an ASGI application until interrupted."""
    with listener, suppress(KeyboardInterrupt):
        http_server(app).run([listener])
