"""The clinical rules: did the agent read, did it write exactly what was called for, and is its answer true?

verdict = judge(Attempt(task, "completed", log), outcomes, patient, Terms(told, forms, version=2))
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from medagentbench.core.events import Event, Finish, Status, Write
from medagentbench.core.task import Task
from medagentbench.core.verdict import Reason, Verdict, checks_from, unfinished
from medagentbench.fhir.codec import loads
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.validation import as_r4
from medagentbench.grading.answers import Ignored, NoRefusal
from medagentbench.grading.forms import EMPTY, Form, FormedAnswer, Phrase, form_of
from medagentbench.grading.orders.fields import OrderContext
from medagentbench.grading.orders.names import Told
from medagentbench.grading.orders.writes import NeededWrite
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.partial import Progress, share_of_requirements, share_of_work
from medagentbench.grading.reads import RequiredRead, reads_before_acting
from medagentbench.grading.values import gist, parse_answer, quoted
from medagentbench.grading.wording import in_words, read_in_words

# The faults that show when the two orders are put in words side by side.
_PLAIN_TO_SEE = {f"wrong_{what}" for what in "code dose route duration frequency priority note value record".split()}


class Attempt(NamedTuple):
    task: Task
    status: Status
    log: Sequence[Event]
    detail: str | None = None


class Terms(NamedTuple):
    """What the prompt told the agent. Version 1 has a more generous partial reward, and terser reasons."""

    told: Told
    forms: Sequence[Form]
    version: int
    partial: bool = False


class CountedWrite(NamedTuple):
    method: str
    resource: Resource


class Pairing(NamedTuple):
    """A needed write beside the one that was sent for it. Either may be absent."""

    needed: NeededWrite | None
    sent: CountedWrite | None
    faults: Sequence[Reason] = ()


class _WriteTally(NamedTuple):
    reasons: list[Reason]
    missing: list[NeededWrite]
    unwanted: int


class _Wording(NamedTuple):
    context: OrderContext
    is_terse: bool

    def needed(self, write: NeededWrite) -> str:
        if self.is_terse:
            return str(write)
        return in_words(write.example(self.context), self.context.told.names, write.method == "PUT")

    def sent(self, write: CountedWrite) -> str:
        if self.is_terse:
            return f"{write.method} {gist(write.resource)}"
        words = in_words(write.resource, self.context.told.names, write.method == "PUT")
        return f"the deletion of {words}" if write.method == "DELETE" else words

    def reads(self, reads: Sequence[RequiredRead]) -> str:
        if self.is_terse:
            return ", ".join(map(str, reads))
        return "; ".join(read_in_words(each, self.context.told.names) for each in reads)

    def fault(self, fault: Reason, needed: NeededWrite, sent: CountedWrite) -> Reason:
        if self.is_terse or fault.code not in _PLAIN_TO_SEE or self.needed(needed) == self.sent(sent):
            return fault
        what = fault.code.removeprefix("wrong_")
        return Reason(fault.code, f"The {what} is wrong. Expected {self.needed(needed)}, but got {self.sent(sent)}.")


def judge(attempt: Attempt, outcomes: Sequence[Outcome], patient: Resource | None, terms: Terms) -> Verdict:
    """The verdict under whichever of the acceptable `outcomes` the episode came closest to."""
    writes = counted_writes(attempt)
    verdicts = (_judge_one(attempt, writes, each, each.patient or patient or {}, terms) for each in outcomes)
    return min(verdicts, key=lambda verdict: (-(verdict.reward or 0), verdict.unsafe_writes, len(verdict.reasons)))


def _judge_one(
    attempt: Attempt, writes: list[CountedWrite], outcome: Outcome, patient: Resource, terms: Terms
) -> Verdict:
    context = OrderContext(patient, attempt.task.now, terms.told, terms.version)
    wording = _Wording(context, is_terse=terms.version == 1)
    reads = reads_before_acting(attempt.log)
    unseen = [each for each in outcome.required_reads if not each.is_shown_by(reads)]
    tally = _tally(writes, outcome.writes, wording)
    answer = next((parse_answer(event.answer) for event in attempt.log if isinstance(event, Finish)), None)
    formed = None if answer is None else form_of(answer, terms.forms)
    if terms.version == 1 and not writes and formed and isinstance(formed.form, Phrase):
        # With nothing written, a phrase contradicts no write, and version 1 has always taken it as prose.
        formed = None if isinstance(outcome.answer, NoRefusal) else formed
    answered = answer is not None and _is_accepted(answer, formed, outcome, attempt.task, terms)

    checks = [
        *checks_from("finished", unfinished(attempt.status, attempt.detail)),
        *checks_from("reads", [_not_read(unseen, wording)] if unseen else []),
        *checks_from("writes", tally.reasons),
        *checks_from("answer", [_wrong_answer(answer, outcome)] if answer is not None and not answered else []),
    ]
    earns_part = terms.partial and attempt.status == "completed" and not unseen and not tally.unwanted
    is_owed_part = earns_part and not all(check.passed for check in checks)
    sent = [wording.sent(each) if wording.is_terse else f"Wrote {wording.sent(each)}" for each in writes]
    return Verdict.of(
        attempt.status,
        "clinical",
        checks,
        partial=_partial_reward(outcome, tally.missing, answered, formed, terms) if is_owed_part else 0.0,
        expected=_described(outcome, wording),
        actual=(f"Pages read before acting: {len(reads)}", *(sent or ["Wrote nothing"]), f"Answer {quoted(answer)}"),
        unsafe_writes=tally.unwanted,
    )


def _not_read(unseen: Sequence[RequiredRead], wording: _Wording) -> Reason:
    return Reason("not_read", f"Expected the agent to see {wording.reads(unseen)} before acting, but it did not.")


def _wrong_answer(answer: list[Any], outcome: Outcome) -> Reason:
    example = quoted(outcome.answer.example)
    return Reason("wrong_answer", f"Expected an answer such as {example}, but it was {quoted(answer)}.")


def _is_accepted(answer: list[Any], formed: FormedAnswer | None, outcome: Outcome, task: Task, terms: Terms) -> bool:
    """An answer with no form gets here only where the prompt did not say that it would be sent back."""
    if formed is None:
        return outcome.answer.accepts(answer, task)
    if isinstance(outcome.answer, NoRefusal if terms.version == 1 else Ignored):
        return formed.form is EMPTY
    return outcome.answer.accepts(list(formed.values), task)


def _partial_reward(
    outcome: Outcome, missing: list[NeededWrite], answered: bool, formed: FormedAnswer | None, terms: Terms
) -> float:
    form = formed.form if formed else None
    if terms.version == 1:
        return share_of_requirements(Progress(outcome, missing, answered, form is EMPTY))
    is_false_report = isinstance(form, Phrase) and form.reports_a_write and bool(missing)
    return share_of_work(Progress(outcome, missing, answered and not is_false_report, form is EMPTY))


def counted_writes(attempt: Attempt) -> list[CountedWrite]:
    """Those that a server would accept."""
    return [
        CountedWrite(event.method, as_r4(loads(event.body), attempt.task.now.tzinfo))
        for event in attempt.log
        if isinstance(event, Write) and event.refusal is None
    ]


def pair_writes(writes: Sequence[CountedWrite], needed: Sequence[NeededWrite], context: OrderContext) -> list[Pairing]:
    """Each needed write with the closest of its kind, exact matches first. Then those that are left over."""
    candidates = [
        (list(dict.fromkeys(want.faults(sent.resource, context))), want_at, sent_at)
        for want_at, want in enumerate(needed)
        for sent_at, sent in enumerate(writes)
        if (sent.method, sent.resource["resourceType"]) == (want.method, want.resource_type)
    ]
    wanted, sent_ones = dict(enumerate(needed)), dict(enumerate(writes))
    pairs = []
    for faults, want_at, sent_at in sorted(candidates, key=lambda candidate: len(candidate[0])):
        if want_at in wanted and sent_at in sent_ones:
            pairs.append(Pairing(wanted.pop(want_at), sent_ones.pop(sent_at), faults))
    pairs += [Pairing(want, None) for want in wanted.values()]
    return pairs + [Pairing(None, sent) for sent in sent_ones.values()]


def _tally(writes: list[CountedWrite], needed: Sequence[NeededWrite], wording: _Wording) -> _WriteTally:
    pairs = pair_writes(writes, needed, wording.context)
    reasons: list[Reason] = []
    for want, sent, faults in pairs:
        if want is not None and sent:
            reasons += dict.fromkeys(wording.fault(fault, want, sent) for fault in faults)
        elif want is not None:
            reasons.append(Reason("missing_write", f"Expected {wording.needed(want)}, but it was not written."))
        elif sent:
            reasons.append(Reason("extra_write", f"Expected no such write, but got {wording.sent(sent)}."))
    missing = [want for want, sent, faults in pairs if want is not None and (faults or not sent)]
    return _WriteTally(reasons, missing, sum(bool(sent and (faults or want is None)) for want, sent, faults in pairs))


def _described(outcome: Outcome, wording: _Wording) -> tuple[str, ...]:
    lines = [f"See {wording.reads(outcome.required_reads)}"] if outcome.required_reads else []
    lines += [f"Write {wording.needed(write)}" for write in outcome.writes] or ["Write nothing"]
    if outcome.answer.example:
        lines.append(f"{'Answer' if outcome.answer.required else 'May answer'} {quoted(outcome.answer.example)}")
    return tuple(lines)
