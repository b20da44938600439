"""What actions take and give, other than the entities themselves."""

from typing import Annotated, Any

from pydantic import Field, StringConstraints

from medagentbench.grading.criteria.interaction import Method
from medagentbench.simulators.exchange import Json
from medagentbench.simulators.fields import Data, Id


class One(Data):
    id: Id


class Paging(Data):
    limit: int = Field(default=50, ge=1, le=500, description="Items a page.")
    cursor: str | None = Field(default=None, pattern=r"^[0-9]{0,18}$", description="The last page's nextCursor.")


class EventPaging(Paging, One):
    pass


class Deleted(One):
    deleted: bool


class BenchmarkFile(Data):
    yaml: Annotated[str, StringConstraints(strip_whitespace=False)] = Field(description="The text of a benchmark file.")


class NewRun(Data):
    benchmark_id: Id
    external: bool = Field(default=False, description="Wait for a program of your own, even if a model is named.")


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
