"""The criterion on what a CDS service under test returned."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from medagentbench.core.events import AGENT
from medagentbench.fhir.codec import loads_rendered
from medagentbench.grading.criteria.cards import CardCriterion, Logged, with_details
from medagentbench.grading.criteria.criterion import Finding, counted
from medagentbench.grading.criteria.facts import Attempt
from medagentbench.simulators.cds.config import Trigger
from medagentbench.simulators.cds.simulator import TRIGGER
from medagentbench.simulators.fields import Json


class CdsCard(CardCriterion):
    """Services returned matching cards, to the task's triggers or, if it has none, to the hooks that the agent fired.

    Canned cards don't count. It fails if no hook reached a service, and with `count`, if any went unanswered.
    """

    type: Literal["cds-card"]
    trigger: str | None = Field(default=None, min_length=1, description="The name of one of the task's triggers.")

    def problem_with(self, triggers: Sequence[Trigger]) -> str | None:
        """Why it could never pass in a task that has these triggers."""
        if (triggers or self.trigger) and not self._chosen(triggers):
            names = ", ".join(trigger.name or trigger.hook for trigger in triggers) or "none"
            return f"matches none of the task's triggers ({names}). Check its trigger, hook and patient_id"
        return None

    def _chosen(self, triggers: Sequence[Trigger]) -> list[Trigger]:
        return [
            trigger
            for trigger in triggers
            if self.trigger in (None, trigger.name) and self._covers(trigger.hook, trigger.context.get("patientId"))
        ]

    def check(self, attempt: Attempt) -> Finding:
        firings = self._firings(attempt)
        faults = [fault for firing in firings for fault in self._faults(firing)]
        cards = [card for firing in firings for card in self._returned(firing)]
        cited = [firing.id for firing in firings]
        if not cards and not any(not call.get("error") for firing in firings for call in self._calls(firing)):
            return Finding(False, f"No hook reached a service that answered. {' '.join(faults)}".strip(), cited)
        passed, reasoning = counted(sum(map(self._matches, cards)), self.count, "matching card(s)")
        if faults and self.count is not None:
            return Finding(False, f"A hook went unanswered, which is not silence. {' '.join(faults)}", cited)
        if not passed:
            shown = "; ".join(f"{card['summary']!r} ({card.get('indicator', 'no indicator')})" for card in cards)
            reasoning = " ".join([reasoning, f"Cards returned: {shown or 'none'}.", *faults])
        return Finding(passed, reasoning, cited)

    def _firings(self, attempt: Attempt) -> list[Logged]:
        if not attempt.triggers:
            fired = [each for each in with_details(attempt, "calls", AGENT) if each.details["calls"]]
            return [each for each in fired if self._covers(each.details["hook"], each.details.get("patientId"))]
        # Each registration fires every trigger again, and a service is judged as it was last registered.
        latest_first = list(with_details(attempt, "calls", TRIGGER))[::-1]
        if not latest_first:
            return []
        last = (next(each for each in latest_first if _is_of(each, one)) for one in self._chosen(attempt.triggers))
        return list({firing.id: firing for firing in last}.values())

    def _calls(self, firing: Logged) -> list[Json]:
        return [call for call in firing.details["calls"] if self.service in (None, call["service"])]

    def _returned(self, firing: Logged) -> list[Json]:
        uuids = {uuid for call in self._calls(firing) for uuid in call["cards"]}
        return [card for card in firing.cards if card["uuid"] in uuids]

    def _faults(self, firing: Logged) -> list[str]:
        if not (calls := self._calls(firing)):
            return [f"{firing.id}: no such service is registered for {firing.details['hook']}."]
        return [f"{firing.id}: {call['service']}: {call['error']}." for call in calls if call.get("error")]


def _is_of(firing: Logged, trigger: Trigger) -> bool:
    context = loads_rendered(firing.exchange.request)["context"]
    return bool(firing.details["hook"] == trigger.hook and context == trigger.context)
