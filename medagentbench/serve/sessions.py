"""Live sessions over HTTP. Each address holds its own secret, and reaches one front of one session.

async with session_server() as routes:
    with routes.serve(episode) as addresses:
        await agent(episode.prompt, addresses.mcp_url)
"""

import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from secrets import token_hex

from aiohttp import web
from aiohttp.http import HttpProcessingError
from starlette.types import Receive, Scope, Send

from medagentbench.agents.command import Addresses
from medagentbench.agents.outside import OutsideEpisode
from medagentbench.chat.reply import encodable
from medagentbench.core.simulator import Request, Response, Simulator
from medagentbench.fhir.codec import dumps, loads
from medagentbench.serve.portal.app import Portal
from medagentbench.serve.session_mcp import answer_mcp
from medagentbench.simulators.ehr.rest.reply import FHIR_JSON
from medagentbench.simulators.ehr.simulator import EhrSimulator
from medagentbench.simulators.payer.simulator import PayerSimulator

ROOT = "/sessions"
MAX_BODY_BYTES = 2**20
_ADDRESS = re.compile(rf"({ROOT}/\w+/\w+)(?:/+(.*))?", re.ASCII)
_MAX_URL_BYTES = 2**15
_JSON = {"Content-Type": "application/json"}
_logger = logging.getLogger(__name__)
# A request that is not HTTP gets a 400. It is the agent's slip, and needs no traceback in the runner's output.
_logger.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))

Front = Callable[[Request], Awaitable[Response]]


class SessionRoutes:
    """The paths under `ROOT`, served at `origin`. It is also an ASGI application, for another server to mount."""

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

        ehr, payer = episode.session.simulator(EhrSimulator), episode.session.simulator(PayerSimulator)
        try:
            yield Addresses(
                mcp_url=add("mcp", partial(answer_mcp, tools=episode.session.tools, call=episode.call)),
                fhir_url=f"{add('fhir', partial(_fhir, episode, ehr))}/" if ehr else None,
                finish_url=add("finish", partial(_finish, episode)),
                portal_url=f"{add('portal', Portal(payer, partial(episode.send, payer)))}/" if payer else None,
            )
        finally:
            for root in roots:
                del self._fronts[root]

    async def respond(self, request: Request) -> Response:
        """`request.target` is the whole path and query."""
        path, mark, query = request.target.partition("?")
        if not (address := _ADDRESS.fullmatch(path)) or (front := self._fronts.get(address[1])) is None:
            return _refusal(404, "There is no session at this address, or it has ended.")
        if len(request.body) > MAX_BODY_BYTES:
            return _refusal(413, f"The body is over the limit of {MAX_BODY_BYTES:,} bytes.")
        target = (address[2] or "") + (mark + query if query else "")
        return await front(request._replace(target=target, base=f"{self.origin}{address[1]}/"))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = bytearray()
        while True:
            if (message := await receive())["type"] != "http.request":
                return
            body += message.get("body", b"")
            if len(body) > MAX_BODY_BYTES or not message.get("more_body"):
                break
        target = b"?".join((scope["raw_path"], scope["query_string"])).decode(errors="replace")
        given = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        response = await self.respond(Request(scope["method"], target, bytes(body), given))
        text = response.text.encode(errors="replace")
        headers = [(name.lower().encode(), value.encode()) for name, value in response.headers.items()]
        headers.append((b"content-length", b"%d" % len(text)))
        await send({"type": "http.response.start", "status": response.status, "headers": headers})
        await send({"type": "http.response.body", "body": text})


@asynccontextmanager
async def session_server() -> AsyncIterator[SessionRoutes]:
    """On a free port of loopback, in the running event loop. It is aiohttp's server, which costs less than uvicorn."""
    routes = SessionRoutes()

    async def handle(request: web.BaseRequest) -> web.Response:
        body = bytearray()
        try:
            if request.headers.get("expect", "").lower() == "100-continue":
                await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
            while len(body) <= MAX_BODY_BYTES and (part := await request.content.readany()):
                body += part
        except (ConnectionError, web.RequestPayloadError):
            return web.Response(status=400)
        headers = {name.lower(): encodable(value) for name, value in request.headers.items()}
        status, text, sent, *_ = await routes.respond(
            Request(request.method, encodable(request.raw_path), bytes(body), headers)
        )
        return web.Response(status=status, body=text.encode(errors="replace"), headers=sent)

    server = web.Server(handle, access_log=None, logger=_logger, max_line_size=_MAX_URL_BYTES)
    runner = web.ServerRunner(server, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
        routes.origin = "http://{}:{}".format(*runner.addresses[0])
        yield routes
    finally:
        await runner.cleanup()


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
