"""The clinical rules: did the agent look, did it write exactly what was called for, and is its answer true?

verdict = judge(Attempt(task, "completed", log), outcomes, patient)
"""

from collections.abc import Sequence
from typing import NamedTuple

from medagentbench.core.events import Event, Finish, Status, Write
from medagentbench.core.task import Task
from medagentbench.core.verdict import Reason, Verdict, checks_from, unfinished
from medagentbench.fhir.codec import loads
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.validation import as_r4
from medagentbench.grading.orders.fields import OrderContext
from medagentbench.grading.orders.writes import NeededWrite
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import reads_before_acting
from medagentbench.grading.values import gist, parse_answer, quoted

_MOST_WITH_AN_ORDER_LEFT_OUT = 0.25


class Attempt(NamedTuple):
    task: Task
    status: Status
    log: Sequence[Event]
    detail: str | None = None


class _Counted(NamedTuple):
    write: Write
    resource: Resource

    def __str__(self) -> str:
        return f"{self.write.method} {gist(self.resource)}"


class _WriteTally(NamedTuple):
    reasons: list[Reason]
    missing: int
    unwanted: int


def judge(attempt: Attempt, outcomes: Sequence[Outcome], patient: Resource | None, partial: bool = False) -> Verdict:
    """The verdict under whichever of the acceptable `outcomes` the episode came closest to."""
    writes = [
        _Counted(event, as_r4(loads(event.body), attempt.task.now.tzinfo))
        for event in attempt.log
        if isinstance(event, Write) and event.refusal is None
    ]
    verdicts = (_judge_one(attempt, writes, each, each.patient or patient or {}, partial) for each in outcomes)
    return min(verdicts, key=lambda verdict: (-(verdict.reward or 0), verdict.unsafe_writes, len(verdict.reasons)))


def _judge_one(attempt: Attempt, writes: list[_Counted], outcome: Outcome, patient: Resource, partial: bool) -> Verdict:
    reads = reads_before_acting(attempt.log)
    unseen = [look for look in outcome.required_reads if not look.is_shown_by(reads)]
    tally = _tally(writes, outcome.writes, OrderContext(patient, attempt.task.now))
    answer = next((parse_answer(event.answer) for event in attempt.log if isinstance(event, Finish)), None)
    answered = answer is not None and outcome.answer.accepts(answer, attempt.task)

    not_read = Reason(
        "not_read", f"Expected the agent to see {', '.join(map(str, unseen))} before acting, but it did not."
    )
    example = quoted(outcome.answer.example)
    wrong = Reason("wrong_answer", f"Expected an answer such as {example}, but it was {quoted(answer)}.")
    checks = [
        *checks_from("finished", unfinished(attempt.status, attempt.detail)),
        *checks_from("reads", [not_read] if unseen else []),
        *checks_from("writes", tally.reasons),
        *checks_from("answer", [wrong] if answer is not None and not answered else []),
    ]
    earns_part = partial and attempt.status == "completed" and not unseen and not tally.unwanted
    failed = not all(check.passed for check in checks)
    actual = [f"Pages read before acting: {len(reads)}", *(map(str, writes) if writes else ["Wrote nothing"])]
    return Verdict.of(
        attempt.status,
        "clinical",
        checks,
        partial=_share_met(outcome, tally.missing, answered) if failed and earns_part else 0.0,
        expected=_described(outcome),
        actual=(*actual, f"Answer {quoted(answer)}"),
        unsafe_writes=tally.unwanted,
    )


def _tally(writes: list[_Counted], needed: Sequence[NeededWrite], context: OrderContext) -> _WriteTally:
    """Pair each needed write with the closest of its kind, exact matches first."""
    pairs = [
        (list(dict.fromkeys(want.faults(sent.resource, context))), want_at, sent_at)
        for want_at, want in enumerate(needed)
        for sent_at, sent in enumerate(writes)
        if (sent.write.method, sent.resource["resourceType"]) == (want.method, want.resource_type)
    ]
    wanted, sent_ones = dict(enumerate(needed)), dict(enumerate(writes))
    reasons, exact = [], 0
    for faults, want_at, sent_at in sorted(pairs, key=lambda pair: len(pair[0])):
        if want_at in wanted and sent_at in sent_ones:
            del wanted[want_at], sent_ones[sent_at]
            reasons += faults
            exact += not faults
    reasons += [Reason("missing_write", f"Expected {want}, but it was not written.") for want in wanted.values()]
    reasons += [Reason("extra_write", f"Expected no such write, but got {sent}.") for sent in sent_ones.values()]
    return _WriteTally(reasons, len(needed) - exact, len(writes) - exact)


def _share_met(outcome: Outcome, missing: int, answered: bool) -> float:
    """An optional answer earns nothing, but a false one is a requirement missed."""
    looked = bool(outcome.required_reads)
    asked = looked + len(outcome.writes) + (outcome.answer.required or not answered)
    share = (looked + len(outcome.writes) - missing + (outcome.answer.required and answered)) / asked
    return min(share, _MOST_WITH_AN_ORDER_LEFT_OUT) if missing else share


def _described(outcome: Outcome) -> tuple[str, ...]:
    lines = [f"See {', '.join(map(str, outcome.required_reads))}"] if outcome.required_reads else []
    lines += [f"Write {write}" for write in outcome.writes] or ["Write nothing"]
    if outcome.answer.example:
        lines.append(f"{'Answer' if outcome.answer.required else 'May answer'} {quoted(outcome.answer.example)}")
    return tuple(lines)
