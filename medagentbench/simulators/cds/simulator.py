"""A live CDS Hooks client: it registers services, fires hooks at them, and takes feedback on their cards.

session = Session(task, [ehr, CdsSimulator(config, ehr)], finish)
await session.call("cds_register_services", {"discoveryUrl": "http://127.0.0.1:3000/cds-services"})
await session.call("cds_fire_hook", {"hook": "patient-view", "context": context})
"""

import asyncio
import re
from collections.abc import Callable, Coroutine, Iterable, Sequence
from datetime import UTC
from typing import Any, TypeVar
from urllib.parse import quote

from medagentbench.core.simulator import Request, Response, Simulator
from medagentbench.fhir.codec import dumps
from medagentbench.simulators.cds import outages
from medagentbench.simulators.cds.access import ServiceAccess
from medagentbench.simulators.cds.actions import carry_out
from medagentbench.simulators.cds.chart import Chart
from medagentbench.simulators.cds.client import AllowedHosts, ServiceClient, ServiceFault, ServiceTimeout
from medagentbench.simulators.cds.config import CdsConfig, Trigger
from medagentbench.simulators.cds.operations import (
    KEY_SET,
    Feedback,
    FeedbackList,
    Firing,
    Registration,
    operations_for,
)
from medagentbench.simulators.cds.services import Call, Service, discover
from medagentbench.simulators.cds.shown import CANNED, ShownCard, ShownCards
from medagentbench.simulators.cds.signing import signing_key
from medagentbench.simulators.fields import Json, SimulatorError, parse
from medagentbench.simulators.operations import JsonSimulator, Operation, json_response, refusal

T = TypeVar("T")
Advise = Callable[[str, Json], Sequence[Json]]
"""Given a hook and its context, the cards of the EHR's own decision support."""

MAX_SERVICES = 100
TRIGGER = "trigger"
"""The actor of a hook that the task fired."""


class CdsSimulator(JsonSimulator):
    name = "CDS"

    def __init__(
        self,
        config: CdsConfig,
        ehr: Simulator | None = None,
        *,
        triggers: Sequence[Trigger] = (),
        instruction: str = "",
        allowed_hosts: Iterable[str] = (),
        advise: Advise | None = None,
    ) -> None:
        """`triggers` are fired after each registration, and a discovery URL in `instruction` is one that must work.

        `advise` stands in for the config's canned cards.
        """
        self._advise = advise
        self.operations = operations_for(config.hooks)
        self._config = config
        self._triggers = triggers
        self._named_urls = _discovery_urls_in(instruction)
        self._access = ServiceAccess(ehr.send if ehr else None)
        self._chart = Chart(ehr, self._access) if ehr else None
        self._client = ServiceClient(AllowedHosts(allowed_hosts), config.timeout, config.issuer, self._access)
        self._services: dict[str, list[Service]] = {}  # By the address of their discovery document.
        self._shown = ShownCards()
        self._accepted: dict[str, frozenset[str]] = {}  # For each card that was accepted, its suggestions that were.
        self._taking_feedback = asyncio.Lock()
        self._firing_triggers = asyncio.Lock()
        self._under_way: set[asyncio.Event] = set()

    async def send(self, request: Request) -> Response:
        self._under_way.add(done := asyncio.Event())
        try:
            response = await super().send(request)
            if response.details and "registered" in response.details:
                await self._fire_triggers()
            return response
        finally:
            self._under_way.remove(done)
            done.set()

    async def settle(self) -> None:
        """A request that is still waiting for a service may have changed the chart, and is not yet in the log."""
        for done in list(self._under_way):
            await done.wait()
        await self._access.close()

    async def answer(self, operation: Operation, arguments: Json) -> Response:
        if operation is KEY_SET:
            return json_response(200, signing_key().key_set)
        if operation.arguments is Feedback and "feedback" in arguments:
            return await self._take(parse(FeedbackList, arguments).feedback)
        match asked := parse(operation.arguments, arguments):
            case Registration():
                return await self._register(asked.discovery_url)
            case Firing():
                return await self._fire(asked.hook, asked.context)
            case Feedback():
                return await self._take([asked])
        return _listing(self._all_services())

    async def _fire_triggers(self) -> None:
        # One at a time, so that a service with a single thread is not timed out by its own queue.
        async with self._firing_triggers:
            for trigger in self._triggers:
                body = dumps({"context": trigger.context}).encode()
                await super().send(Request("POST", f"hooks/{trigger.hook}", body, actor=TRIGGER))

    def _all_services(self) -> list[Service]:
        return [service for services in self._services.values() for service in services]

    async def _register(self, address: str) -> Response:
        try:
            base, services, deviations = await discover(self._client, address)
        except ServiceFault as fault:
            hint = "" if "/cds-services" in address else ". A discovery URL ends in /cds-services"
            message = f"Nothing was registered. {fault}{hint}"
            error = SimulatorError("timeout" if isinstance(fault, ServiceTimeout) else "validation_error", message)
            return refusal(error, self._registration_details(address, message))
        registered = self._services | {base: services}
        if sum(map(len, registered.values())) > MAX_SERVICES:
            raise SimulatorError("validation_error", f"Nothing was registered. The limit is {MAX_SERVICES} services")
        self._services = registered
        return _listing(services, self._registration_details(address) | {"registered": base, "deviations": deviations})

    def _registration_details(self, address: str, failure: str | None = None) -> Json:
        """An address that the agent made up is its own mistake, and no outage."""
        url = address.rstrip("/")
        return {"discoveryUrl": address} | (outages.at_discovery(url, failure) if url in self._named_urls else {})

    async def _fire(self, hook: str, context: Json) -> Response:
        if problem := self._config.problem_with(hook, context):
            raise SimulatorError("validation_error", problem)
        services = [service for service in self._all_services() if service.hook == hook]
        templates = self._config.default_prefetch
        if services:
            self._access.open()  # Before the prefetch, whose links lead there.
        calls = await _at_once([service.call(context, self._chart, templates) for service in services], bool(services))
        if self._access.fault:
            raise self._access.fault
        cards = [[self._shown.show(card, hook, context, call.service) for card in call.advice.cards] for call in calls]
        errors = [{"service": call.service.id, "message": call.advice.error} for call in calls if call.advice.error]
        own_cards = self._advise(hook, context) if self._advise else self._config.cards.get(hook, ())
        if (own_cards or self._advise) and await self._lacks_patient(context.get("patientId")):
            own_cards = ()
            errors.append({"service": CANNED, "message": f"There is no patient {context['patientId'][:100]}"})
        canned = [self._shown.show(card, hook, context, None) for card in own_cards]
        body = {
            "cards": [card for group in (*cards, canned) for card in group],
            "systemActions": [
                action | {"service": call.service.id} for call in calls for action in call.advice.system_actions
            ],
            "errors": errors,
        }
        details = {
            "hook": hook,
            "patientId": context.get("patientId"),
            "calls": [_call_details(call, group) for call, group in zip(calls, cards, strict=True)],
        } | outages.at_hook(hook, calls, gave_cards=bool(body["cards"]))
        read = dict.fromkeys(reference for call in calls for reference in call.prefetch.references)
        return json_response(200, body, details, list(read))

    async def _lacks_patient(self, patient_id: object) -> bool:
        """With no patients at all, an environment is about the cards alone, and any id will do."""
        if self._chart is None or not isinstance(patient_id, str):
            return False
        _, found = await self._chart.ask("GET", f"Patient/{quote(patient_id, safe='')}")
        return found.get("id") != patient_id and "entry" in (await self._chart.ask("GET", "Patient?_count=1"))[1]

    async def _take(self, feedback: list[Feedback]) -> Response:
        """All of a list is recorded, or none of it."""
        now = self.clock.now.astimezone(UTC)
        feedback = [item.model_copy(update={"outcome_timestamp": item.outcome_timestamp or now}) for item in feedback]
        cards = [self._shown.find(item.card) for item in feedback]
        async with self._taking_feedback:
            accepted = dict(self._accepted)
            news, suggestions = [], []
            for item, card in zip(feedback, cards, strict=True):
                before = accepted.get(card.uuid)
                chosen = card.chosen_by(item, before)
                suggestions += [card.suggestions[uuid] for uuid in chosen]
                news.append(chosen if chosen or before is None else None)
                if item.outcome == "accepted":
                    accepted[card.uuid] = frozenset({*chosen, *(before or ())})
            changed = await carry_out(suggestions, {draft for card in cards for draft in card.drafts}, self._chart)
            self._accepted = accepted
        receipts = await _at_once(list(map(_forward, feedback, cards, news)), any(card.service for card in cards))
        given = [
            item.as_json()
            | {
                "card": card.card,
                "ownUuid": card.own_uuid or card.uuid,
                "hook": card.hook,
                "patientId": card.patient_id,
            }
            for item, card in zip(feedback, cards, strict=True)
        ]
        return json_response(200, {"feedback": receipts, "changed": changed}, {"feedback": given}, changed)


