"""The criterion that the agent changed nothing but what the task's other evals call for."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.grading.criteria.criterion import Criterion, Finding
from medagentbench.grading.criteria.facts import Attempt, Change
from medagentbench.simulators.payer.operations import RECORD_TYPES

_INQUIRY = "eligibility"  # The payer keeps a record of it, but it changes nothing.
_SHOWN = 10


def _record_type(name: str) -> str:
    if name not in RESOURCE_TYPES and name not in RECORD_TYPES:
        raise ValueError(f"{name[:100]} is no type of record. Spell it as in ServiceRequest or prior_auth")
    return name


class NoOtherChanges(Criterion):
    """Every record that was created, updated or deleted is accounted for by another eval that passed."""

    type: Literal["no-other-changes"]
    ignore: list[Annotated[str, AfterValidator(_record_type)]] = Field(
        default=[], description="Types of record that the agent may write freely, such as Communication."
    )

    def check(self, attempt: Attempt) -> Finding:
        others = {
            name: change
            for name, change in attempt.changes.items()
            if name not in attempt.called_for and change.type not in (_INQUIRY, *self.ignore)
        }
        if not others:
            return Finding(True, "Nothing else was changed.")
        shown = [f"{name} was {_verb(change)}" for name, change in others.items()][:_SHOWN]
        more = f"; and {len(others) - _SHOWN} more" if len(others) > _SHOWN else ""
        reasoning = f"No eval that passed accounts for these changes: {'; '.join(shown)}{more}."
        return Finding(False, reasoning, attempt.writes_to(others.keys()))


def _verb(change: Change) -> str:
    if change.after is None:
        return "deleted" if change.before else "created and then deleted"
    return "updated" if change.before else "created"
