"""All that can be asked of the workbench. An action is at once an action of an MCP tool and a REST route."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import Field, create_model
from pydantic.alias_generators import to_camel

from medagentbench.core.simulator import Request
from medagentbench.fhir.codec import dumps
from medagentbench.simulators.fields import Data, Id, Json, SimulatorError, parse
from medagentbench.tasks.files.events import Event, readable
from medagentbench.tasks.files.snapshot import BenchmarkSnapshot
from medagentbench.tasks.files.yaml_file import data_in, to_yaml
from medagentbench.workbench import entities
from medagentbench.workbench.arguments import (
    BenchmarkFile,
    Checked,
    Completion,
    Deleted,
    EvalRunQuery,
    EventPaging,
    ExportedRun,
    NewPlayground,
    NewRun,
    One,
    Paging,
    RunQuery,
    SandboxReply,
    SandboxRequest,
)
from medagentbench.workbench.database import Page
from medagentbench.workbench.entities import Entity
from medagentbench.workbench.saved_runs import saved_run, write_folder
from medagentbench.workbench.workbench import Workbench

Handler = Callable[[Workbench, Any], Json | Awaitable[Json]]


@dataclass(frozen=True)
class Action:
    entity: Entity
    name: str
    summary: str
    route: str  # The method, and the path below the entity's: `POST /{id}/cancel`.
    arguments: type[Data]
    handler: Handler
    returns: type[Data] | None = None  # If not the entity.

    @property
    def method(self) -> str:
        return self.route.partition(" ")[0]

    @property
    def path(self) -> str:
        return self.entity.path + self.route.partition(" ")[2]

    @property
    def status(self) -> int:
        return 201 if self.name in ("create", "import") else 200

    async def perform(self, bench: Workbench, arguments: Json) -> Json:
        """Raises `SimulatorError` with one of the four codes."""
        result = self.handler(bench, parse(self.arguments, arguments))
        return await result if inspect.isawaitable(result) else result


def _shape(name: str, base: type[Data], /, **fields: Any) -> type[Data]:
    return create_model(name, __base__=base, **fields)


def _page_of(item: type[Data]) -> type[Data]:
    return _shape(f"{item.__name__}Page", Data, items=list[item], next_cursor=str | None)  # type: ignore[valid-type]


def _listing(page: Page) -> Json:
    return {"items": page.items, "nextCursor": page.next_cursor and str(page.next_cursor)}


def _list(entity: Entity) -> Action:
    by = entity.parent.id_field if entity.parent else ""

    def handle(bench: Workbench, asked: Paging) -> Json:
        return _listing(bench.store.page(entity, getattr(asked, by, None), int(asked.cursor or 0), asked.limit))

    arguments = _shape(f"List{entity.record.__name__}s", Paging, **({by: (Id | None, None)} if by else {}))
    return Action(entity, "list", "List them, oldest first.", "GET", arguments, handle, _page_of(entity.record))


def _get(entity: Entity, handler: Handler | None = None, arguments: type[Data] = One) -> Action:
    def whole(bench: Workbench, asked: One) -> Json:
        return bench.store.get(entity, asked.id, whole=True)

    return Action(entity, "get", "Fetch one.", "GET /{id}", arguments, handler or whole)


def _authored(entity: Entity) -> Iterator[Action]:
    assert entity.written_as
    optional = {
        name: Annotated[
            field.rebuild_annotation() | None, Field(default=None, alias=field.alias, description=field.description)
        ]
        for name, field in entity.written_as.model_fields.items()
    }

    def create(bench: Workbench, asked: Data) -> Json:
        return bench.authoring.create(entity, asked.as_json())

    def update(bench: Workbench, asked: One) -> Json:
        return bench.authoring.update(entity, asked.id, asked.model_dump(exclude_unset=True))

    def delete(bench: Workbench, asked: One) -> Json:
        return bench.authoring.delete(entity, asked.id)

    changes = _shape(f"{entity.record.__name__}Changes", One, **optional)
    yield Action(entity, "create", "Create one.", "POST", entity.written_as, create)
    yield _get(entity)
    yield _list(entity)
    yield Action(
        entity, "update", "Replace the fields that are given; null clears one.", "PATCH /{id}", changes, update
    )
    yield Action(entity, "delete", "Delete one that is not in use.", "DELETE /{id}", One, delete, Deleted)


def _linking(entity: Entity) -> Iterator[Action]:
    def link(bench: Workbench, asked: One) -> Json:
        return bench.authoring.link(asked.id, entity, getattr(asked, entity.id_field))

    def unlink(bench: Workbench, asked: One) -> Json:
        return bench.authoring.unlink(asked.id, entity, getattr(asked, entity.id_field))

    noun, path = entity.noun.title(), f"/{{id}}/{entity.tool}"
    arguments = _shape(f"{noun}Link", One, **{entity.id_field: Id})
    one = f"DELETE {path}/{{{to_camel(entity.id_field)}}}"
    yield Action(entities.ENVIRONMENTS, f"add{noun}", f"Link a {entity.noun}.", f"POST {path}", arguments, link)
    yield Action(entities.ENVIRONMENTS, f"remove{noun}", f"Unlink a {entity.noun}.", one, arguments, unlink)


async def _export(bench: Workbench, asked: One) -> Json:
    # YAML is slow to read and write, and live runs must not wait for a large file.
    return {"yaml": await asyncio.to_thread(to_yaml, bench.authoring.snapshot(asked.id))}


async def _import(bench: Workbench, asked: BenchmarkFile) -> Json:
    return bench.authoring.adopt(parse(BenchmarkSnapshot, await asyncio.to_thread(data_in, asked.yaml)))


def _export_run(bench: Workbench, asked: One) -> Json:
    run = saved_run(bench.store, asked.id)
    write_folder(run, folder := bench.exports / asked.id)
    return {"folder": str(folder)}


def _eval_runs(bench: Workbench, asked: EvalRunQuery) -> Json:
    for entity, parent_id in ((entities.RUNS, asked.run_id), (entities.TASK_RUNS, asked.task_run_id)):
        if parent_id:
            bench.store.get(entity, parent_id)
    wanted = asked.run_id, asked.task_run_id, asked.result
    return _listing(bench.store.database.eval_runs(*wanted, int(asked.cursor or 0), asked.limit))


def _events(bench: Workbench, asked: EventPaging) -> Json:
    bench.store.get(entities.SANDBOXES, asked.id)
    return _listing(bench.store.database.events_of_sandbox(asked.id, int(asked.cursor or 0), asked.limit))


async def _request(bench: Workbench, asked: SandboxRequest) -> Json:
    sandbox = bench.playgrounds.sandbox(asked.id)
    body = b"" if asked.body is None else dumps(asked.body).encode()
    target = asked.path.removeprefix(sandbox.url[:-1]).lstrip("/")
    answer = await sandbox.send(Request(asked.method, target, body, base=sandbox.url))
    return {"status": answer.status, "body": readable(answer.text)}


ACTIONS = (
    *(action for entity in entities.ENTITIES if entity.written_as for action in _authored(entity)),
    *_linking(entities.SIMULATORS),
    *_linking(entities.DATASETS),
    Action(
        entities.BENCHMARKS,
        "export",
        "Write it, with its environment, tasks and evals, as one YAML file.",
        "GET /{id}/export",
        One,
        _export,
        BenchmarkFile,
    ),
    Action(
        entities.BENCHMARKS,
        "check",
        "Name each eval that looks mistaken, and each task that an idle agent passes. Do this before a run.",
        "GET /{id}/check",
        One,
        lambda bench, asked: bench.authoring.check(asked.id),
        Checked,
    ),
    Action(
        entities.BENCHMARKS,
        "import",
        "Create a benchmark, with its environment, tasks and evals, from a YAML file.",
        "POST /import",
        BenchmarkFile,
        _import,
    ),
    Action(
        entities.RUNS,
        "create",
        "Start a run and return at once. With no model named, it returns urls and a token for a program of your own.",
        "POST",
        NewRun,
        lambda bench, asked: bench.runs.create(asked),
    ),
    _get(entities.RUNS, lambda bench, asked: bench.store.get(entities.RUNS, asked.id, asked.snapshot), RunQuery),
    _list(entities.RUNS),
    Action(
        entities.RUNS,
        "cancel",
        "Stop it. It is then Failed, and its finished tasks keep their results.",
        "POST /{id}/cancel",
        One,
        lambda bench, asked: bench.runs.cancel(asked.id),
    ),
    Action(
        entities.RUNS,
        "export",
        "Write its finished tasks as a folder beside the database, for `report` and `compare`.",
        "POST /{id}/export",
        One,
        _export_run,
        ExportedRun,
    ),
    _list(entities.TASK_RUNS),
    _get(entities.TASK_RUNS, lambda bench, asked: bench.runs.task_run(asked.id)),
    Action(
        entities.TASK_RUNS,
        "start",
        "For a program of your own: open a playground, and get the instruction, the sandboxes and an mcpUrl.",
        "POST /{id}/start",
        One,
        lambda bench, asked: bench.runs.start(asked.id),
    ),
    Action(
        entities.TASK_RUNS,
        "complete",
        "For a program of your own: end the work, and wait for it to be graded.",
        "POST /{id}/complete",
        Completion,
        lambda bench, asked: bench.runs.complete(asked.id, asked.answer),
    ),
    replace(_list(entities.EVAL_RUNS), arguments=EvalRunQuery, handler=_eval_runs),
    _get(entities.EVAL_RUNS, lambda bench, asked: bench.runs.eval_run(asked.id)),
    Action(
        entities.PLAYGROUNDS,
        "create",
        "Start one.",
        "POST",
        NewPlayground,
        lambda bench, asked: bench.playgrounds.create(
            bench.authoring.clinic(asked.environment_id), asked.environment_id
        ),
    ),
    _get(entities.PLAYGROUNDS, lambda bench, asked: bench.playgrounds.get(asked.id)),
    _list(entities.PLAYGROUNDS),
    Action(
        entities.PLAYGROUNDS,
        "teardown",
        "Stop it and drop its state. Its events stay.",
        "POST /{id}/teardown",
        One,
        lambda bench, asked: bench.playgrounds.teardown(asked.id),
    ),
    _get(entities.SANDBOXES),
    _list(entities.SANDBOXES),
    Action(
        entities.SANDBOXES,
        "events",
        "List the requests that it was sent, with their replies.",
        "GET /{id}/events",
        EventPaging,
        _events,
        _page_of(Event),
    ),
    Action(
        entities.SANDBOXES,
        "request",
        "Send it one request, with no need of an HTTP client.",
        "POST /{id}/requests",
        SandboxRequest,
        _request,
        SandboxReply,
    ),
)


def actions_of(entity: Entity) -> list[Action]:
    return [action for action in ACTIONS if action.entity is entity]


def action_named(tool: str, name: object) -> Action:
    offered = {action.name: action for action in ACTIONS if action.entity.tool == tool}
    if not offered:
        tools = ", ".join(entity.tool for entity in entities.ENTITIES)
        raise SimulatorError("not_found", f"There is no tool {tool[:100]}. The tools are {tools}")
    if not isinstance(name, str) or name not in offered:
        raise SimulatorError("validation_error", f"action must be one of {', '.join(offered)}")
    return offered[name]
