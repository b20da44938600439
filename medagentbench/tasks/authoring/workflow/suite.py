"""A suite of workflows, as a package registers it."""

from collections.abc import Mapping
from typing import Any

from medagentbench.errors import MissingPackageError
from medagentbench.options import Options
from medagentbench.tasks.authoring.workflow.environment import WorkflowEnvironment
from medagentbench.tasks.authoring.workflow.grading import WorkflowEvidence
from medagentbench.tasks.authoring.workflow.task_list import TaskList


class WorkflowSuite(TaskList):
    """Give it a new `version` when its scores change meaning. An `endless` one leaves out held-out families."""

    @property
    def titles(self) -> dict[str, str]:
        return {name: each.title for name, each in self.families.items() if each.title}

    def environment(self, options: Options) -> WorkflowEnvironment:
        return WorkflowEnvironment(self, options)

    def evidence(self, saved: Mapping[str, Any]) -> WorkflowEvidence:
        if (family := saved["task"]["family"]) not in self.families:
            raise MissingPackageError(f"The installed suite {self.name} has no family {family}")
        return WorkflowEvidence.from_json(saved, self.families[family])
