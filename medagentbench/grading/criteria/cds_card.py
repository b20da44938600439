"""The criterion on what a CDS service under test returned."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from medagentbench.fhir.codec import dumps
from medagentbench.grading.criteria.cards import CardCriterion, with_details
from medagentbench.grading.criteria.criterion import Finding, Work, counted
from medagentbench.simulators.cds.config import Trigger
from medagentbench.simulators.exchange import Json
from medagentbench.tasks.files.evidence import AGENT, Event
from medagentbench.tasks.files.sandboxes.cds import TRIGGER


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

    async def check(self, work: Work) -> Finding:
        firings = self._firings(work)
        faults = [fault for event in firings for fault in self._faults(event)]
        cards = [card for event in firings for card in self._returned(event)]
        cited = [event.id for event in firings]
        if not cards and not any(not call.get("error") for event in firings for call in self._calls(event)):
            return Finding(False, f"No hook reached a service that answered. {' '.join(faults)}".strip(), cited)
        passed, reasoning = counted(sum(map(self._matches, cards)), self.count, "matching card(s)")
        if faults and self.count is not None:
            return Finding(False, f"A hook went unanswered, which is not silence. {' '.join(faults)}", cited)
        if not passed:
            shown = "; ".join(f"{card['summary']!r} ({card.get('indicator', 'no indicator')})" for card in cards)
            reasoning = " ".join([reasoning, f"Cards returned: {shown or 'none'}.", *faults])
        return Finding(passed, reasoning, cited)

    def _firings(self, work: Work) -> list[Event]:
        if not (triggers := work.playground.task.triggers if work.playground.task else []):
            fired = with_details(work.events, "calls", AGENT)
            return [event for event, at in fired if at["calls"] and self._covers(at["hook"], at.get("patientId"))]
        # Each registration fires every trigger again, and a service is judged as it was last registered.
        fired = with_details(work.events, "calls", TRIGGER)
        last = {(at["hook"], dumps(event.request["context"])): event for event, at in fired}
        keys = dict.fromkeys((trigger.hook, dumps(trigger.context)) for trigger in self._chosen(triggers))
        return [last[key] for key in keys] if last else []

    def _calls(self, event: Event) -> list[Json]:
        return [call for call in (event.details or {})["calls"] if self.service in (None, call["service"])]

    def _returned(self, event: Event) -> list[Json]:
        uuids = {uuid for call in self._calls(event) for uuid in call["cards"]}
        return [card for card in event.response["cards"] if card["uuid"] in uuids]

    def _faults(self, event: Event) -> list[str]:
        if not (calls := self._calls(event)):
            return [f"{event.id}: no such service is registered for {event.path.removeprefix('/hooks/')}."]
        return [f"{event.id}: {call['service']}: {call['error']}." for call in calls if call.get("error")]
