"""What a CDS service can reach of a session: its chart, to read with a short-lived token, and its key set.

Nothing listens until a service is called, and the port closes once the last token has expired.
"""

import asyncio
import re
import secrets
import socket
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from medagentbench.core.simulator import Request, Response
from medagentbench.errors import EhrError
from medagentbench.fhir.codec import dumps
from medagentbench.simulators.cds.signing import signing_key
from medagentbench.simulators.ehr.rest.limits import MAX_BODY_BYTES
from medagentbench.simulators.ehr.rest.reply import FHIR_JSON
from medagentbench.simulators.fields import Json

if TYPE_CHECKING:
    from aiohttp import web

SERVICE = "service"
"""The actor of a read that was made with a service's token."""
TOKEN_SECONDS = 300
_ROOT = "/fhir"
_KEY_SET = "/.well-known/jwks.json"


class ServiceAccess:
    def __init__(self, read: Callable[[Request], Awaitable[Response]] | None) -> None:
        self.address = ""
        self.fault: Exception | None = None  # Ours, met while answering a service. It must not pass for the service's.
        self._read = read
        self._expiries: dict[str, float] = {}
        self._open_until = 0.0
        self._serving: asyncio.Task[None] | None = None

    @property
    def fhir_base(self) -> str:
        return f"{self.address}{_ROOT}/"

    @property
    def key_set_url(self) -> str:
        return f"{self.address}{_KEY_SET}"

    def open(self) -> None:
        """Listen, for at least as long as a token lasts."""
        from medagentbench.loopback import address_of, listen  # Slow to import.

        self._open_until = time.monotonic() + TOKEN_SECONDS
        if not self._is_open():
            listener = listen("127.0.0.1", 0)  # Connections queue from now on, so nothing need wait for the task.
            self.address = address_of(listener)
            self._serving = asyncio.create_task(self._serve(listener))
            self._serving.add_done_callback(lambda _: listener.close())

    def grant(self, service_id: str) -> Json:
        """The fields of a hook's request that let its service read the chart, and do nothing else."""
        if self._read is None:
            return {}
        token = secrets.token_urlsafe(32)
        self._expiries[token] = self._open_until = time.monotonic() + TOKEN_SECONDS
        authorization = {
            "access_token": token,
            "token_type": "Bearer",
            "expires_in": TOKEN_SECONDS,
            "scope": "user/*.read",
            "subject": service_id,
        }
        return {"fhirServer": self.fhir_base.removesuffix("/"), "fhirAuthorization": authorization}

    async def close(self) -> None:
        self._expiries.clear()
        if self._serving and self._is_open():
            self._serving.cancel()
            await asyncio.wait([self._serving])

    def _is_open(self) -> bool:
        serving = self._serving
        return serving is not None and not serving.done() and serving.get_loop() is asyncio.get_running_loop()

    async def _serve(self, listener: socket.socket) -> None:
        from aiohttp import web  # Slow to import, and most sessions call no service.

        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_route("*", "/{path:.*}", self._answer)
        await (runner := web.AppRunner(app, access_log=None, shutdown_timeout=1)).setup()
        try:
            await web.SockSite(runner, listener).start()
            while (left := self._open_until - time.monotonic()) > 0:
                await asyncio.sleep(left)
        finally:
            self._serving = None
            await runner.cleanup()

    async def _answer(self, request: "web.Request") -> "web.Response":
        from aiohttp import web

        if request.path == _KEY_SET:
            return web.json_response(signing_key().key_set)
        status, text, headers, *_ = await self._respond(request)
        return web.Response(status=status, body=text.encode(errors="replace"), headers=headers, content_type=FHIR_JSON)

    async def _respond(self, request: "web.Request") -> Response:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        if not self._read or scheme.lower() != "bearer" or self._expiries.get(token.strip(), 0) < time.monotonic():
            message = "Send `Authorization: Bearer` with the access_token of a hook, before it expires"
            return _refusal(401, "unauthorized", message)._replace(headers={"WWW-Authenticate": "Bearer"})
        if not f"{request.path}/".startswith(f"{_ROOT}/"):
            return _refusal(403, "forbidden", "This token does not reach that. Keep to the addresses that came with it")
        target = request.raw_path.removeprefix(_ROOT).lstrip("/")
        is_search = request.method == "POST" and re.fullmatch(r"[A-Za-z]+/_search", target.partition("?")[0])
        if request.method not in ("GET", "HEAD") and not is_search:
            return _refusal(403, "forbidden", "This token is read-only. Suggest a change in a card instead")
        headers = {"content-type": request.headers.get("Content-Type", "")}
        asked = Request("POST" if is_search else "GET", target, await request.read(), headers, self.fhir_base, SERVICE)
        try:
            return await self._read(asked)
        except EhrError as fault:
            self.fault = fault
            return _refusal(503, "unavailable", "The chart could not be read")


def _refusal(status: int, code: str, message: str) -> Response:
    return Response(status, dumps({"error": code, "message": message}))
