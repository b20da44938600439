"""A CDS service that a task relies on is infrastructure: advice that never came is not the agent's failing.

A service that is under test is another matter, and its faults are scored. So is an address that the agent got wrong.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from medagentbench.grading.criteria.cards import with_details
from medagentbench.grading.criteria.cds_feedback import CdsFeedback
from medagentbench.grading.criteria.criterion import Criterion
from medagentbench.tasks.files.evidence import AGENT, Event
from medagentbench.tasks.files.snapshot import TaskSnapshot


class Outage(NamedTuple):
    reason: str
    is_total: bool  # The agent got no advice, as against less than it might have.

    def spoils(self, criterion: Criterion | None, passed: bool, events: Sequence[Event]) -> bool:
        """Whether this result may be the outage's doing."""
        if isinstance(criterion, CdsFeedback):
            return not criterion.had_a_card(events) and (not passed or criterion.count == 0)
        return self.is_total and not passed


def outage_in(task: TaskSnapshot, events: Sequence[Event]) -> Outage | None:
    """A fault that a later attempt got past is none."""
    if task.tests_a_service:
        return None
    return _at_registration(task.instruction, events) or _at_a_hook(events)


def _at_registration(instruction: str, events: Sequence[Event]) -> Outage | None:
    given = {url.rstrip("/.,;:!?") for url in re.findall(r"https?://[^\s<>\"'`()]+", instruction)}
    attempts = [(event, at["discoveryUrl"].rstrip("/")) for event, at in with_details(events, "discoveryUrl", AGENT)]
    registered = {url for event, url in attempts if event.status == 200}
    for event, url in attempts:
        if url in given and url not in registered and url.endswith("/cds-services"):
            return Outage(f"{url}, which the task names, failed: {event.response['message']}", is_total=True)
    return None


def _at_a_hook(events: Sequence[Event]) -> Outage | None:
    firings = list(with_details(events, "calls", AGENT))
    calls = [(at["hook"], call) for _, at in firings for call in at["calls"]]
    answered = {(hook, call["url"]) for hook, call in calls if not call.get("error")}
    advised = {hook for hook, _ in answered} | {at["hook"] for event, at in firings if event.response["cards"]}
    outages = [
        Outage(f"The CDS service {call['service']} failed on {hook}: {call['error']}", is_total=hook not in advised)
        for hook, call in calls
        if (hook, call["url"]) not in answered
    ]
    return max(outages, key=lambda outage: outage.is_total, default=None)
