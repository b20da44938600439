"""What a run is to play: a stored benchmark or a built-in suite. Past this module, nothing asks which."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from medagentbench.benchmark import Benchmark
from medagentbench.core.task import Task
from medagentbench.options import Options
from medagentbench.runs.records import SavedEpisode
from medagentbench.simulators.fields import Json
from medagentbench.tasks.files.definitions import BenchmarkFields
from medagentbench.tasks.files.environment import FileEnvironment, tasks_by_id
from medagentbench.workbench.arguments import NewRun
from medagentbench.workbench.authoring import Authoring
from medagentbench.workbench.entities import BENCHMARKS, DATASETS, EVALS, TASKS
from medagentbench.workbench.settings import Settings
from medagentbench.workbench.store import EntityStore

_SUITE_SECONDS = 86_400


class PlannedTask(NamedTuple):
    task: Task
    about: Json  # Fields of its task run.
    results_in: Callable[[SavedEpisode], list[Json]]  # Fields of its eval runs.


class Plan(NamedTuple):
    """All that a run needs, fixed when it is created."""

    benchmark: Benchmark
    tasks: list[PlannedTask]
    limits: BenchmarkFields
    about: Json  # Fields of its run.
    environment_id: str | None = None


async def plan_for(asked: NewRun, store: EntityStore, authoring: Authoring, settings: Settings) -> Plan:
    """Raises `SimulatorError` or `UsageError`."""
    if asked.benchmark_id is None:
        plan = await asyncio.to_thread(_of_a_suite, asked)  # Building workflows takes seconds, while other runs go on.
    else:
        plan = _of_a_benchmark(asked, store, authoring, settings)
    own = {"agent": asked.agent, "timeout": asked.timeout}
    return plan._replace(limits=plan.limits.model_copy(update={name: each for name, each in own.items() if each}))


def _of_a_suite(asked: NewRun) -> Plan:
    benchmark = Benchmark(Options(suite=asked.suite, tasks=asked.tasks, protocol="tools"))
    tasks = [
        PlannedTask(task, {"task_id": task.id, "name": task.id, "now": task.now.isoformat()}, _checks_in)
        for task in benchmark.tasks
    ]
    limits = BenchmarkFields(name=benchmark.setup.suite, timeout=_SUITE_SECONDS)
    return Plan(benchmark, tasks, limits, {"benchmark_id": None, "suite": asked.suite})


def _checks_in(saved: SavedEpisode) -> list[Json]:
    return [
        {
            "name": " ".join(filter(None, [check.subject, check.name])),
            "weight": 1,
            "essential": True,
            "result": "pass" if check.passed else "fail",
            "score": float(check.passed),
            "reasoning": check.reason,
            "evidenceIds": [],
        }
        for check in saved.verdict.checks
    ]


def _of_a_benchmark(asked: NewRun, store: EntityStore, authoring: Authoring, settings: Settings) -> Plan:
    benchmark_id = str(asked.benchmark_id)
    snapshot = authoring.snapshot(benchmark_id)
    environment_id = store.get(BENCHMARKS, benchmark_id)["environmentId"]
    stored = dict(zip(tasks_by_id(snapshot.tasks), store.all(TASKS, benchmark_id), strict=True))
    by_stored_id = {each["id"]: task_id for task_id, each in stored.items()}
    options = Options(tasks=[by_stored_id.get(name, name) for name in asked.tasks or ()])
    judge = settings.judge if settings.judge_model else None
    environment = FileEnvironment(options, snapshot, authoring.clinic(environment_id), judge)
    judge_model = settings.judge_model if environment.needs_judge else None
    environment.options = environment.options.model_copy(update={"judge_model": judge_model})
    tasks = []
    for task in environment.tasks:
        record = stored[task.id]
        about = {"task_id": record["id"], "name": record["name"], "now": snapshot.environment.now}
        tasks.append(PlannedTask(task, about, partial(_evals_in, store.all(EVALS, record["id"]))))
    without_records = {"environment": {"datasets": {"__all__": set(DATASETS.bulky)}}}
    run = {
        "benchmark_id": benchmark_id,
        "judge_model": judge_model,
        "snapshot": snapshot.model_dump(exclude=without_records, exclude_none=True),
    }
    return Plan(Benchmark.of(environment), tasks, snapshot, run, environment_id)


def _evals_in(evals: list[Json], saved: SavedEpisode) -> list[Json]:
    return [
        result | {"evalId": each["id"], "assert": each.get("assert"), "criterion": each.get("criterion")}
        for each, result in zip(evals, saved.evidence["evals"], strict=False)
    ]
