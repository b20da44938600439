"""Which tasks a suite has: 30 a family if it is frozen, or an endless stream. An id is enough to rebuild a task."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, zip_longest
from typing import NamedTuple

from medagentbench.ehr.synthetic.people import Pool
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.errors import UsageError
from medagentbench.tasks.authoring.workflow.workflow import Workflow
from medagentbench.tasks.weights import Turns, Weights, check_weights, level_name, refuse_weights

FROZEN_TASKS = {1: 3, 2: 3, 3: 6, 4: 8, 5: 10}
_STREAMED = re.compile(r"(.+)_train(?:0|[1-9]\d{0,39})_([1-9]\d{0,17})")


class Recipe(NamedTuple):
    """All that a task is built from."""

    workflow: Workflow
    task_id: str
    level: int
    branch: str
    pool: Pool


@dataclass(frozen=True)
class TaskList:
    name: str
    workflows: Sequence[Workflow]
    version: str = "1"
    endless: bool = False

    @property
    def families(self) -> dict[str, Workflow]:
        return {each.name: each for each in self.workflows if not (self.endless and each.held_out)}

    def recipe(self, task_id: str) -> Recipe:
        if not self.endless:
            workflow = self.families.get(task_id.rpartition("_")[0])
            if workflow and task_id in frozen_recipes(workflow):
                return frozen_recipes(workflow)[task_id]
        elif (match := _STREAMED.fullmatch(task_id)) and match[1] in self.families:
            return streamed_recipe(self.families[match[1]], task_id, int(match[2]))
        first = next(iter(self.families))
        raise UsageError(
            f"There is no family or task {task_id!r}. Suite {self.name} has the families {', '.join(self.families)}, "
            f"and tasks such as {first}_{'train0_' * self.endless}1"
        )

    def selected(
        self, names: Sequence[str] | None, levels: Sequence[int] | None, seed: int, weights: Weights
    ) -> Iterator[Recipe]:
        """The tasks of those families or ids and levels, interleaved by family. Raises `UsageError` at once."""
        wanted = [name.strip() for name in names or self.families]
        singles = [self.recipe(name) for name in dict.fromkeys(wanted) if name not in self.families]
        families = [each for name, each in self.families.items() if name in wanted]
        known = sorted({level for each in self.families.values() for level in each.levels})
        if unknown := set(levels or ()).difference(known):
            raise UsageError(f"There is no level {min(unknown)}. Give one of {', '.join(map(str, known))}")
        chosen = set(levels or known)
        singles = [each for each in singles if each.level in chosen and (self.endless or each.workflow not in families)]
        families = [each for each in families if chosen.intersection(each.levels)]
        if not singles and not families:
            raise UsageError(f"None of {', '.join(wanted)} is at that level. Drop level, or name other tasks")
        if not self.endless:
            refuse_weights(weights, self.name)
            return chain(singles, _frozen(families, chosen))
        selected = [each.name for each in families]
        selected += [level_name(level) for each in families for level in chosen.intersection(each.levels)]
        check_weights(weights, [*self.families, *map(level_name, known)], selected, bool(singles))
        taken = {each.task_id for each in singles}
        return chain(singles, _streamed(families, chosen, seed, weights, taken) if families else ())


def _frozen(families: list[Workflow], levels: set[int]) -> Iterator[Recipe]:
    recipes = [[recipe for recipe in frozen_recipes(each).values() if recipe.level in levels] for each in families]
    return (recipe for round_ in zip_longest(*recipes) for recipe in round_ if recipe)


def _streamed(
    families: list[Workflow], levels: set[int], seed: int, weights: Weights, taken: set[str]
) -> Iterator[Recipe]:
    """Families share the stream by their weights, and a family's levels share its tasks by theirs."""
    by_level = {level: weights.get(level_name(level), 1) for level in sorted(levels)}
    is_staggered = any(level_name(level) in weights for level in levels)
    streams: dict[str, Iterator[Recipe]] = {}
    for workflow in families:
        if own := {level: weight for level, weight in by_level.items() if weight and level in workflow.levels}:
            # Families that all began at the same turn would make runs of one level.
            first_turn = len(streams) if is_staggered else 0
            recipes = _of_family(workflow, Turns(own), first_turn, seed)
            streams[workflow.name] = (recipe for recipe in recipes if recipe.task_id not in taken)
    turns = Turns({name: weights.get(name, 1) for name in streams})
    return (next(streams[name]) for name, _ in map(turns.at, count()))


def _of_family(workflow: Workflow, turns: Turns[int], first_turn: int, seed: int) -> Iterator[Recipe]:
    """A task's number decides its level, so weights only choose among the numbers."""
    levels = sorted(workflow.levels)
    for level, earlier in map(turns.at, count(first_turn)):
        number = earlier * len(levels) + levels.index(level) + 1
        yield streamed_recipe(workflow, f"{workflow.name}_train{seed}_{number}", number)


@cache
def frozen_recipes(workflow: Workflow) -> dict[str, Recipe]:
    """Branches are dealt in turn, and the tasks then shuffled, so that an id says nothing."""
    kinds = [
        (number, level.branches[place % len(level.branches)])
        for number, level in sorted(workflow.levels.items())
        for place in range(FROZEN_TASKS[number])
    ]
    return {
        (task_id := f"{workflow.name}_{number}"): Recipe(workflow, task_id, level, branch, "frozen")
        for number, (level, branch) in enumerate(Rng("frozen workflows", workflow.name).shuffled(kinds), 1)
    }


def streamed_recipe(workflow: Workflow, task_id: str, number: int) -> Recipe:
    """Levels come in turn. The branch is drawn."""
    levels = sorted(workflow.levels)
    level = levels[(number - 1) % len(levels)]
    return Recipe(workflow, task_id, level, Rng("branch", task_id).choice(workflow.levels[level].branches), "train")
