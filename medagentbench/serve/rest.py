"""The workbench's REST API. The credential is checked before anything else, so no route answers without one.

The API key reaches everything. A run's token reaches its own task runs and their sandboxes, and sees only the fields
that an agent needs.
"""

import re
import secrets
from functools import cache

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import compile_path
from starlette.types import Receive, Scope, Send

from medagentbench.fhir.codec import loads
from medagentbench.grading.criteria.evals import explain
from medagentbench.serve.openapi import openapi_document
from medagentbench.serve.replies import Refusal, bearer_token, body_of, forbidden, json_response, unauthorized
from medagentbench.serve.sandbox_routes import Address, address_in, forward, read_by_grant
from medagentbench.simulators.exchange import Json, SimulatorError, parse
from medagentbench.tasks.files.sandboxes.sandbox import Sandbox
from medagentbench.workbench.actions import ACTIONS, Action
from medagentbench.workbench.entities import RUNS, TASK_RUNS
from medagentbench.workbench.live_run import LiveRun
from medagentbench.workbench.workbench import Workbench

_SHOWN_TO_AGENTS = {
    *("id", "runId", "name", "instruction", "now", "status", "answer", "score", "verdict"),
    *("sandboxes", "urls", "taskRuns", "message", "createdAt", "endedAt", "nextCursor"),
}


class RestApi:
    def __init__(self, bench: Workbench, api_key: str) -> None:
        self._bench = bench
        self._api_key = api_key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._respond(Request(scope, receive))
        except Refusal as refusal:
            response = refusal.response
        except SimulatorError as refusal:
            response = json_response(refusal.reply.status, refusal.reply.body)
        except Exception as fault:
            response = json_response(500, {"error": "internal", "message": explain(fault)})
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        token = bearer_token(request)
        run = self._bench.runs.holding(token)
        if run is None and not secrets.compare_digest(token.encode(), self._api_key):
            return await read_by_grant(self._bench.site, request)
        body = await body_of(request)
        if run and not self._bench.runs.holding(token):  # It ended while the body was arriving.
            raise unauthorized()
        if address := address_in(request):
            return await forward(self._sandbox(address, run), request, address, body)
        if (request.method, request.scope["path"]) == ("GET", "/openapi.json"):
            return json_response(200, openapi_document())
        action, in_path = _route(request.method, request.scope["path"])
        if run and action.entity is not TASK_RUNS and (action.entity, action.name) != (RUNS, "get"):
            raise forbidden()
        arguments = _arguments(request, body, in_path)
        if run:
            return json_response(action.status, await self._perform_for(run, action, arguments))
        return json_response(action.status, await action.perform(self._bench, arguments))

    async def _perform_for(self, run: LiveRun, action: Action, arguments: Json) -> Json:
        asked = parse(action.arguments, arguments).as_json()
        if action.name == "list":
            asked.setdefault("runId", run.id)
        if (subject := asked["runId" if action.name == "list" else "id"]) != run.id and subject not in run.attempts:
            raise forbidden()
        return _for_agents(await action.perform(self._bench, asked))

    def _sandbox(self, address: Address, run: LiveRun | None) -> Sandbox:
        if address.by_run:
            if run and run.id != address.id:
                raise forbidden()
            sandboxes = _sole_task_run(self._bench.runs.live(address.id))
        elif run is None:
            sandboxes = [self._bench.open_sandbox(address.id)]
        elif (sandbox := self._bench.site.sandboxes.get(address.id)) and sandbox.playground in run.active.values():
            sandboxes = [sandbox]
        else:
            raise forbidden()
        for sandbox in sandboxes:
            if sandbox.route == address.route:
                return sandbox
        routes = ", ".join(f"/{sandbox.route}/" for sandbox in sandboxes) or "no simulator"
        raise SimulatorError("not_found", f"There is no /{address.route}/ here. It has {routes}")


def _sole_task_run(run: LiveRun) -> list[Sandbox]:
    match list(run.active.values()):
        case [playground]:
            return playground.sandboxes
        case []:
            raise SimulatorError("conflict", "No task run is under way. Start one with POST /v1/task-runs/{id}/start")
    raise SimulatorError(
        "conflict", "Several task runs are under way. Use the sandbox urls that each one's start returned"
    )


def _route(method: str, path: str) -> tuple[Action, Json]:
    matches = [(action, match) for action in ACTIONS if (match := _pattern(action.path).match(path.rstrip("/")))]
    # A fixed word, such as `import`, is not an id.
    matches = [(action, match) for action, match in matches if not match.groups()] or matches
    for action, match in matches:
        if action.method == method:
            return action, match.groupdict()
    if not matches:
        raise SimulatorError("not_found", f"There is no route {path[:200]}. See /openapi.json")
    allowed = ", ".join(action.method for action, _ in matches)
    refusal = Refusal(405, "validation_error", f"This route takes {allowed}")
    refusal.response.headers["Allow"] = allowed
    raise refusal


@cache
def _pattern(path: str) -> re.Pattern[str]:
    return compile_path(path)[0]


def _arguments(request: Request, body: bytes, in_path: Json) -> Json:
    try:
        sent = loads(body.decode("utf-8-sig")) if body.strip() else {}
    except ValueError as error:
        raise SimulatorError("validation_error", f"The body is not valid JSON: {error}") from None
    if not isinstance(sent, dict):
        raise SimulatorError("validation_error", "The body must be a JSON object")
    given = dict(request.query_params) | sent
    if clashing := [name for name, value in in_path.items() if given.get(name, value) != value]:
        raise SimulatorError("validation_error", f"{clashing[0]} differs from the one in the path. Leave it out")
    return given | in_path


def _for_agents(result: Json) -> Json:
    shown = {name: value for name, value in result.items() if name in _SHOWN_TO_AGENTS}
    return {"items": list(map(_for_agents, result["items"]))} | shown if "items" in result else shown
