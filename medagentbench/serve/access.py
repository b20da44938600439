"""Who may ask the workbench what. The credential is checked before anything else, so no route answers without one.

The API key reaches everything. A run's token reaches its own task runs and their sandboxes. The address of a session
is its own credential.
"""

import secrets
from base64 import b64decode
from contextlib import suppress
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from medagentbench.fhir.codec import dumps
from medagentbench.fhir.resource import FhirError
from medagentbench.grading.criteria.evals import explain
from medagentbench.serve.fhir import read_body
from medagentbench.serve.sessions import ROOT, SessionRoutes
from medagentbench.simulators.ehr.rest.limits import check_body_size
from medagentbench.simulators.fields import Json
from medagentbench.workbench.live_run import LiveRun
from medagentbench.workbench.workbench import Workbench

PAGES = "/runs"


class Refusal(Exception):
    """One that only HTTP has, and so has no code among the workbench's four."""

    def __init__(self, status: int, code: str, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.body = {"error": code, "message": message}


class Caller(NamedTuple):
    bench: Workbench
    run: LiveRun | None  # None for the holder of the API key.
    body: bytes


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


def forbidden() -> Refusal:
    return Refusal(403, "forbidden", "This token does not reach that. Keep to the addresses that came with it")


def json_response(status: int, body: Json, **headers: str) -> Response:
    return Response(dumps(body).encode(errors="replace"), status, headers, "application/json")


class Gate:
    def __init__(self, app: ASGIApp, sessions: SessionRoutes, bench: Workbench, api_key: str) -> None:
        self._app = app
        self._sessions = sessions
        self._bench = bench
        self._api_key = api_key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(f"{ROOT}/"):
            await self._sessions(scope, receive, send)
            return
        request = Request(scope, receive)
        try:
            caller = await self._admit(request)
        except Refusal as refusal:
            scheme = 'Basic realm="MedAgentBench workbench"' if _is_a_page(request) else "Bearer"
            challenge = {"WWW-Authenticate": scheme} if refusal.status == 401 else {}
            await json_response(refusal.status, refusal.body, **challenge)(scope, receive, send)
            return
        await self._app({**scope, "caller": caller, "path": scope["path"].rstrip("/") or "/"}, receive, send)

    async def _admit(self, request: Request) -> Caller:
        token = _token_in(request)
        self._run_of(token)
        try:
            check_body_size(int(request.headers.get("content-length", 0)))
            body = await read_body(request.receive)
        except FhirError as error:
            raise Refusal(error.status, "validation_error", str(error)) from None
        return Caller(self._bench, self._run_of(token), body)  # A run may have ended while the body was arriving.

    def _run_of(self, token: str) -> LiveRun | None:
        run = self._bench.runs.holding(token)
        if run is None and not secrets.compare_digest(token.encode(), self._api_key):
            message = "Send `Authorization: Bearer` with the API key, or with the token of a run that has not ended"
            raise Refusal(401, "unauthorized", message)
        return run


def reporting_faults(app: ASGIApp) -> ASGIApp:
    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await app(scope, receive, send)
        except Exception as fault:
            await json_response(500, {"error": "internal", "message": explain(fault)})(scope, receive, send)

    return guarded


def _is_a_page(request: Request) -> bool:
    path = request.scope["path"]
    return request.method == "GET" and (path in ("/", PAGES) or path.startswith(f"{PAGES}/"))


def _token_in(request: Request) -> str:
    """A browser sends a password again by itself, also at another site's bidding. So only the pages take one."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic" and _is_a_page(request):
        with suppress(ValueError):
            return b64decode(token).decode().partition(":")[2]
    return token.strip() if scheme.lower() == "bearer" else ""
