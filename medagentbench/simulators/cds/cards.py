"""Read what a service answered, leniently, and list where it departs from CDS Hooks 2.0.

Nothing is invented: a card with no indicator is shown with none. To hold a card to the specification, require that
its list of deviations be empty.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from medagentbench.simulators.fields import Json

INDICATORS = ("info", "warning", "critical")
_SUMMARY_LIMIT = 140
_MAX_CARDS = 100
_BEHAVIORS = ("at-most-one", "any")


class Unreadable(ValueError):
    """Too far from the specification to be used at all."""


@dataclass
class Advice:
    """One service's answer to one hook."""

    cards: list[Json] = field(default_factory=list)
    system_actions: list[Json] = field(default_factory=list)
    deviations: list[str] = field(default_factory=list)
    error: str | None = None  # The cards that could be read still count.


def read_advice(body: object) -> Advice:
    if not isinstance(body, dict):
        return Advice(error="The answer is not a JSON object")
    advice = Advice()
    actions, extension = body.get("systemActions"), body.get("extension")
    if not actions and isinstance(extension, dict) and (actions := extension.get("systemActions")):
        advice.deviations.append("systemActions is inside extension")
    advice.system_actions = _objects(actions, "systemActions", advice.deviations)
    cards = body.get("cards")
    if cards is None and advice.system_actions:
        advice.deviations.append("cards is missing")
    elif not isinstance(cards, list):
        advice.error = "The answer has no list of cards"
    elif len(cards) > _MAX_CARDS:
        advice.error = f"The answer is over the limit of {_MAX_CARDS} cards"
    else:
        for number, given in enumerate(cards):
            try:
                card, deviations = read_card(given)
            except Unreadable as error:
                advice.error = f"cards[{number}] was dropped: {error}"
                continue
            advice.cards.append(card)
            advice.deviations += [f"cards[{number}]: {deviation}" for deviation in deviations]
    return advice


def read_card(given: object) -> tuple[Json, list[str]]:
    """The card and its deviations. Its suggestions, if it has any, are a list of objects."""
    if not isinstance(given, dict):
        raise Unreadable("a card must be an object")
    card = {name: value for name, value in given.items() if value is not None}
    if not _is_text(card.get("summary")):
        raise Unreadable("a card must have a summary")
    deviations = list(_card_deviations(card))
    if isinstance(card.get("indicator"), str):
        card["indicator"] = card["indicator"].strip().lower()
    if suggestions := _objects(card.pop("suggestions", None), "suggestions", deviations):
        if card.get("selectionBehavior", "any") not in _BEHAVIORS:
            raise Unreadable("selectionBehavior must be at-most-one or any")
        card["suggestions"] = suggestions
        deviations += _suggestion_deviations(suggestions, card.get("selectionBehavior"))
    for number, link in enumerate(_objects(card.get("links"), "links", deviations)):
        if not (
            _is_text(link.get("label")) and _is_text(link.get("url")) and link.get("type") in ("absolute", "smart")
        ):
            deviations.append(f"links[{number}] lacks a label, a url, or a type of absolute or smart")
    for number, reason in enumerate(_objects(card.get("overrideReasons"), "overrideReasons", deviations)):
        if not _is_text(reason.get("display")):
            deviations.append(f"overrideReasons[{number}] has no display")
    return card, deviations


def _card_deviations(card: Json) -> Iterator[str]:
    if len(card["summary"]) >= _SUMMARY_LIMIT:
        yield f"summary has {len(card['summary'])} characters, and must have fewer than {_SUMMARY_LIMIT}"
    if card.get("indicator") not in INDICATORS:
        yield f"indicator is {'not valid' if 'indicator' in card else 'missing'}: it must be info, warning or critical"
    if not (isinstance(source := card.get("source"), dict) and _is_text(source.get("label"))):
        yield "source.label is missing"
    for name in ("uuid", "detail"):
        if name in card and not isinstance(card[name], str):
            yield f"{name} is not text"


def _suggestion_deviations(suggestions: list[Json], behavior: object) -> list[str]:
    deviations = []
    if behavior is None:
        deviations.append("suggestions need a selectionBehavior of at-most-one or any")
    elif behavior == "at-most-one" and sum(bool(each.get("isRecommended")) for each in suggestions) > 1:
        deviations.append("with at-most-one, only one suggestion may have isRecommended")
    for number, suggestion in enumerate(suggestions):
        where = f"suggestions[{number}]"
        if not _is_text(suggestion.get("label")):
            deviations.append(f"{where}.label is missing")
        if not isinstance(suggestion.get("uuid", ""), str):
            deviations.append(f"{where}.uuid is not text")
        for place, action in enumerate(_objects(suggestion.get("actions"), f"{where}.actions", deviations)):
            deviations += [f"{where}.actions[{place}].{problem}" for problem in _action_deviations(action)]
    return deviations


def _action_deviations(action: Json) -> Iterator[str]:
    if not _is_text(action.get("description")):
        yield "description is missing"
    if action.get("type") not in ("create", "update", "delete"):
        yield "type must be create, update or delete"
    elif action["type"] == "delete":
        if not _is_text(action.get("resourceId")):
            yield "resourceId is missing"
    elif not isinstance(action.get("resource"), dict):
        yield "resource is missing"


def _objects(value: Any, name: str, deviations: list[str]) -> list[Json]:
    objects = [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
    if value is not None and (not isinstance(value, list) or len(objects) < len(value)):
        deviations.append(f"{name} is not a list of objects")
    return objects


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())
