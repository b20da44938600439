"""The workbench's routes: one for each action, and those of the live sandboxes. `access.py` lets requests in."""

import re
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from starlette.convertors import StringConvertor, register_url_convertor
from starlette.exceptions import HTTPException
from starlette.routing import Match

from medagentbench.core import simulator
from medagentbench.fhir.codec import dumps, loads
from medagentbench.serve.access import Caller, Refusal, caller_of, forbidden, json_response, reporting_faults
from medagentbench.serve.run_pages import add_run_pages
from medagentbench.serve.session_mcp import answer_mcp
from medagentbench.simulators.ehr.rest.reply import FHIR_JSON
from medagentbench.simulators.fields import Data, Json, SimulatorError, parse
from medagentbench.simulators.kinds import FHIR, ROUTES
from medagentbench.workbench.actions import ACTIONS, Action
from medagentbench.workbench.entities import ENTITIES, RUNS, TASK_RUNS
from medagentbench.workbench.live_run import LiveRun
from medagentbench.workbench.playgrounds import Sandbox
from medagentbench.workbench.tools import call_tool, schema_of, tool_specs

_SHOWN_TO_AGENTS = {
    *("id", "runId", "name", "instruction", "prompt", "now", "status", "answer", "score", "verdict"),
    *("sandboxes", "urls", "mcpUrl", "portalUrl", "taskRuns", "message", "createdAt", "endedAt", "nextCursor"),
}
_REFUSALS = {
    400: "validation_error",
    401: "unauthorized: no credential, or one that has ended",
    403: "forbidden: beyond a run's token",
    404: "not_found",
    409: "conflict",
}
_METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]


class Error(Data):
    error: str
    message: str


class _Id(StringConvertor):
    regex = "(?!import$)[^/]+"


class _Route(StringConvertor):
    regex = "|".join(ROUTES.values())


@cache
def rest_app() -> FastAPI:
    """It holds no state: each request carries its `Caller`."""
    register_url_convertor("workbench_id", _Id())
    register_url_convertor("sandbox_route", _Route())
    app = FastAPI(
        title="MedAgentBench workbench",
        version=version("medagentbench"),
        openapi_tags=[{"name": entity.tool, "description": entity.about} for entity in ENTITIES],
        docs_url=None,  # Both of these pages load scripts from another site.
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _no_such_route, SimulatorError: _refused, Refusal: _refused},
    )
    app.add_middleware(reporting_faults)
    for action in ACTIONS:
        _add_action(app, action)
    for root in ("/sandboxes/{sandbox_id}", f"{RUNS.path}/{{run_id}}"):
        for rest in ("", "/{target:path}"):
            app.router.add_route(
                f"{root}/{{route:sandbox_route}}{rest}", _to_a_sandbox, _METHODS, include_in_schema=False
            )
    app.router.add_route("/mcp", _mcp, _METHODS, include_in_schema=False)
    add_run_pages(app)
    return app


def _add_action(app: FastAPI, action: Action) -> None:
    async def endpoint(request: Request) -> Response:
        caller = caller_of(request)
        if caller.run and action.entity is not TASK_RUNS and (action.entity, action.name) != (RUNS, "get"):
            raise forbidden()
        arguments = _arguments(request, caller.body)
        if caller.run:
            result = _for_agents(await action.perform(caller.bench, _within(caller.run, action, arguments)))
        else:
            result = await action.perform(caller.bench, arguments)
        return json_response(action.status, result)

    app.add_api_route(
        action.path.replace("{id}", "{id:workbench_id}"),
        endpoint,
        methods=[action.method],
        status_code=action.status,
        response_model=action.returns or action.entity.record,
        responses={status: {"model": Error, "description": meaning} for status, meaning in _REFUSALS.items()},
        dependencies=[Depends(HTTPBearer(scheme_name="bearer", auto_error=False))],
        operation_id=f"{action.entity.tool}.{action.name}",
        tags=[action.entity.tool],
        summary=action.summary,
        openapi_extra=_inputs(action),
    )


def _inputs(action: Action) -> Json:
    """Arguments are read by `Action.perform`, so that MCP refuses the same ones and 1.50 stays 1.50."""
    schema = schema_of(action.arguments)
    parameters, in_body = [], {}
    for name, field in schema["properties"].items():
        if f"{{{name}}}" in action.path:
            parameters.append({"name": name, "in": "path", "required": True, "schema": field})
        elif action.method == "GET":
            parameters.append({"name": name, "in": "query", "schema": field.get("anyOf", [field])[0]})
        else:
            in_body[name] = field
    if not in_body:
        return {"parameters": parameters}
    required = [name for name in schema.get("required", ()) if name in in_body]
    content = {"application/json": {"schema": schema | {"properties": in_body, "required": required}}}
    return {"parameters": parameters, "requestBody": {"required": bool(required), "content": content}}


