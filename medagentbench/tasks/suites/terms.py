"""What the prompt of a task tells an agent. Refusals and verdicts both go by it, and it knows nothing of the chart."""

from medagentbench.core.task import Task
from medagentbench.grading.clinical import Terms
from medagentbench.grading.forms import MOVES
from medagentbench.grading.orders.names import Told
from medagentbench.tasks.catalogue import FAMILIES
from medagentbench.tasks.code_names import CODE_NAMES
from medagentbench.tasks.suites.choice import PUBLISHED_FORMAT
from medagentbench.tasks.suites.suite import Suite

TURNS_FOR_REFUSALS = 4
"""One for each of the three writes that a task can need, and one for its answer."""


def rules_version(suite: Suite) -> int:
    """From version 2, the prompt says that what can't be read for certain is sent back."""
    return 1 if suite.name in PUBLISHED_FORMAT else int(suite.version)


def offers_moves(suite: str) -> bool:
    """Whether its prompt offers to update, to decline and to call a request ambiguous."""
    return suite in ("extended", "train")


def terms_of(task: Task, version: int, with_moves: bool = True, partial: bool = False) -> Terms:
    notes = [task.params["note"]] if task.params.get("note") else []
    forms = (*FAMILIES[task.family].answer_forms(task), *(MOVES if with_moves else ()))
    return Terms(Told(CODE_NAMES, notes), forms, version, partial)
