"""What a task calls for, given the chart."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from medagentbench.checks.answers import Answer, NoRefusal
from medagentbench.checks.looks import Look
from medagentbench.checks.orders import NeededWrite
from medagentbench.fhir.resource import Resource


@dataclass(frozen=True)
class Outcome:
    """`branch` names the case of the family's rule. `patient` is whom the writes are for, if not the task's patient."""

    branch: str
    rests_on: Sequence[Look] = ()
    writes: Sequence[NeededWrite] = ()
    answer: Answer = field(default_factory=NoRefusal)
    patient: Resource | None = None