def _arguments(request: Request, body: bytes) -> Json:
    try:
        sent = loads(body.decode("utf-8-sig")) if body.strip() else {}
    except ValueError as error:
        raise SimulatorError("validation_error", f"The body is not valid JSON: {error}") from None
    if not isinstance(sent, dict):
        raise SimulatorError("validation_error", "The body must be a JSON object")
    given = dict(request.query_params) | sent
    if clashing := [name for name, value in request.path_params.items() if given.get(name, value) != value]:
        raise SimulatorError("validation_error", f"{clashing[0]} differs from the one in the path. Leave it out")
    return given | request.path_params


def _within(run: LiveRun, action: Action, arguments: Json) -> Json:
    asked = parse(action.arguments, arguments).as_json()
    subject = asked.setdefault("runId", run.id) if action.name == "list" else asked["id"]
    if subject != run.id and subject not in run.task_runs:
        raise forbidden()
    return asked


def _for_agents(result: Json) -> Json:
    shown = {name: value for name, value in result.items() if name in _SHOWN_TO_AGENTS}
    return {"items": list(map(_for_agents, result["items"]))} | shown if "items" in result else shown


async def _to_a_sandbox(request: Request) -> Response:
    caller = caller_of(request)
    sandbox = _sandbox(caller, request.path_params)
    # The target goes on as it was sent, with its escapes. Only then does %26 differ from &.
    steps = request.scope["raw_path"].decode(errors="replace").split("/")
    root = steps[: 5 if "run_id" in request.path_params else 4]
    query = request.scope["query_string"].decode(errors="replace")
    target = "/".join(steps[len(root) :]).lstrip("/") + (f"?{query}" if query else "")
    # Clients refuse a paging link that does not start with the base that they used, be it localhost or 127.0.0.1.
    host = request.headers.get("host", "")
    origin = f"http://{host}" if re.fullmatch(r"[\w.:\[\]-]+", host, re.ASCII) else caller.bench.address
    headers = {name: value for name, value in request.headers.items() if name != "authorization"}
    method = "GET" if request.method == "HEAD" else request.method
    reply = await sandbox.send(simulator.Request(method, target, caller.body, headers, f"{origin}{'/'.join(root)}/"))
    return _sent_on(reply, FHIR_JSON if sandbox.simulator.name == FHIR else "application/json")


def _sandbox(caller: Caller, path: Json) -> Sandbox:
    bench, run = caller.bench, caller.run
    if "run_id" in path:
        if run and run.id != path["run_id"]:
            raise forbidden()
        sandboxes = _of_the_sole_task_run(bench.runs.live(path["run_id"]))
    elif run and all(each.id != path["sandbox_id"] for live in run.active.values() for each in live.sandboxes):
        raise forbidden()
    else:
        sandboxes = [bench.playgrounds.sandbox(path["sandbox_id"])]
    for sandbox in sandboxes:
        if sandbox.route == path["route"]:
            return sandbox
    routes = ", ".join(f"/{sandbox.route}/" for sandbox in sandboxes) or "no simulator"
    raise SimulatorError("not_found", f"There is no /{path['route']}/ here. It has {routes}")


def _of_the_sole_task_run(run: LiveRun) -> list[Sandbox]:
    match list(run.active.values()):
        case [playground]:
            return playground.sandboxes
        case []:
            raise SimulatorError("conflict", "No task run is under way. Start one with POST /v1/task-runs/{id}/start")
    raise SimulatorError(
        "conflict", "Several task runs are under way. Use the sandbox urls that each one's start returned"
    )


async def _mcp(request: Request) -> Response:
    if (caller := caller_of(request)).run:
        raise forbidden()

    async def call(name: str, arguments: Json) -> simulator.ToolResult:
        body, is_error = await call_tool(caller.bench, name, arguments)
        return simulator.ToolResult(dumps(body), is_error)

    asked = simulator.Request(request.method, "", caller.body, request.headers)
    return _sent_on(await answer_mcp(asked, tool_specs(), call), None)


def _sent_on(reply: simulator.Response, media_type: str | None) -> Response:
    return Response(reply.text.encode(errors="replace"), reply.status, reply.headers, media_type)


async def _refused(_: Request, refusal: Any) -> Response:
    return json_response(refusal.status, refusal.body)


async def _no_such_route(request: Request, error: Any) -> Response:
    if error.status_code != 405:
        message = f"There is no route {request.scope['path'][:200]}. See /openapi.json"
        return json_response(404, {"error": "not_found", "message": message})
    routes = [route for route in request.app.routes if route.matches(request.scope)[0] is Match.PARTIAL]
    allowed = ", ".join(method for route in routes for method in sorted(route.methods))
    return json_response(405, {"error": "validation_error", "message": f"This route takes {allowed}"}, Allow=allowed)