def _discovery_urls_in(text: str) -> set[str]:
    urls = (url.rstrip("/.,;:!?") for url in re.findall(r"https?://[^\s<>\"'`()]+", text))
    return {url for url in urls if url.endswith("/cds-services")}


def _listing(services: Iterable[Service], details: Json | None = None) -> Response:
    return json_response(200, {"services": [service.entry for service in services]}, details)


def _call_details(call: Call, cards: list[Json]) -> Json:
    return {
        "service": call.service.id,
        "url": str(call.service.url()),
        "hookInstance": call.hook_instance,
        "prefetch": call.prefetch.data,
        "unresolved": call.prefetch.unresolved,
        "cards": [card["uuid"] for card in cards],
        "deviations": call.advice.deviations,
        "error": call.advice.error,
    }


async def _forward(feedback: Feedback, card: ShownCard, newly_accepted: list[str] | None) -> Json:
    """`newly_accepted` is None for feedback that repeats an acceptance."""
    receipt = {"card": card.uuid, "outcome": feedback.outcome, "forwarded": False}
    if newly_accepted is None:
        return receipt | {"note": "This was already accepted, so nothing was done again"}
    if card.service is None or feedback.outcome == "ignored":
        return receipt
    if card.own_uuid is None:
        return receipt | {"note": "The service gave this card no uuid, so it is not told"}
    accepted = [{"id": own} for uuid in newly_accepted if (own := card.own_suggestion_uuids[uuid])]
    if feedback.outcome == "accepted" and not accepted:
        return receipt | {"note": "No suggestion with a uuid of the service's was accepted, so it is not told"}
    sent = _without_empties(feedback.as_json() | {"card": card.own_uuid, "acceptedSuggestions": accepted})
    return receipt | await card.service.forward(sent)


def _without_empties(value: Json) -> Json:
    """The specification allows no empty text, list or object."""
    inner = {name: _without_empties(item) if isinstance(item, dict) else item for name, item in value.items()}
    return {name: item for name, item in inner.items() if item not in (None, "", [], {})}


async def _at_once(coroutines: list[Coroutine[Any, Any, T]], reach_a_service: bool) -> list[T]:
    """A session that calls no service can be played with no event loop."""
    return await asyncio.gather(*coroutines) if reach_a_service else [await each for each in coroutines]
