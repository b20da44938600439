"""Creating runs, and finding those that are live. A token is kept in memory alone, so it ends with its run."""

import asyncio
import secrets
from functools import partial
from typing import Any

from medagentbench.errors import UsageError
from medagentbench.grading.criteria.criterion import ANSWER
from medagentbench.simulators.exchange import Json, SimulatorError
from medagentbench.simulators.fields import new_id
from medagentbench.tasks.files.definitions import AgentFields
from medagentbench.tasks.files.playground import check_startable
from medagentbench.tasks.files.sandboxes.kinds import KINDS
from medagentbench.tasks.files.site import Site
from medagentbench.tasks.files.snapshot import BenchmarkSnapshot
from medagentbench.workbench import records
from medagentbench.workbench.authoring import Authoring
from medagentbench.workbench.entities import BENCHMARKS, EVAL_RUNS, EVALS, RUNS, TASK_RUNS, TASKS
from medagentbench.workbench.live_run import Attempt, LiveRun, Plan, fail_run
from medagentbench.workbench.playgrounds import Playgrounds
from medagentbench.workbench.settings import Settings
from medagentbench.workbench.store import EntityStore

_WAITING = (
    "No model is named, so this run waits for an agent of your own. With the token as a bearer token: list the task "
    "runs at urls.taskRuns, POST /v1/task-runs/{id}/start, work at the other urls, then POST "
    "/v1/task-runs/{id}/complete"
)


class Runs:
    def __init__(
        self, store: EntityStore, authoring: Authoring, playgrounds: Playgrounds, site: Site, settings: Settings
    ):
        self._store = store
        self._authoring = authoring
        self._playgrounds = playgrounds
        self._site = site
        self._settings = settings
        self._live: dict[str, LiveRun] = {}
        self._by_token: dict[str, LiveRun] = {}
        self._closing: set[asyncio.Task[None]] = set()

    def create(self, benchmark_id: str, external: bool) -> Json:
        blueprint = self._authoring.blueprint(benchmark_id)
        blueprint.check_runnable(has_judge=bool(self._settings.judge_model))
        tasks = self._store.all(TASKS, benchmark_id)
        plan = self._plan(blueprint, benchmark_id, tasks, external)
        run_id = new_id(RUNS.prefix)
        run = records.Run(
            id=run_id,
            benchmark_id=benchmark_id,
            model=plan.player.endpoint.model if plan.player else None,
            judge_model=plan.judge.endpoint.model if plan.judge else None,
            task_runs={"Pending": len(tasks)},
            urls=None if plan.player else self._urls(run_id, plan),
            message=None if plan.player else _WAITING,
            snapshot=blueprint.as_json(),
        )
        with self._store.transaction():
            created = self._store.save(run)
            for task, attempt in zip(tasks, plan.attempts, strict=True):
                about = {"name": task["name"], "instruction": task["instruction"], "now": blueprint.environment.now}
                self._store.save(records.TaskRun(id=attempt.id, run_id=run_id, task_id=task["id"], **about))
        token = f"rt_{secrets.token_urlsafe(32)}"
        self._live[run_id] = LiveRun(run_id, plan, self._store, self._playgrounds, partial(self._forget, run_id, token))
        if plan.player:
            return created
        self._by_token[token] = self._live[run_id]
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
        return self._store.get(TASK_RUNS, task_run_id)

    async def complete(self, task_run_id: str, answer: Any) -> Json:
        await self._run_of(task_run_id).complete(task_run_id, answer)
        return self._store.get(TASK_RUNS, task_run_id)

    def task_run(self, task_run_id: str) -> Json:
        task_run = self._store.get(TASK_RUNS, task_run_id, whole=True)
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
            fail_run(self._store, self._playgrounds, record["id"], reason)

    async def wait_closed(self) -> None:
        await asyncio.gather(*self._closing)

    def _plan(self, blueprint: BenchmarkSnapshot, benchmark_id: str, tasks: list[Json], external: bool) -> Plan:
        environment_id = self._store.get(BENCHMARKS, benchmark_id)["environmentId"]
        world = self._authoring.world(environment_id)
        check_startable(world, self._site)
        attempts = [
            Attempt(new_id(TASK_RUNS.prefix), plan, [each["id"] for each in self._store.all(EVALS, task["id"])])
            for task, plan in zip(tasks, blueprint.tasks, strict=True)
        ]
        agent = blueprint.agent or (AgentFields(model=self._settings.model) if self._settings.model else None)
        try:
            player = self._settings.player(agent) if agent and not external else None
            judge = self._settings.judge() if any(task.needs_judge for task in blueprint.tasks) else None
        except UsageError as error:
            raise SimulatorError("validation_error", str(error)) from None
        return Plan(blueprint, environment_id, world, attempts, player, judge)

    def _urls(self, run_id: str, plan: Plan) -> dict[str, str]:
        address = self._site.address
        routes = [KINDS[name].route for name in plan.world.configs]
        return {"taskRuns": f"{address}{TASK_RUNS.path}?runId={run_id}"} | {
            route: f"{address}{RUNS.path}/{run_id}/{route}/" for route in routes
        }

    def _run_of(self, task_run_id: str) -> LiveRun:
        return self.live(self._store.get(TASK_RUNS, task_run_id)["runId"])

    def _events(self, task_run: Json) -> list[Json]:
        return self._store.database.events_of_playground(task_run["playgroundId"] or "")

    def _forget(self, run_id: str, token: str) -> None:
        self._closing.add(closing := asyncio.create_task(self._live.pop(run_id).close()))
        closing.add_done_callback(self._closing.discard)
        self._by_token.pop(token, None)
