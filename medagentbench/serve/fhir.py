"""An EHR at `/fhir/` as a plain ASGI application. `benchmarks.serve` shows what FastAPI would add to a search."""

import re
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from typing import Any

from medagentbench.core.simulator import Request, Response
from medagentbench.ehr.capability import SuiteTag
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.errors import EhrError
from medagentbench.fhir.resource import FhirError
from medagentbench.simulators.ehr.rest.api import FhirApi
from medagentbench.simulators.ehr.rest.limits import check_body_size
from medagentbench.simulators.ehr.rest.reply import FHIR_JSON, refusal

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

ROOT = "/fhir"
_PLAIN_ADDRESS = re.compile(r"https?://[\w.:\[\]-]+(/[\w.~%-]+)*/", re.ASCII)
_CONTENT_TYPE = (b"content-type", f"{FHIR_JSON};charset=utf-8".encode())


def create_app(ehr: LocalEhr, suite: SuiteTag | None = None) -> App:
    """Writes last as long as the application does, and never reach `ehr`."""
    api = FhirApi(ehr.overlay(), suite)

    async def app(scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        try:
            reply = await _answer(api, scope, receive)
        except FhirError as error:
            reply = refusal(error)
        except EhrError as error:
            reply = refusal(FhirError(503, str(error), "transient"))
        body = reply.text.encode(errors="replace")
        headers = [_CONTENT_TYPE, (b"content-length", b"%d" % len(body))]
        headers += [(name.lower().encode(), value.encode()) for name, value in reply.headers.items()]
        await send({"type": "http.response.start", "status": reply.status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    return app


async def read_body(receive: Receive) -> bytes:
    """Raises `FhirError` as soon as the body passes the limit, or if the client leaves before its end."""
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        check_body_size(len(body))
        if not message.get("more_body"):
            return bytes(body)
    raise FhirError(400, "The request was cut short.")


async def _answer(api: FhirApi, scope: Message, receive: Receive) -> Response:
    path, query = scope["raw_path"].decode(errors="replace"), scope["query_string"].decode(errors="replace")
    if not f"{path}/".startswith(f"{ROOT}/"):
        raise FhirError(404, f"The FHIR API is at {ROOT}/, as in {ROOT}/metadata.", "not-found")
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    body = b""
    if scope["method"] in ("POST", "PUT"):
        check_body_size(int(headers.get("content-length", 0)))
        body = await read_body(receive)
    target = path.removeprefix(ROOT).lstrip("/") + (f"?{query}" if query else "")
    return await api.respond(Request(scope["method"], target, body, headers, _base(scope, headers)))


def _base(scope: Message, headers: Mapping[str, str]) -> str:
    """The address that the client used, which a proxy in between reports in its own headers."""

    def forwarded(name: str, default: str) -> str:
        return headers.get(f"x-forwarded-{name}", default).partition(",")[0].strip()

    host = forwarded("host", headers.get("host") or "{}:{}".format(*scope["server"]))
    base = f"{forwarded('proto', scope['scheme'])}://{host}{forwarded('prefix', '').rstrip('/')}{ROOT}/"
    if not _PLAIN_ADDRESS.fullmatch(base):
        raise FhirError(400, "The Host and X-Forwarded headers do not make an http or https address.", "invalid")
    return base
