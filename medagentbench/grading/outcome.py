"""What a task calls for, given the chart."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from medagentbench.fhir.resource import Resource
from medagentbench.grading.answers import Answer, NoRefusal
from medagentbench.grading.orders.writes import NeededWrite
from medagentbench.grading.reads import RequiredRead


@dataclass(frozen=True)
class Outcome:
    """`branch` names the case of the family's rule. `patient` is whom the writes are for, if not the task's patient."""

    branch: str
    required_reads: Sequence[RequiredRead] = ()
    writes: Sequence[NeededWrite] = ()
    answer: Answer = field(default_factory=NoRefusal)
    patient: Resource | None = None
