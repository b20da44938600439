"""The criterion on what an agent did with the cards that it was shown."""

import re
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from medagentbench.core.events import AGENT
from medagentbench.grading.criteria.cards import CardCriterion, contains, with_details
from medagentbench.grading.criteria.criterion import Finding, counted
from medagentbench.grading.criteria.facts import Attempt
from medagentbench.simulators.cds.operations import Outcome
from medagentbench.simulators.fields import Json


class _Given(NamedTuple):
    """Where the feedback on one card ended up."""

    last: Json
    accepted: list[str]
    events: list[str]


class CdsFeedback(CardCriterion):
    """A matching card was given this outcome. Only a card's last outcome counts."""

    type: Literal["cds-feedback"]
    outcome: Outcome
    card: str | None = Field(default=None, min_length=1, description="The card's uuid, or words of its summary.")
    suggestion: str | None = Field(
        default=None, min_length=1, description="The uuid of an accepted suggestion, or text in its label."
    )
    override_reason: str | None = Field(
        default=None, min_length=1, description="The code of the reason, or text in its display or the comment."
    )

    @model_validator(mode="before")
    @classmethod
    def _card_may_hold_its_fields(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not isinstance(card := given.get("card"), dict):
            return given
        return given | {"card": card.get("uuid")} | {name: value for name, value in card.items() if name != "uuid"}

    @model_validator(mode="after")
    def _can_match(self) -> Self:
        if self.suggestion and self.outcome != "accepted":
            raise ValueError("suggestion goes only with the outcome accepted")
        if self.override_reason and self.outcome == "accepted":
            raise ValueError("override_reason does not go with the outcome accepted")
        return self

    def check(self, attempt: Attempt) -> Finding:
        given = _feedback_by_card(attempt)
        found = [each for each in given if self._is_met_by(each)]
        passed, reasoning = counted(len(found), self.count, f"matching card(s) {self.outcome}")
        if not passed:
            outcomes = "; ".join(f"{each.last['card']['summary']!r} was {each.last['outcome']}" for each in given)
            reasoning += f" Feedback given: {outcomes or 'none'}."
        cited = list(dict.fromkeys(name for each in found or given for name in each.events))
        # One request may accept several cards, and its changes are then accounted for only if all of them match.
        shared = {name for each in given if each not in found and each.accepted for name in each.events}
        own = [attempt.exchanges[name] for each in found for name in each.events if name not in shared]
        return Finding(passed, reasoning, cited, [reference for each in own for reference in each.resources])

    def _is_met_by(self, given: _Given) -> bool:
        feedback, card = given.last, given.last["card"]
        accepted = [each for each in card.get("suggestions", ()) if each["uuid"] in given.accepted]
        return (
            feedback["outcome"] == self.outcome
            and self._covers(feedback["hook"], feedback.get("patientId"))
            and self._matches(card)
            and (self.card in (None, card["uuid"], feedback["ownUuid"]) or self._names(card))
            and (self.suggestion is None or any(map(self._is_the_suggestion, accepted)))
            and self._is_the_reason(feedback.get("overrideReason", {}))
        )

    def _names(self, card: Json) -> bool:
        # Whole words, so that a short uuid is not found inside another card's summary.
        return bool(self.card and re.search(rf"(?<!\w){re.escape(self.card)}(?!\w)", card["summary"], re.IGNORECASE))

    def is_about(self, card: Json) -> bool:
        return self._matches(card) and (self.card in (None, card["uuid"]) or self._names(card))

    def had_a_card(self, attempt: Attempt) -> bool:
        """Whether the agent was shown any card that this is about."""
        return any(
            self.is_about(card)
            for firing in with_details(attempt, "calls", AGENT)
            if self._covers(firing.details["hook"], firing.details.get("patientId"))
            for card in firing.cards
        )

    def _is_the_suggestion(self, suggestion: Json) -> bool:
        return suggestion["uuid"] == self.suggestion or contains(suggestion.get("label"), self.suggestion)

    def _is_the_reason(self, reason: Json) -> bool:
        coding = reason.get("reason", {})
        texts = coding.get("display"), reason.get("userComment")
        is_the_code = "code" in coding and str(coding["code"]) == self.override_reason
        return is_the_code or any(contains(text, self.override_reason) for text in texts)


def _feedback_by_card(attempt: Attempt) -> list[_Given]:
    given: dict[str, _Given] = {}
    for name, _, details in with_details(attempt, "feedback", AGENT):
        for feedback in details["feedback"]:
            uuid = feedback["card"]["uuid"]
            so_far = given.get(uuid, _Given(feedback, [], []))
            accepted = [suggestion["id"] for suggestion in feedback.get("acceptedSuggestions", ())]
            given[uuid] = _Given(feedback, so_far.accepted + accepted, [*so_far.events, name])
    return list(given.values())
