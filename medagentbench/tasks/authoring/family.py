"""What a task family is: its wording, the chart it needs, the outcome it expects, and how to solve it.

A task's params are drawn before its branch is known, so nothing in its wording can give the branch away.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import msgspec

from medagentbench.core.task import Kind, Task
from medagentbench.ehr.protocol import Ehr
from medagentbench.ehr.synthetic.people import Person, Pool, draw_person
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.fhir.resource import Resource
from medagentbench.grading.forms import Form
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.reading import Reading, read_all

P = TypeVar("P", bound=msgspec.Struct)
Figure = int | float
"""A number that keeps its spelling: 40 does not become 40.0."""
VERSIONS = (1, 2)
"""Of the suites `builtin`, `extended` and `train`."""
NEWEST = VERSIONS[-1]
_CODES_IN_VERSION_1 = {
    "306201000": "183548008",  # A referral to urology had the code of an obstetric one.
    "0228-2665-11": "0228-2666-11",  # Gabapentin had a capsule too large for its reduced dose.
}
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
    """Who and when a task is about. `rng` is its random source: one for its params, another for its chart."""

    person: Person
    now: datetime
    pool: Pool
    rng: Rng
    version: int = NEWEST

    def plan(self, person: Person | None = None, **needs: Any) -> ChartPlan:
        """A chart for the task's patient, or for another, with the given fields of `ChartPlan`."""
        seed = self.rng.integer(0, 999_999)
        return ChartPlan(person or self.person, self.now, seed, mixed_sources=self.version > 1, **needs)

    def code(self, code: str) -> str:
        """That code, or the wrong one that this version had in its place."""
        return _CODES_IN_VERSION_1.get(code, code) if self.version == 1 else code

    def someone_else(self) -> Person:
        return draw_person(self.rng, draw_mrn(self.rng, self.pool), self.now, self.pool)


def draw_mrn(rng: Rng, pool: Pool) -> str:
    """The pools differ in length, so they share none."""
    digits = 7 if pool == "frozen" else 10
    return f"S{rng.integer(10 ** (digits - 1), 10**digits - 1)}"


class Case(NamedTuple):
    """What a chart is built to show."""

    branch: str
    variant: str = ""


class Family(ABC, Generic[P]):
    name: ClassVar[str]
    title: ClassVar[str]
    kind: ClassVar[Kind]
    branches: ClassVar[Mapping[str, int]]
    """The cases of its rule, and how many of 30 tasks fall in each."""
    variants: ClassVar[Mapping[str, Mapping[str, int]]] = {}
    """From version 2: changes to a chart that leave its branch as it is, and how many tasks of a branch have each."""
    params_type: type[P]
    instructions: ClassVar[Phrasings]
    contexts: ClassVar[Phrasings]
    max_turns: ClassVar[int] = DEFAULT_MAX_TURNS
    ages: ClassVar[tuple[int, int]] = (24, 91)

    def params(self, task: Task) -> P:
        return msgspec.convert(task.params, self.params_type)

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The params of a task in the published format that states none."""
        fields = msgspec.structs.fields(self.params_type)
        return {each.name: each.default for each in fields if each.default not in (msgspec.NODEFAULT, msgspec.UNSET)}

    @abstractmethod
    def draw_params(self, context: TaskContext) -> P:
        """The codes, thresholds and values that the wording states."""

    @abstractmethod
    def build_chart(self, context: TaskContext, params: P, case: Case) -> list[ChartPlan]:
        """The charts that put the task in that case."""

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

    def read_chart(self, task: Task, patient_id: str | None) -> Reading:
        """The reference agent's reads. It then applies the rule to what came back, and to nothing else."""
        records = []
        for search in self.searches(task, patient_id):
            records += yield from read_all(search)
        return records

    def answer_forms(self, task: Task) -> Sequence[Form]:
        """The answers that the wording offers, beside `[]` and the moves. They may not depend on the chart."""
        return ()

    def guess(self, task: Task) -> Outcome:
        """What is likeliest to pass without opening the chart."""
        return Outcome("guess")

    def codes(self, task: Task) -> list[str]:
        """Observation codes that some chart should hold, if the charts are the right ones for the task."""
        return []
