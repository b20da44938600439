"""Requests to a live sandbox."""

import re
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from medagentbench.serve.replies import Refusal, bearer_token, body_of, forbidden, unauthorized
from medagentbench.tasks.files.evidence import AGENT, SERVICE
from medagentbench.tasks.files.sandboxes.kinds import KINDS
from medagentbench.tasks.files.sandboxes.sandbox import Call, Sandbox
from medagentbench.tasks.files.site import Site

_ROUTES = "|".join(kind.route for kind in KINDS.values())
_ADDRESS = re.compile(rf"(/(sandboxes|v1/benchmark-runs)/([\w-]+)/({_ROUTES}))(?:/+(.*))?", re.ASCII)


class Address(NamedTuple):
    root: str
    by_run: bool
    id: str  # Of the run or of the sandbox.
    route: str
    target: str


def address_in(request: Request) -> Address | None:
    if not (match := _ADDRESS.fullmatch(request.scope["raw_path"].decode(errors="replace"))):
        return None
    query = request.scope["query_string"].decode(errors="replace")
    target = (match[5] or "") + (f"?{query}" if query else "")
    return Address(match[1], match[2] != "sandboxes", match[3], match[4], target)


async def forward(sandbox: Sandbox, request: Request, address: Address, body: bytes, actor: str = AGENT) -> Response:
    # Clients refuse a paging link that does not start with the base that they used, be it localhost or 127.0.0.1.
    host = request.headers.get("host", "")
    origin = f"http://{host}" if re.fullmatch(r"[\w.:\[\]-]+", host, re.ASCII) else sandbox.playground.site.address
    headers = {name: value for name, value in request.headers.items() if name != "authorization"}
    method = "GET" if request.method == "HEAD" else request.method
    answer = await sandbox.send(Call(method, address.target, body, headers, f"{origin}{address.root}/", actor))
    return Response(answer.text.encode(errors="replace"), answer.status, answer.headers, sandbox.media_type)


async def read_by_grant(site: Site, request: Request) -> Response:
    """Answer the holder of a read-only token for one sandbox."""
    if (sandbox := site.granted(bearer_token(request))) is None:
        raise unauthorized()
    address = address_in(request)
    if address is None or address.root != f"/sandboxes/{sandbox.id}/{sandbox.route}":
        raise forbidden()
    is_search = request.method == "POST" and re.fullmatch(r"[A-Za-z]+/_search", address.target.partition("?")[0])
    if request.method not in ("GET", "HEAD") and not is_search:
        raise Refusal(403, "forbidden", "This token is read-only. Suggest a change in a card instead")
    return await forward(sandbox, request, address, await body_of(request), SERVICE)


def granted_app(site: Site) -> ASGIApp:
    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await read_by_grant(site, Request(scope, receive))
        except Refusal as refusal:
            response = refusal.response
        await response(scope, receive, send)

    return app
