"""The cards that have been shown, each under a uuid of its own, and what feedback each may still take."""

import json
from collections.abc import Container, Set
from dataclasses import dataclass
from uuid import NAMESPACE_URL, uuid5

from medagentbench.simulators.cds.hooks import drafts_in
from medagentbench.simulators.cds.operations import Feedback
from medagentbench.simulators.cds.services import Service
from medagentbench.simulators.fields import Json, SimulatorError

CANNED = "canned"


@dataclass(frozen=True)
class ShownCard:
    card: Json
    hook: str
    patient_id: object
    drafts: set[str]
    service: Service | None
    own_uuid: str | None  # The one that its service gave it.
    own_suggestion_uuids: dict[str, str | None]  # By those that were shown.

    @property
    def uuid(self) -> str:
        return str(self.card["uuid"])

    @property
    def suggestions(self) -> dict[str, Json]:
        return {suggestion["uuid"]: suggestion for suggestion in self.card.get("suggestions", ())}

    def chosen_by(self, feedback: Feedback, accepted: Set[str] | None) -> list[str]:
        """The suggestions that it newly accepts. `accepted` is None while the card has not been accepted."""
        if feedback.outcome != "accepted":
            if accepted is not None:
                raise SimulatorError("conflict", f"The card {self.uuid} was accepted, which can't be taken back")
            return []
        suggestions = self.suggestions
        chosen = list(dict.fromkeys(suggestion.id for suggestion in feedback.accepted_suggestions or ()))
        if (suggestions and not chosen) or not suggestions.keys() >= set(chosen):
            offered = ", ".join(f"{uuid} ({each.get('label')})" for uuid, each in suggestions.items())
            message = f"acceptedSuggestions must name suggestions of this card. It has {offered or 'none'}"
            raise SimulatorError("validation_error", message)
        if self.card.get("selectionBehavior") != "any" and len({*chosen, *(accepted or ())}) > 1:
            if len(chosen) > 1:
                raise SimulatorError("validation_error", "This card is at-most-one: accept a single suggestion")
            raise SimulatorError("conflict", "This card is at-most-one, and another suggestion was already accepted")
        return [uuid for uuid in chosen if uuid not in (accepted or ())]


class ShownCards:
    """The same advice on the same patient is the same card, so firing a hook again can't double an order."""

    def __init__(self) -> None:
        self._by_uuid: dict[str, ShownCard] = {}
        self._uuids: dict[str, str] = {}

    def show(self, given: Json, hook: str, context: Json, service: Service | None) -> Json:
        patient_id = context.get("patientId")
        identity = json.dumps([service and str(service.url()), hook, patient_id, given], sort_keys=True)
        uuid = self._uuids.get(identity) or _unique(given.get("uuid"), self._by_uuid, identity)
        card = given | {"uuid": uuid, "service": service.id if service else CANNED}
        suggestions: dict[str, Json] = {}
        for number, suggestion in enumerate(given.get("suggestions", ())):
            key = _unique(suggestion.get("uuid"), suggestions, f"{uuid}/{number}")
            suggestions[key] = suggestion | {"uuid": key}
        if suggestions:
            card["suggestions"] = list(suggestions.values())
        own = dict(zip(suggestions, map(_own_uuid, given.get("suggestions", ())), strict=True))
        self._uuids[identity] = uuid
        self._by_uuid[uuid] = ShownCard(card, hook, patient_id, drafts_in(context), service, _own_uuid(given), own)
        return card

    def find(self, uuid: str) -> ShownCard:
        if uuid not in self._by_uuid:
            raise SimulatorError("not_found", f"No card {uuid[:100]} was shown. Use the uuid of a card from a hook")
        return self._by_uuid[uuid]


def _own_uuid(given: Json) -> str | None:
    return uuid if isinstance(uuid := given.get("uuid"), str) and uuid.strip() else None


def _unique(wished: object, taken: Container[str], seed: str) -> str:
    if isinstance(wished, str) and wished and wished == wished.strip() and wished not in taken:
        return wished
    return str(uuid5(NAMESPACE_URL, seed))
