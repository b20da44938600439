"""A benchmark with all that it needs, as one tree: what a YAML file holds, and what a run takes as its snapshot."""

import hashlib
import json
from collections import Counter
from typing import Self

from pydantic import Field, model_validator

from medagentbench.grading.criteria.cds_card import CdsCard
from medagentbench.grading.criteria.evals import EvalFields
from medagentbench.simulators.cds.config import CdsConfig
from medagentbench.simulators.fields import SimulatorError, parse
from medagentbench.simulators.kinds import CDS
from medagentbench.tasks.files.definitions import (
    BenchmarkFields,
    DatasetFields,
    EnvironmentFields,
    SimulatorFields,
    TaskFields,
)


class TaskSnapshot(TaskFields):
    evals: list[EvalFields] = Field(default=[])

    @property
    def needs_judge(self) -> bool:
        return any(each.assertion for each in self.evals)


class EnvironmentSnapshot(EnvironmentFields):
    simulators: list[SimulatorFields] = Field(default=[])
    datasets: list[DatasetFields] = Field(default=[])

    @model_validator(mode="after")
    def _one_of_each_type(self) -> Self:
        for name, times in Counter(simulator.type for simulator in self.simulators).items():
            if times > 1:
                raise ValueError(f"it has {times} simulators of type {name}. Keep one")
        return self

    @property
    def checksum(self) -> str:
        """Of all that an agent could notice, and so of no name or description. A store counts by its path."""
        parts = [each.model_dump(exclude={"name", "description"}, exclude_defaults=True) for each in self.datasets]
        configs = {each.type: each.config for each in self.simulators}
        return hashlib.sha256(json.dumps([self.now, configs, parts], sort_keys=True).encode()).hexdigest()[:16]


class BenchmarkSnapshot(BenchmarkFields):
    environment: EnvironmentSnapshot
    tasks: list[TaskSnapshot] = Field(default=[])

    def check_runnable(self, has_judge: bool) -> None:
        """Refuse now what could only end in an error, or in a score that means nothing."""
        if not self.tasks:
            raise SimulatorError("validation_error", f"The benchmark {self.name} has no tasks. Add one")
        types = {simulator.type for simulator in self.environment.simulators}
        for task in self.tasks:
            if not task.evals:
                raise SimulatorError("validation_error", f"The task {task.name} has no evals. Add one")
            if not any(each.weight for each in task.evals):
                raise SimulatorError("validation_error", f"The evals of the task {task.name} all weigh 0. Raise one")
            if problem := _trigger_problem(task, self.environment):
                raise SimulatorError("validation_error", f"The task {task.name} has triggers. {problem}")
            for each in task.evals:
                if remedy := _lack(each, task, types, has_judge):
                    raise SimulatorError("validation_error", f"The eval {each.label} of the task {task.name} {remedy}")


def _trigger_problem(task: TaskFields, environment: EnvironmentSnapshot) -> str | None:
    if not task.triggers:
        return None
    if not (configs := [each.config for each in environment.simulators if each.type == CDS]):
        return "Add a CDS simulator to the environment"
    config = parse(CdsConfig, configs[0])
    return next(filter(None, (config.problem_with(each.hook, each.context) for each in task.triggers)), None)


def _lack(check: EvalFields, task: TaskFields, types: set[str], has_judge: bool) -> str | None:
    if (criterion := check.parsed) is None:
        return None if has_judge else "needs a judge. Start with --judge-model and --judge-base-url, or use a criterion"
    if isinstance(criterion, CdsCard) and (problem := criterion.problem_with(task.triggers)):
        return problem
    needed = criterion.needs
    return None if needed in (None, *types) else f"needs a {needed} simulator. Add one to the environment"
