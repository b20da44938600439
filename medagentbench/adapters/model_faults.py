"""A model call that failed under a harness, judged by the table that `run` uses.

The run is the harness's, and may be training, so a fault in the settings is an `error` that names the remedy.
"""

import re

from medagentbench.agents.provider_faults import MORE_CONTEXT, Cause, Fault, read_answer, remedy_for
from medagentbench.core.environment import Message
from medagentbench.core.session import Session

RETRIES = 4
_QUOTED_CHARS = 400


def answer_in(error: BaseException) -> Message | Fault:
    """What the provider said, from what a framework raised. A call that it could not parse is the model's reply."""
    while error.__cause__ and not hasattr(error, "response"):  # Down to the error of the provider's SDK.
        error = error.__cause__
    if isinstance(status := getattr(error, "status_code", None), int):
        return read_answer(status, getattr(getattr(error, "response", None), "text", str(error)))
    return Fault(Cause.UNKNOWN, 0, repr(error))


def relayed_answer(status: int, text: str) -> Message | Fault:
    """What the provider said, from how verifiers v1 words it."""
    if text.startswith("malformed upstream response"):
        return refused_answer(text)
    return read_answer(status, re.sub(r"^upstream \d+: ", "", text))


def refused_answer(text: str) -> Message | Fault:
    """What the provider said, from pydantic's complaint at a 200 that verifiers would not take."""
    if unknown := re.search(r"finish_reason\n.*input_value='([^'\"\\]*)'", text):
        return read_answer(200, f'{{"choices": [{{"finish_reason": "{unknown[1]}"}}]}}')
    return Fault(Cause.PASSING, 200, text)


def end_at_fault(session: Session, fault: Fault, turns: int, model: str) -> None:
    said = " ".join(fault.message.split())[:_QUOTED_CHARS].rstrip(".")
    if fault.cause is Cause.OVERFLOW and turns:
        session.end("context_limit")
    elif fault.cause is Cause.OVERFLOW:
        session.end("error", f"The first prompt does not fit: {said}. {MORE_CONTEXT}")
    elif fault.cause is Cause.FILTERED:
        session.end("error", f"The provider's content filter stopped the call: {said}.")
    elif fault.cause is Cause.CACHE_FULL:
        session.end("error", f"The server's memory is full: {said}. Run fewer rollouts at once.")
    else:
        remedy = remedy_for(fault, turns > 0, model, "the variable that the harness reads")
        session.end("error", f"The model call failed: {said}. {remedy or ''}".rstrip())
