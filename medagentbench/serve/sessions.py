"""Live sessions over HTTP. Each address holds its own secret, and reaches one front of one session.

async with session_server() as routes:
    with routes.serve(episode) as addresses:
        await agent(episode.prompt, addresses.mcp_url)
"""

import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from secrets import token_hex

from starlette.types import Receive, Scope, Send

from medagentbench.agents.command import Addresses
from medagentbench.agents.outside import OutsideEpisode
from medagentbench.core.simulator import Request, Response, Simulator
from medagentbench.fhir.codec import dumps, loads
from medagentbench.serve.listener import Listener
from medagentbench.serve.session_mcp import answer_mcp
from medagentbench.simulators.ehr.rest.reply import FHIR_JSON
from medagentbench.simulators.ehr.simulator import EhrSimulator

ROOT = "/sessions"
MAX_BODY_BYTES = 2**20
_ADDRESS = re.compile(rf"({ROOT}/\w+/\w+)(?:/+(.*))?", re.ASCII)
_JSON = {"Content-Type": "application/json"}

Front = Callable[[Request], Awaitable[Response]]


class SessionRoutes:
    """An ASGI application for the paths under `ROOT`. `origin` is the address at which it is served."""

    def __init__(self, origin: str = "") -> None:
        self.origin = origin
        self._fronts: dict[str, Front] = {}

    @contextmanager
    def serve(self, episode: OutsideEpisode) -> Iterator[Addresses]:
        """The addresses work until the block is left."""
        roots: list[str] = []

        def add(name: str, front: Front) -> str:
            roots.append(root := f"{ROOT}/{token_hex(16)}/{name}")
            self._fronts[root] = front
            return self.origin + root

        ehr = episode.session.simulator(EhrSimulator)
        try:
            yield Addresses(
                mcp_url=add("mcp", partial(answer_mcp, tools=episode.session.tools, call=episode.call)),
                fhir_url=f"{add('fhir', partial(_fhir, episode, ehr))}/" if ehr else None,
                finish_url=add("finish", partial(_finish, episode)),
                portal_url=None,
            )
        finally:
            for root in roots:
                del self._fronts[root]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._respond(scope, receive)
        body = response.text.encode(errors="replace")
        headers = [(name.lower().encode(), value.encode()) for name, value in response.headers.items()]
        headers.append((b"content-length", b"%d" % len(body)))
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _respond(self, scope: Scope, receive: Receive) -> Response:
        address = _ADDRESS.fullmatch(scope["raw_path"].decode(errors="replace"))
        if not address or (front := self._fronts.get(address[1])) is None:
            return _refusal(404, "There is no session at this address, or it has ended.")
        body = bytearray()
        while (message := await receive())["type"] == "http.request":
            body += message.get("body", b"")
            if len(body) > MAX_BODY_BYTES:
                return _refusal(413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
            if not message.get("more_body"):
                break
        else:
            return _refusal(400, "The request was cut short.")
        query = scope["query_string"].decode(errors="replace")
        target = (address[2] or "") + (f"?{query}" if query else "")
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        return await front(Request(scope["method"], target, bytes(body), headers, f"{self.origin}{address[1]}/"))


@asynccontextmanager
async def session_server() -> AsyncIterator[SessionRoutes]:
    """On a free port of loopback, in the running event loop."""
    routes = SessionRoutes()
    listener = Listener(routes, 0)
    routes.origin = listener.address
    try:
        yield routes
    finally:
        await listener.close()


async def _fhir(episode: OutsideEpisode, ehr: Simulator, request: Request) -> Response:
    if request.method == "HEAD":  # It would count as a read of what was never sent.
        return _refusal(405, "Use GET.")
    response = await episode.send(ehr, request)
    return response._replace(headers={"Content-Type": f"{FHIR_JSON};charset=utf-8", **response.headers})


async def _finish(episode: OutsideEpisode, request: Request) -> Response:
    usage = 'POST a JSON object such as {"answer": []}.'
    if episode.session.done:
        return _refusal(410, episode.why_ended)
    if request.method != "POST":
        return _refusal(405, usage)
    try:
        arguments = loads(request.body.decode("utf-8-sig"))
    except ValueError as error:
        return _refusal(400, f"The body is not JSON: {error}. {usage}")
    if not isinstance(arguments, dict):
        return _refusal(400, usage)
    text, is_error = await episode.call("finish", arguments)
    if is_error:
        return _refusal(410 if episode.session.done else 422, text.removeprefix("Error: "))
    return Response(200, dumps({"message": text}), _JSON)


def _refusal(status: int, message: str) -> Response:
    return Response(status, dumps({"error": message}), _JSON)
