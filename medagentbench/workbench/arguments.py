"""What actions take and give, other than the entities themselves."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from medagentbench.grading.criteria.interaction import Method
from medagentbench.simulators.fields import Data, Id, Json, Name
from medagentbench.tasks.files.definitions import AgentFields, Seconds


class One(Data):
    id: Id


class Paging(Data):
    limit: int = Field(default=50, ge=1, le=500, description="Items a page.")
    cursor: str | None = Field(default=None, pattern=r"^[0-9]{0,18}$", description="The last page's nextCursor.")


class EventPaging(Paging, One):
    pass


class EvalRunQuery(Paging):
    run_id: Id | None = None
    task_run_id: Id | None = None
    result: Literal["pass", "fail", "error"] | None = None


class Deleted(One):
    deleted: bool


class BenchmarkFile(Data):
    yaml: Annotated[str, StringConstraints(strip_whitespace=False)] = Field(description="The text of a benchmark file.")


class Checked(Data):
    problems: list[str] = Field(description="Empty if nothing looks wrong.")


class NewRun(Data):
    benchmark_id: Id | None = None
    suite: Literal["builtin", "extended", "workflows"] | None = Field(default=None, description="In its place.")
    tasks: list[Name] | None = Field(
        default=None, min_length=1, description="Run only these: names or ids, or a suite's families."
    )
    agent: AgentFields | None = Field(default=None, description="The model to run, if not the benchmark's.")
    timeout: Seconds | None = Field(default=None, description="In place of the benchmark's, or of a day for a suite.")
    external: bool = Field(default=False, description="Wait for a program of your own, even if a model is named.")

    @model_validator(mode="after")
    def _names_one_source(self) -> Self:
        if (self.benchmark_id is None) == (self.suite is None):
            raise ValueError("Give either benchmarkId or suite")
        if self.agent and self.external:
            raise ValueError("A run has either an agent or a program of your own. Leave out agent or external")
        return self


class ExportedRun(Data):
    folder: str = Field(description="On the workbench's machine. Give it to `medagentbench report` or `compare`.")


class RunQuery(One):
    snapshot: bool = Field(default=False, description="Add the definitions as they were when the run was created.")


class Completion(One):
    answer: Any = Field(default=None, description="The agent's answer, if the task asks for one.")


class NewPlayground(Data):
    environment_id: Id


class SandboxRequest(One):
    method: Method = "GET"
    path: str = Field(description="What follows the sandbox's url, such as Patient?family=Lee or eligibility.")
    body: Json | None = None


class SandboxReply(Data):
    status: int
    body: Any
