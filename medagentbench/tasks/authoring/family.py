"""What a task family is: its wording, the chart it needs, the outcome it expects, and how to solve it.

A task is posed before its branch is known, so nothing in its wording can give the branch away.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, NamedTuple

from medagentbench.core.task import Kind, Task
from medagentbench.ehr.protocol import Ehr
from medagentbench.ehr.synthetic.people import Person, Pool, draw_person
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.fhir.resource import Resource
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.reading import Reading, read_all

Params = dict[str, Any]
VERSIONS = (1, 2)
"""Of the suites `builtin`, `extended` and `train`."""
NEWEST = VERSIONS[-1]
DEFAULT_MAX_TURNS = 8
READ_BOTH_WAYS = "read_both_ways"
"""The param that marks a published instruction, which two families word so that either reading must pass."""


class Phrasings(NamedTuple):
    """`str.format` templates over a task's params and `mrn`. Training shares none with a frozen suite."""

    frozen: Sequence[str]
    train: Sequence[str]

    def draw(self, rng: Rng, pool: Pool) -> str:
        return rng.choice(self.frozen if pool == "frozen" else self.train)


@dataclass(frozen=True)
class TaskContext:
    """Who and when a task is about. `rng` is its random source: one for posing it, another for planting it."""

    person: Person
    now: datetime
    pool: Pool
    rng: Rng
    version: int = NEWEST

    def plan(self, person: Person | None = None, **needs: Any) -> ChartPlan:
        """A chart for the task's patient, or for another, with the given fields of `ChartPlan`."""
        return ChartPlan(person or self.person, self.now, self.rng.integer(0, 999_999), **needs)

    def someone_else(self) -> Person:
        return draw_person(self.rng, draw_mrn(self.rng, self.pool), self.now, self.pool)


def draw_mrn(rng: Rng, pool: Pool) -> str:
    """The pools differ in length, so they share none."""
    digits = 7 if pool == "frozen" else 10
    return f"S{rng.integer(10 ** (digits - 1), 10**digits - 1)}"


class Family(ABC):
    name: ClassVar[str]
    title: ClassVar[str]
    kind: ClassVar[Kind]
    branches: ClassVar[Mapping[str, int]]
    """The cases of its rule, and how many of 30 tasks fall in each."""
    instructions: ClassVar[Phrasings]
    contexts: ClassVar[Phrasings]
    defaults: ClassVar[Mapping[str, Any]] = {}
    """The params of a task in the published format that states none."""
    max_turns: ClassVar[int] = DEFAULT_MAX_TURNS
    ages: ClassVar[tuple[int, int]] = (24, 91)

    @abstractmethod
    def draw_params(self, context: TaskContext) -> Params:
        """The codes, thresholds and values that the wording states."""

    @abstractmethod
    def build_chart(self, context: TaskContext, params: Params, branch: str) -> list[ChartPlan]:
        """The charts that put the task in that branch."""

    @abstractmethod
    def expect(self, task: Task, chart: Chart) -> list[Outcome]:
        """The clinical rule. An episode passes if it meets any of these; the first is the plainest."""

    def searches(self, task: Task, patient_id: str | None) -> list[str]:
        """Searches whose matches, with the patient, are all that `expect` needs."""
        return []

    async def gather(self, task: Task, patient_id: str | None, ehr: Ehr) -> list[Resource]:
        """The records that the grader loads."""
        return [record for search in self.searches(task, patient_id) for record in await ehr.find(search)]

    async def gather_fewer(self, task: Task, patient_id: str | None, ehr: Ehr) -> list[Resource]:
        """Records of which `keep` keeps the same. It may rely on the server to search by date correctly."""
        return await self.gather(task, patient_id, ehr)

    def keep(self, task: Task, records: list[Resource]) -> list[Resource]:
        """Those of the gathered records that can bear on the outcome. They are saved with every episode."""
        return records

    def look(self, task: Task, patient_id: str | None) -> Reading:
        """The reference agent's reads. It then applies the rule to what came back, and to nothing else."""
        records = []
        for search in self.searches(task, patient_id):
            records += yield from read_all(search)
        return records

    def guess(self, task: Task) -> Outcome:
        """What is likeliest to pass without opening the chart."""
        return Outcome("guess")

    def codes(self, task: Task) -> list[str]:
        """Observation codes that some chart should hold, if the charts are the right ones for the task."""
        return []
