"""Criteria on decision support: what an agent did with the cards that it was shown, and what a service returned."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from medagentbench.fhir.codec import dumps
from medagentbench.simulators.cds.config import Hook, Trigger
from medagentbench.simulators.cds.operations import Outcome, in_lower_case
from medagentbench.simulators.exchange import Json
from medagentbench.workbench.criteria.criterion import Count, Criterion, Finding, Work, counted
from medagentbench.workbench.evidence import AGENT, Event
from medagentbench.workbench.sandboxes.cds import TRIGGER, CdsSandbox

Words = Annotated[str | None, Field(min_length=1, description="Text that it must contain, in any letter case.")]
Indicator = Literal["info", "warning", "critical"]


def _as_list(indicators: object) -> object:
    return [in_lower_case(each) for each in (indicators if isinstance(indicators, list) else [indicators])]


class _CardCriterion(Criterion):
    """A card matches if it has all that is given."""

    hook: Hook | None = None
    patient_id: str | None = Field(default=None, min_length=1, description="The patientId of the hook's context.")
    service: str | None = Field(default=None, min_length=1, description="The id of the service.")
    summary: Words = None
    detail: Words = None
    source: Words = None
    indicator: Annotated[list[Indicator], BeforeValidator(_as_list), Field(min_length=1)] | None = Field(
        default=None, description="One indicator, or a list of those that will do."
    )
    count: Count = None

    @property
    def needs(self) -> str:
        return CdsSandbox.type

    def _covers(self, hook: object, patient_id: object) -> bool:
        wanted = self.patient_id and self.patient_id.removeprefix("Patient/")
        return self.hook in (None, hook) and wanted in (None, patient_id)

    def _matches(self, card: Json) -> bool:
        source = card.get("source")
        return (
            self.service in (None, card["service"])
            and (self.indicator is None or card.get("indicator") in self.indicator)
            and _contains(card["summary"], self.summary)
            and _contains(card.get("detail"), self.detail)
            and _contains(source.get("label") if isinstance(source, dict) else source, self.source)
        )


class _Given(NamedTuple):
    """Where the feedback on one card ended up."""

    last: Json
    accepted: list[str]
    events: list[str]


class CdsFeedback(_CardCriterion):
    """A matching card was given this outcome. Only a card's last outcome counts."""

    type: Literal["cds-feedback"]
    outcome: Outcome
    card: str | None = Field(default=None, min_length=1, description="The card's uuid.")
    suggestion: str | None = Field(
        default=None, min_length=1, description="The uuid of an accepted suggestion, or text in its label."
    )
    override_reason: str | None = Field(
        default=None, min_length=1, description="The code of the reason, or text in its display or the comment."
    )

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if self.suggestion and self.outcome != "accepted":
            raise ValueError("suggestion goes only with the outcome accepted")
        if self.override_reason and self.outcome == "accepted":
            raise ValueError("override_reason does not go with the outcome accepted")
        return self

    async def check(self, work: Work) -> Finding:
        given = _feedback_by_card(work.events)
        found = [each for each in given if self._is_met_by(each)]
        passed, reasoning = counted(len(found), self.count, f"matching card(s) {self.outcome}")
        if not passed:
            outcomes = "; ".join(f"{each.last['card']['summary']!r} was {each.last['outcome']}" for each in given)
            reasoning += f" Feedback given: {outcomes or 'none'}."
        return Finding(passed, reasoning, list(dict.fromkeys(id_ for each in found or given for id_ in each.events)))

    def _is_met_by(self, given: _Given) -> bool:
        feedback, card = given.last, given.last["card"]
        accepted = [each for each in card.get("suggestions", ()) if each["uuid"] in given.accepted]
        return (
            feedback["outcome"] == self.outcome
            and self._covers(feedback["hook"], feedback.get("patientId"))
            and self._matches(card)
            and self.card in (None, card["uuid"], feedback["ownUuid"])
            and (self.suggestion is None or any(map(self._is_the_suggestion, accepted)))
            and self._is_the_reason(feedback.get("overrideReason", {}))
        )

    def _is_the_suggestion(self, suggestion: Json) -> bool:
        return suggestion["uuid"] == self.suggestion or _contains(suggestion.get("label"), self.suggestion)

    def _is_the_reason(self, reason: Json) -> bool:
        coding = reason.get("reason", {})
        texts = coding.get("display"), reason.get("userComment")
        is_the_code = "code" in coding and str(coding["code"]) == self.override_reason
        return is_the_code or any(_contains(text, self.override_reason) for text in texts)


class CdsCard(_CardCriterion):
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
            fired = _with_details(work.events, "calls", AGENT)
            return [event for event, at in fired if at["calls"] and self._covers(at["hook"], at.get("patientId"))]
        # Each registration fires every trigger again, and a service is judged as it was last registered.
        fired = _with_details(work.events, "calls", TRIGGER)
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


def _with_details(events: Sequence[Event], key: str, actor: str) -> Iterator[tuple[Event, Json]]:
    for event in events:
        if event.simulator == CdsSandbox.type and event.actor == actor and event.details and key in event.details:
            yield event, event.details


def _feedback_by_card(events: Sequence[Event]) -> list[_Given]:
    given: dict[str, _Given] = {}
    for event, details in _with_details(events, "feedback", AGENT):
        for feedback in details["feedback"]:
            uuid = feedback["card"]["uuid"]
            so_far = given.get(uuid, _Given(feedback, [], []))
            accepted = [suggestion["id"] for suggestion in feedback.get("acceptedSuggestions", ())]
            given[uuid] = _Given(feedback, so_far.accepted + accepted, [*so_far.events, event.id])
    return list(given.values())


def _contains(text: object, words: str | None) -> bool:
    return words is None or (isinstance(text, str) and _folded(words) in _folded(text))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
