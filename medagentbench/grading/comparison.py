"""An episode's writes beside those that were called for, for a report to show."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from medagentbench.core.verdict import Verdict
from medagentbench.fhir.resource import Resource
from medagentbench.grading.clinical import Attempt, Pairing, Terms, counted_writes, judge, pair_writes
from medagentbench.grading.orders.fields import OrderContext
from medagentbench.grading.outcome import Outcome

_FULL_WORDING = 2  # The version of the rules whose reasons name drugs and records.


class Comparison(NamedTuple):
    context: OrderContext
    pairs: Sequence[Pairing]
    reworded: Verdict | None = None  # In the words of a later version, where the episode's own are terse.


@runtime_checkable
class ComparesWrites(Protocol):
    """Evidence of a task that calls for a fixed set of writes."""

    def compare_writes(self, rules: str) -> Comparison: ...


def compare(attempt: Attempt, outcomes: Sequence[Outcome], patient: Resource, terms: Terms) -> Comparison:
    """Against the acceptable outcome that the episode came closest to."""
    outcome = outcomes[0]
    if len(outcomes) > 1:
        closest = judge(attempt, outcomes, patient, terms)
        outcome = next(each for each in outcomes if judge(attempt, [each], patient, terms) == closest)
    context = OrderContext(outcome.patient or patient, attempt.task.now, terms.told)
    pairs = pair_writes(counted_writes(attempt), outcome.writes, context)
    if terms.version >= _FULL_WORDING:
        return Comparison(context, pairs)
    return Comparison(context, pairs, judge(attempt, [outcome], patient, terms._replace(version=_FULL_WORDING)))
