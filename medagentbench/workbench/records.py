"""What the workbench stores and returns, beyond what authors write."""

from typing import Any, Literal

from pydantic import Field

from medagentbench.grading.criteria.evals import EvalFields, EvalResult, Mark
from medagentbench.simulators.fields import Data, Id, Json, timestamp
from medagentbench.tasks.files.definitions import (
    BenchmarkFields,
    DatasetFields,
    EnvironmentFields,
    SimulatorFields,
    TaskFields,
)
from medagentbench.tasks.files.events import Event

Liveness = Literal["Running", "Ended"]


class Stored(Data):
    id: str
    created_at: str = Field(default_factory=timestamp)


class Authored(Stored):
    updated_at: str = Field(default_factory=timestamp)


class NewBenchmark(BenchmarkFields):
    environment_id: Id


class NewTask(TaskFields):
    benchmark_id: Id


class NewEval(EvalFields):
    task_id: Id


class Simulator(SimulatorFields, Authored):
    pass


class Dataset(DatasetFields, Authored):
    pass


class Environment(EnvironmentFields, Authored):
    simulator_ids: list[str] = Field(default=[])
    dataset_ids: list[str] = Field(default=[])


class Benchmark(NewBenchmark, Authored):
    warnings: list[str] | None = Field(default=None, description="From `import`: evals that look mistaken.")


class Task(NewTask, Authored):
    pass


class Eval(NewEval, Authored):
    warnings: list[str] | None = Field(default=None, description="From `create` and `update`: what looks mistaken.")


class SandboxLink(Data):
    id: str
    type: str
    url: str


class Sandbox(Stored):
    playground_id: str
    type: str
    url: str | None = Field(description="Null once it has ended. Its events stay.")
    status: Liveness = "Running"


class Playground(Stored):
    environment_id: str | None
    task_run_id: str | None = None
    status: Liveness = "Running"
    portal_url: str | None = Field(default=None, description="The payer's web pages, while it runs. It needs no key.")
    sandboxes: list[SandboxLink] = Field(default=[])


class _Outcome(Stored):
    score: float | None = Field(default=None, description="From 0 to 1. Null until it has completed, or if it failed.")
    verdict: Mark | None = None
    reason: str | None = Field(default=None, description="Why it failed, or why the agent stopped early.")
    sandboxes: list[SandboxLink] = Field(default=[], description="Those that are live now.")
    ended_at: str | None = None


class Run(_Outcome):
    benchmark_id: str | None
    suite: str | None = None
    status: Literal["Running", "Completed", "Failed"] = "Running"
    model: str | None = Field(description="Null if the agent is a program of your own.")
    judge_model: str | None = None
    task_runs: dict[str, int] = Field(default={}, description="How many have each status.")
    urls: dict[str, str] | None = Field(default=None, description="Where a program of your own works.")
    message: str | None = None
    warnings: list[str] = Field(default=[], description="Evals that look mistaken.")
    error: Literal["timeout"] | None = None
    token: str | None = Field(default=None, description="For that program. Only `create` returns it.")
    snapshot: Json | None = Field(default=None, description="The definitions as they were when it was created.")


class TaskRun(_Outcome):
    run_id: str
    task_id: str
    name: str
    instruction: str
    prompt: str | None = Field(default=None, description="All that a program of your own is told, once it starts.")
    mcp_url: str | None = Field(default=None, description="The task's tools, while it runs. It needs no key.")
    portal_url: str | None = Field(default=None, description="The payer's web pages, likewise.")
    now: str | None = Field(default=None, description="The clinic's time, if the environment sets one.")
    status: Literal["Pending", "Running", "Grading", "Completed", "Failed"] = "Pending"
    playground_id: str | None = None
    answer: Any = None
    transcript: list[Json] | None = Field(default=None, description="What the agent said and was shown.")
    evidence: list[Event] | None = None
    eval_runs: list[Json] | None = None


class EvalRun(EvalResult, Stored):
    task_run_id: str
    task_name: str | None = None
    eval_id: str | None = Field(default=None, description="Null for a check of a built-in suite.")
    assertion: str | None = Field(default=None, alias="assert")
    criterion: Json | None = None
    evidence: list[Json] | None = Field(default=None, description="The events, and the answer, that it rests on.")
