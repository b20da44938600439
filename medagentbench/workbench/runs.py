"""Creating runs, and finding those that are live. A token is kept in memory alone, so it ends with its run."""

import asyncio
import secrets
from functools import partial
from typing import TYPE_CHECKING, Any

from medagentbench.errors import UsageError
from medagentbench.grading.criteria.criterion import ANSWER
from medagentbench.runs.plan import plan_run
from medagentbench.runs.records import AgentInfo, task_fields
from medagentbench.simulators.fields import Json, SimulatorError, new_id
from medagentbench.simulators.kinds import ROUTES
from medagentbench.tasks.files.definitions import AgentFields
from medagentbench.workbench import records
from medagentbench.workbench.arguments import NewRun
from medagentbench.workbench.authoring import Authoring
from medagentbench.workbench.entities import EVAL_RUNS, RUNS, TASK_RUNS
from medagentbench.workbench.live_run import LiveRun, fail_run
from medagentbench.workbench.plans import Plan, plan_for
from medagentbench.workbench.playgrounds import Playgrounds
from medagentbench.workbench.saved_runs import OWN_PROGRAM, keep_info
from medagentbench.workbench.settings import Settings
from medagentbench.workbench.store import EntityStore

if TYPE_CHECKING:
    from medagentbench.agents.model import ModelAgent

_WAITING = (
    "No model is named, so this run waits for an agent of your own. With the token as a bearer token: list the task "
    "runs at urls.taskRuns, POST /v1/task-runs/{id}/start, work at the other urls, then POST "
    "/v1/task-runs/{id}/complete. Or give an agent the prompt and the mcpUrl that start returns"
)


class Runs:
    def __init__(self, store: EntityStore, authoring: Authoring, playgrounds: Playgrounds, settings: Settings) -> None:
        self._store = store
        self._authoring = authoring
        self._playgrounds = playgrounds
        self._settings = settings
        self._live: dict[str, LiveRun] = {}
        self._by_token: dict[str, LiveRun] = {}
        self._closing: set[asyncio.Task[None]] = set()

    async def create(self, asked: NewRun) -> Json:
        try:
            plan = await plan_for(asked, self._store, self._authoring, self._settings)
            agent = plan.limits.agent or (AgentFields(model=self._settings.model) if self._settings.model else None)
            model = self._settings.agent(agent) if agent and not asked.external else None
        except UsageError as error:
            raise SimulatorError("validation_error", str(error)) from None
        run = LiveRun(new_id(RUNS.prefix), plan, model, self._store, self._playgrounds)
        with self._store.transaction():
            created = self._save(run, plan, model)
        token = f"rt_{secrets.token_urlsafe(32)}"
        self._live[run.id] = run
        run.begin(partial(self._forget, run.id, token))
        if model:
            return created
        self._by_token[token] = run
        return created | {"token": token}

    def holding(self, token: str) -> LiveRun | None:
        return self._by_token.get(token)

    def live(self, run_id: str) -> LiveRun:
        if run := self._live.get(run_id):
            return run
        raise SimulatorError(
            "conflict", f"{run_id} has ended as {self._store.get(RUNS, run_id)['status']}. Create a new run"
        )

    def cancel(self, run_id: str) -> Json:
        self.live(run_id).fail("The run was cancelled")
        return self._store.get(RUNS, run_id)

    def start(self, task_run_id: str) -> Json:
        self._run_of(task_run_id).start(task_run_id)
        return self._with_secret_urls(self._store.get(TASK_RUNS, task_run_id))

    async def complete(self, task_run_id: str, answer: Any) -> Json:
        await self._run_of(task_run_id).complete(task_run_id, answer)
        return self._store.get(TASK_RUNS, task_run_id)

    def task_run(self, task_run_id: str) -> Json:
        task_run = self._with_secret_urls(self._store.get(TASK_RUNS, task_run_id, whole=True))
        return task_run | {"evalRuns": self._store.all(EVAL_RUNS, task_run_id), "evidence": self._events(task_run)}

    def eval_run(self, eval_run_id: str) -> Json:
        eval_run = self._store.get(EVAL_RUNS, eval_run_id)
        task_run = self._store.get(TASK_RUNS, eval_run["taskRunId"])
        items = [*self._events(task_run), {"id": ANSWER, "answer": task_run["answer"]}]
        cited = set(eval_run["evidenceIds"])
        return eval_run | {"evidence": [item for item in items if item["id"] in cited]}

    def fail_all(self, reason: str) -> None:
        """Those of an earlier process too."""
        for run in list(self._live.values()):
            run.fail(reason)
        for record in self._store.database.with_status(RUNS.prefix, "Running"):
            fail_run(self._store, self._playgrounds, record["id"], reason, {})

    async def wait_closed(self) -> None:
        await asyncio.gather(*self._closing)

    def _save(self, run: LiveRun, plan: Plan, model: "ModelAgent | None") -> Json:
        record = records.Run(
            id=run.id,
            model=model.endpoint.model if model else None,
            task_runs={"Pending": len(plan.tasks)},
            urls=None if model else self._urls(run.id, plan),
            message=None if model else _WAITING,
            warnings=list(plan.benchmark.setup.warnings),
            **plan.about,
        )
        created = self._store.save(record)
        for each in run.task_runs.values():
            task, about, _ = each.planned
            self._store.save(records.TaskRun(id=each.id, run_id=run.id, instruction=task.instruction, **about))
        agent = AgentInfo(command=OWN_PROGRAM)
        if model:
            agent = AgentInfo(model=record.model, base_url=model.base_url, sampling=dict(model.endpoint.sampling))
        tasks = {each.id: task_fields(each.planned.task) for each in run.task_runs.values()}
        keep_info(self._store, run.id, plan_run(plan.benchmark, agent), tasks)
        return created

    def _urls(self, run_id: str, plan: Plan) -> dict[str, str]:
        address = self._playgrounds.address
        families = {each.task.family: each.task for each in plan.tasks}
        names = {each.name for task in families.values() for each in plan.benchmark.open(task).simulators}
        return {"taskRuns": f"{address}{TASK_RUNS.path}?runId={run_id}"} | {
            route: f"{address}{RUNS.path}/{run_id}/{route}/" for name, route in ROUTES.items() if name in names
        }

    def _with_secret_urls(self, task_run: Json) -> Json:
        run = self._live.get(task_run["runId"])
        playground = run.active.get(task_run["id"]) if run else None
        return task_run | playground.secret_urls if playground else task_run

    def _run_of(self, task_run_id: str) -> LiveRun:
        return self.live(self._store.get(TASK_RUNS, task_run_id)["runId"])

    def _events(self, task_run: Json) -> list[Json]:
        return self._store.database.events_of_playground(task_run["playgroundId"] or "")

    def _forget(self, run_id: str, token: str) -> None:
        self._closing.add(closing := asyncio.create_task(self._live.pop(run_id).close()))
        closing.add_done_callback(self._closing.discard)
        self._by_token.pop(token, None)
