"""Advice that never came. The simulator logs each failure as it happens, and each success that makes up for one.

Whether an outage spoils a score is for the grader to say: a service that is under test answers for its own faults.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from medagentbench.core.events import AGENT, Event, Exchange
from medagentbench.simulators.cds.services import Call
from medagentbench.simulators.fields import Json


class Outage(NamedTuple):
    reason: str
    is_total: bool  # The agent got no advice, as against less than it might have.


def at_discovery(url: str, failure: str | None) -> Json:
    """For the details of a registration at an address that the task names."""
    if failure is None:
        return {"reached": [url]}
    return {"outages": [{"of": url, "within": url, "reason": f"{url}, which the task names, failed: {failure}"}]}


def at_hook(hook: str, calls: Sequence[Call], gave_cards: bool) -> Json:
    """For the details of a hook."""
    reached, outages = [], []
    for call in calls:
        service = f"{hook} {call.service.url()}"
        if call.advice.error:
            reason = f"The CDS service {call.service.id} failed on {hook}: {call.advice.error}"
            outages.append({"of": service, "within": hook, "reason": reason})
        else:
            reached.append(service)
    return {"reached": [hook, *reached] if reached or gave_cards else [], "outages": outages}


def worst_outage(log: Iterable[Event]) -> Outage | None:
    """Among the agent's own requests. A failure that another attempt got past is none."""
    logged = [each.details or {} for each in log if isinstance(each, Exchange) and each.actor == AGENT]
    reached = {name for details in logged for name in details.get("reached", ())}
    outages = [
        Outage(outage["reason"], is_total=outage["within"] not in reached)
        for details in logged
        for outage in details.get("outages", ())
        if outage["of"] not in reached
    ]
    return max(outages, key=lambda outage: outage.is_total, default=None)
