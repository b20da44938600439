"""How a request is decided. A config's ordered rules are one way, and a task may bring a function of its own."""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from medagentbench.simulators.payer.config import PayerConfig, Rule
from medagentbench.simulators.payer.requests import Decision, PriorAuth


class Ruling(NamedTuple):
    status: Decision
    reason: str | None = None
    delay: timedelta = timedelta()  # Until then, the request is pending.
    takes_information: bool = False  # Whether a denial is decided again once information is added.
    overrun: timedelta = timedelta()  # How long after the time that it was promised for it really comes.


Decide = Callable[[PriorAuth], Ruling]
"""Is given a covered member's request as it stands, each time that it changes. Raises `SimulatorError` to refuse."""


def by_rules(config: PayerConfig, request: PriorAuth) -> Ruling:
    default = Rule(decision=config.default_decision, reason="No policy covers this service for these diagnoses")
    rule = next((rule for rule in config.rules if rule.matches(request.cpt_code, request.diagnosis_codes)), default)
    delay = config.delay if rule.delay is None else rule.delay
    if request.urgent and config.urgent_delay is not None:
        delay = min(delay, config.urgent_delay)
    if request.appeal and rule.after_appeal:
        return Ruling(rule.after_appeal, "The appeal was reviewed", delay)
    after_info = rule.after_info or ("pending" if rule.decision == "need_more_info" else None)
    if request.information and after_info and rule is not default and rule.decision != "approved":
        return Ruling(after_info, "The added information was received", delay)
    return Ruling(rule.decision, rule.reason, delay, takes_information=rule.decision == "denied" and bool(after_info))
