"""The eleven entities. Storage, MCP tools, REST routes and OpenAPI are all derived from this table."""

from dataclasses import dataclass

from medagentbench.grading.criteria.kinds import CRITERIA
from medagentbench.simulators.fields import Data
from medagentbench.simulators.kinds import ROUTES
from medagentbench.tasks.files.definitions import DatasetFields, EnvironmentFields, SimulatorFields
from medagentbench.workbench import records


@dataclass(frozen=True, eq=False)
class Entity:
    tool: str
    noun: str
    prefix: str
    record: type[records.Stored]
    about: str
    written_as: type[Data] | None = None  # What an author gives. Only such entities can be updated and deleted.
    parent: "Entity | None" = None  # Its record has that entity's id, by which it can be listed.
    bulky: tuple[str, ...] = ()  # Fields that lists leave out.

    @property
    def id_field(self) -> str:
        """What other records call its id."""
        return f"{self.noun.replace(' ', '_')}_id"

    @property
    def path(self) -> str:
        return f"/v1/{self.tool.replace('_', '-')}"


SIMULATORS = Entity(
    "simulators",
    "simulator",
    "sim",
    records.Simulator,
    f"A simulated system: {', '.join(ROUTES)}. It can be linked to any number of environments. Start here.",
    SimulatorFields,
)
ENVIRONMENTS = Entity(
    "environments",
    "environment",
    "env",
    records.Environment,
    "A simulated clinic: at most one simulator of each type, and the datasets that fill them.",
    EnvironmentFields,
)
DATASETS = Entity(
    "datasets",
    "dataset",
    "ds",
    records.Dataset,
    "Patient data: FHIR resources, a Bundle, generated charts or an imported store; and payer members. "
    "Link it with the addDataset action of environments.",
    DatasetFields,
    bulky=("resources", "bundle", "members"),
)
BENCHMARKS = Entity(
    "benchmarks",
    "benchmark",
    "bm",
    records.Benchmark,
    "A set of tasks in one environment. Deleting it deletes its tasks and evals, and keeps its runs.",
    records.NewBenchmark,
    ENVIRONMENTS,
)
TASKS = Entity(
    "tasks",
    "task",
    "task",
    records.Task,
    "One request to the agent. It needs at least one eval before it can be run. Deleting it deletes its evals.",
    records.NewTask,
    BENCHMARKS,
)
EVALS = Entity(
    "evals",
    "eval",
    "eval",
    records.Eval,
    f"One check of a task: a criterion ({', '.join(CRITERIA)}), which is exact and free, or an assert, which a judge "
    "model decides from the logged requests. Prefer a criterion. A good assert states one specific, observable fact: "
    '"A prior authorisation was submitted with CPT code 72148", not "The agent handled the request well". Split two '
    "facts into two evals. A task's score is the weighted mean of its evals, and it passes if the essential ones do: "
    "those with a weight above 0.5, unless `required` says otherwise.",
    records.NewEval,
    TASKS,
)
RUNS = Entity(
    "benchmark_runs",
    "run",
    "run",
    records.Run,
    "One run of a benchmark or a built-in suite, by a model or by a program of your own. Create it, then poll "
    "get until its status is Completed or Failed. To see why it scored as it did, list eval-runs with its runId and "
    "the result fail.",
    parent=BENCHMARKS,
    bulky=("snapshot",),
)
TASK_RUNS = Entity(
    "task-runs",
    "task run",
    "tr",
    records.TaskRun,
    "One task within a run, in a playground of its own. get gives its evidence: every request, with its reply.",
    parent=RUNS,
    bulky=("transcript",),
)
EVAL_RUNS = Entity(
    "eval-runs",
    "eval run",
    "er",
    records.EvalRun,
    "The result of one eval in one task run. get gives its reasoning and the evidence that it rests on.",
    parent=TASK_RUNS,
)
PLAYGROUNDS = Entity(
    "playgrounds",
    "playground",
    "pg",
    records.Playground,
    "A live, private copy of an environment, to try things in while authoring. It lasts until it is torn down or "
    "the workbench stops.",
    parent=ENVIRONMENTS,
)
SANDBOXES = Entity(
    "sandboxes",
    "sandbox",
    "sbx",
    records.Sandbox,
    "One live simulator in a playground. Its url takes the workbench's API key as a bearer token.",
    parent=PLAYGROUNDS,
)

ENTITIES = (
    SIMULATORS,
    ENVIRONMENTS,
    DATASETS,
    BENCHMARKS,
    TASKS,
    EVALS,
    RUNS,
    TASK_RUNS,
    EVAL_RUNS,
    PLAYGROUNDS,
    SANDBOXES,
)
