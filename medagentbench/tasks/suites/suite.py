"""What a suite is, and the kind that is a fixed list of tasks."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import zip_longest
from typing import Protocol

from medagentbench.core.task import Task
from medagentbench.ehr.source import Source
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.source import GeneratedSource
from medagentbench.errors import UsageError
from medagentbench.tasks.catalogue import FAMILIES, Families


class Suite(Protocol):
    name: str
    version: str
    families: Families

    @property
    def tasks(self) -> Sequence[Task]:
        """The selected tasks, interleaved by family."""

    def stream(self) -> Iterator[Task]: ...

    def task(self, task_id: str) -> Task: ...

    def branch(self, task_id: str) -> str | None: ...

    def charts(self, task: Task | None = None) -> Source:
        """The generated charts that a task runs on, or with no task, those of the whole suite."""


class ListedSuite:
    """Every task sees all the suite's patients, whichever tasks are selected."""

    def __init__(
        self,
        name: str,
        version: str,
        tasks: Sequence[Task],
        plans: Callable[[], Sequence[ChartPlan]],
        selection: Collection[str] | None,
        families: Families = FAMILIES,
        branches: Mapping[str, str] | None = None,
    ) -> None:
        self.name, self.version, self.families = name, version, families
        self.size = len(tasks)
        self._by_id = {task.id: task for task in tasks}
        self._plans = plans
        self._branches = branches or {}
        by_family: dict[str, list[Task]] = {}
        for task in tasks:
            by_family.setdefault(task.family, []).append(task)
        self._families = sorted(by_family, key=lambda family: (len(family), family))
        wanted = checked_selection(selection, {*by_family, *self._by_id}, self._known)
        chosen = (
            [task for task in by_family[name] if not wanted or wanted & {name, task.id}] for name in self._families
        )
        self.tasks = [task for round_ in zip_longest(*chosen) for task in round_ if task]

    def stream(self) -> Iterator[Task]:
        return iter(self.tasks)

    def task(self, task_id: str) -> Task:
        if task_id not in self._by_id:
            raise UsageError(f"There is no task {task_id!r}. {self._known}")
        return self._by_id[task_id]

    def branch(self, task_id: str) -> str | None:
        return self._branches.get(task_id)

    def charts(self, task: Task | None = None) -> Source:
        return self._source

    @cached_property
    def _source(self) -> Source:
        return GeneratedSource(self._plans())

    @property
    def _known(self) -> str:
        ids = list(self._by_id)
        examples = ", ".join(ids) if len(ids) <= 12 else f"{ids[0]} to {ids[-1]}"
        return f"Suite {self.name} has the families {', '.join(self._families)}, and the tasks {examples}"


def checked_selection(selection: Collection[str] | None, names: Collection[str], known: str) -> set[str]:
    wanted = {name.strip() for name in selection or ()}
    if unknown := sorted(wanted.difference(names)):
        raise UsageError(f"Unknown name in tasks: {', '.join(map(repr, unknown))}. {known}")
    return wanted
