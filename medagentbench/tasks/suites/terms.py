"""What the prompt of a task tells an agent. Refusals and verdicts both go by it, and it knows nothing of the chart."""

from medagentbench.core.task import Task
from medagentbench.grading.clinical import Terms
from medagentbench.grading.forms import MOVES
from medagentbench.grading.orders.names import Told
from medagentbench.tasks.authoring.family import NEWEST
from medagentbench.tasks.catalogue import FAMILIES, Families
from medagentbench.tasks.code_names import CODE_NAMES
from medagentbench.tasks.registry import OF_FAMILIES
from medagentbench.tasks.suites.choice import PUBLISHED_FORMAT
from medagentbench.tasks.suites.suite import Suite

TURNS_FOR_REFUSALS = 4
"""One for each of the three writes that a task can need, and one for its answer."""


def rules_version(suite: Suite) -> int:
    """From version 2, the prompt says that what can't be read for certain is sent back."""
    if suite.name in PUBLISHED_FORMAT:
        return 1
    return int(suite.version) if suite.name in OF_FAMILIES else NEWEST


def offers_moves(suite: str) -> bool:
    """Whether its prompt offers to update, to decline and to call a request ambiguous."""
    return suite not in ("builtin", *PUBLISHED_FORMAT)


def terms_of(
    task: Task, version: int, with_moves: bool = True, partial: bool = False, families: Families = FAMILIES
) -> Terms:
    notes = [task.params["note"]] if task.params.get("note") else []
    forms = (*families[task.family].answer_forms(task), *(MOVES if with_moves else ()))
    told = Told(CODE_NAMES, notes, ("subject.display",), f"{task.instruction} {task.context}")
    return Terms(told, forms, version, partial)
