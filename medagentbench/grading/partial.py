"""What a failed episode earns under `reward=partial`, once it has completed, read, and written nothing unwanted."""

from collections.abc import Sequence
from typing import NamedTuple

from medagentbench.grading.orders.writes import DrugOrder, NeededWrite, StatusChange
from medagentbench.grading.outcome import Outcome

FOR_THE_READS = 0.05
_FOR_THE_REST = 0.45
_MOST_WITH_AN_ORDER_LEFT_OUT = 0.25


class Progress(NamedTuple):
    outcome: Outcome
    missing: Sequence[NeededWrite]
    answered: bool  # Whether the answer was accepted.
    said_nothing: bool


def share_of_work(progress: Progress) -> float:
    """Version 2. The reads earn little, and to mislead or to leave a change half made is worse than to stop there."""
    outcome, missing, answered, said_nothing = progress
    if not (answered or said_nothing) or _is_half_changed(outcome.writes, missing):
        return 0.0
    done = len(outcome.writes) - len(missing) + (outcome.answer.required and answered)
    share = done / max(len(outcome.writes) + outcome.answer.required, 1)
    earned = FOR_THE_READS * bool(outcome.required_reads) + _FOR_THE_REST * share
    return min(earned, _MOST_WITH_AN_ORDER_LEFT_OUT) if missing else earned


def share_of_requirements(progress: Progress) -> float:
    """Version 1. An optional answer earns nothing, but a false one is a requirement missed."""
    outcome, missing, answered, _ = progress
    needs_reads = bool(outcome.required_reads)
    asked = needs_reads + len(outcome.writes) + (outcome.answer.required or not answered)
    share = (needs_reads + len(outcome.writes) - len(missing) + (outcome.answer.required and answered)) / asked
    return min(share, _MOST_WITH_AN_ORDER_LEFT_OUT) if missing else share


def _is_half_changed(needed: Sequence[NeededWrite], missing: Sequence[NeededWrite]) -> bool:
    """Whether a drug was stopped without its replacement, or replaced without being stopped."""
    change = [each for each in needed if isinstance(each, DrugOrder | StatusChange)]
    is_replacement = {each.method for each in change} == {"POST", "PUT"}
    return is_replacement and 0 < sum(each in missing for each in change) < len(change)
