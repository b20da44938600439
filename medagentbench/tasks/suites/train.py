"""The endless `train` stream. A task's id holds all that is needed to make it again, in any process.

`task5_train0_17` is the 17th task of family 5 under seed 0, whichever families are selected.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple, overload
from weakref import WeakValueDictionary

from medagentbench.core.task import Task
from medagentbench.ehr.source import Source
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.ehr.synthetic.source import GeneratedSource
from medagentbench.errors import UsageError
from medagentbench.tasks.authoring.family import NEWEST, Case, Family, TaskContext
from medagentbench.tasks.catalogue import FAMILIES, Families
from medagentbench.tasks.suites.scenario import Scenario, make_scenario
from medagentbench.tasks.suites.suite import checked_selection
from medagentbench.tasks.weights import Turns, Weights, check_weights

_ID = re.compile(r"(.+)_train(0|[1-9]\d{0,39})_([1-9]\d{0,17})")
_BYSTANDERS = 3  # So that a search which forgets the patient finds other people's records.
_VARIED_SHARE = 0.4  # Of the tasks whose branch has variants.


class Stream(NamedTuple):
    """What an endless suite draws its tasks from."""

    name: str
    version: str
    families: Families
    charts_version: int = NEWEST

    def scenario(self, task_id: str) -> Scenario:
        family, case = self.case(task_id)
        return make_scenario(task_id, family, case, "train", Rng(task_id), self.charts_version)

    def case(self, task_id: str) -> tuple[Family[Any], Case]:
        if not (match := _ID.fullmatch(task_id)) or match[1] not in self.families:
            raise UsageError(f"There is no task {task_id!r}. {self.contents}")
        family = self.families[match[1]]
        rng = Rng("branch", task_id)
        case = Case(rng.weighted(family.branches))
        variants = [variant for variant, branches in family.variants.items() if case.branch in branches]
        if self.charts_version > 1 and variants and rng.chance(_VARIED_SHARE):
            case = Case(case.branch, rng.choice(variants))
        return family, case

    @property
    def contents(self) -> str:
        example = list(self.families)[:5][-1]
        return f"Suite {self.name} has the families {', '.join(self.families)}, and tasks such as {example}_train0_1"


class TrainSuite:
    def __init__(
        self,
        seed: int,
        size: int,
        selection: Collection[str] | None,
        version: int = NEWEST,
        among_first: int | None = None,
        stream: Stream | None = None,
        weights: Weights | None = None,
    ) -> None:
        """`among_first` keeps to that many tasks of the whole stream, which is what a server has charts for."""
        stream = stream or Stream("train", str(version), FAMILIES, version)
        self.name, self.version, self.families, self._charts_version = stream
        self._seed, self._stream = seed, stream
        singles = [name for name in selection or () if _ID.fullmatch(name.strip())]
        wanted = checked_selection(selection, {*self.families, *map(str.strip, singles)}, stream.contents)
        self._singles = sorted(wanted - self.families.keys())
        selected = [name for name in self.families if not wanted or name in wanted]
        weights = weights or {}
        check_weights(weights, self.families, selected, bool(self._singles))
        self._turns = Turns({name: weights.get(name, 1) for name in selected}) if selected else None
        self.scenario = lru_cache(256)(stream.scenario)
        self._charts = lru_cache(16)(self._charts_of)
        self._in_use: WeakValueDictionary[str, Source] = WeakValueDictionary()
        for task_id in self._singles:
            self.task(task_id)
        self._end = None if selected else len(self._singles)
        if self._turns and among_first is not None:
            rounds, rest = divmod(among_first, len(self.families))
            served = {name: rounds + (place < rest) for place, name in enumerate(self.families)}
            turns = enumerate(map(self._turns.at, count()), len(self._singles))
            self._end = next(index for index, (name, earlier) in turns if earlier >= served[name])
        self.tasks = _Tasks(self, size if self._end is None else min(size, self._end))

    def stream(self) -> Iterator[Task]:
        return map(self.task_at, count() if self._end is None else range(self._end))

    def task(self, task_id: str) -> Task:
        return self.scenario(task_id).task

    def branch(self, task_id: str) -> str:
        _, case = self._stream.case(task_id)
        return case.branch

    def task_at(self, index: int) -> Task:
        if index < len(self._singles) or not self._turns:
            return self.task(self._singles[index])
        family, earlier = self._turns.at(index - len(self._singles))
        return self.task(f"{family}_train{self._seed}_{earlier + 1}")

    def charts(self, task: Task | None = None) -> Source:
        if task:
            # However many episodes are open, the grader gets the charts that one has already made.
            return self._in_use.get(task.id) or self._in_use.setdefault(task.id, self._charts(task.id))
        plans: dict[str, ChartPlan] = {}
        for each in self.tasks:
            for plan in self.scenario(each.id).plans:
                plans.setdefault(plan.person.mrn, plan)
        return GeneratedSource(plans.values())

    def _charts_of(self, task_id: str) -> Source:
        plans = self.scenario(task_id).plans
        context = TaskContext(plans[0].person, plans[0].now, "train", Rng("bystanders", task_id), self._charts_version)
        bystanders = [context.plan(context.someone_else()) for _ in range(_BYSTANDERS)]
        return GeneratedSource(plans + bystanders)


class _Tasks(Sequence[Task]):
    """The first tasks of the stream, each made when it is asked for."""

    def __init__(self, suite: TrainSuite, size: int) -> None:
        self._suite = suite
        self._indexes = range(size)

    def __len__(self) -> int:
        return len(self._indexes)

    @overload
    def __getitem__(self, index: int) -> Task: ...
    @overload
    def __getitem__(self, index: slice) -> list[Task]: ...
    def __getitem__(self, index: int | slice) -> Task | list[Task]:
        if isinstance(index, slice):
            return [self._suite.task_at(each) for each in self._indexes[index]]
        return self._suite.task_at(self._indexes[index])
