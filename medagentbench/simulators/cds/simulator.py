"""A live CDS Hooks client: it registers services, fires hooks at them, and takes feedback on their cards.

session = Session(task, [ehr, CdsSimulator(config, ehr)], finish)
await session.call("cds_register_services", {"discoveryUrl": "http://127.0.0.1:3000/cds-services"})
await session.call("cds_fire_hook", {"hook": "patient-view", "context": context})
"""

import asyncio
import re
from collections.abc import Iterable, Sequence
from typing import Any

from medagentbench.core.simulator import Request, Response, Simulator
from medagentbench.fhir.codec import dumps
from medagentbench.simulators.cds import outages
from medagentbench.simulators.cds.access import ServiceAccess
from medagentbench.simulators.cds.actions import carry_out
from medagentbench.simulators.cds.chart import SessionChart
from medagentbench.simulators.cds.client import AllowedHosts, ServiceClient, ServiceFault, ServiceTimeout
from medagentbench.simulators.cds.config import CdsConfig, Trigger
from medagentbench.simulators.cds.operations import Feedback, FeedbackList, Firing, Registration, operations_for
from medagentbench.simulators.cds.services import Call, Service, discover
from medagentbench.simulators.cds.shown import ShownCard, ShownCards
from medagentbench.simulators.exchange import Json, Legacy, SimulatorError, parse
from medagentbench.simulators.operations import JsonSimulator, Operation, json_response, refusal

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
    ) -> None:
        """`triggers` are fired after each registration. A discovery URL in `instruction` is one that must work."""
        self.operations = operations_for(config.hooks)
        self._config = config
        self._triggers = triggers
        self._named_urls = _discovery_urls_in(instruction)
        self._access = ServiceAccess(ehr.send if ehr else None)
        self._chart = SessionChart(ehr, self._access) if ehr else None
        self._client = ServiceClient(AllowedHosts(allowed_hosts), config.timeout)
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
        if services and isinstance(self._chart, SessionChart):
            self._access.open()
        calls = await asyncio.gather(*(service.call(context, self._chart, templates) for service in services))
        if self._access.fault:
            raise self._access.fault
        cards = [[self._shown.show(card, hook, context, call.service) for card in call.advice.cards] for call in calls]
        canned = [self._shown.show(card, hook, context, None) for card in self._config.cards.get(hook, ())]
        body = {
            "cards": [card for group in (*cards, canned) for card in group],
            "systemActions": [
                action | {"service": call.service.id} for call in calls for action in call.advice.system_actions
            ],
            "errors": [
                {"service": call.service.id, "message": call.advice.error} for call in calls if call.advice.error
            ],
        }
        details = {
            "hook": hook,
            "patientId": context.get("patientId"),
            "calls": [_call_details(call, group) for call, group in zip(calls, cards, strict=True)],
        } | outages.at_hook(hook, calls, gave_cards=bool(body["cards"]))
        read = dict.fromkeys(reference for call in calls for reference in call.prefetch.references)
        return json_response(200, body, details, list(read))

    async def _take(self, feedback: list[Feedback]) -> Response:
        """All of a list is recorded, or none of it."""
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
        receipts = await asyncio.gather(*map(_forward, feedback, cards, news))
        given = [
            item.as_json()
            | {"card": card.card, "ownUuid": card.own_uuid, "hook": card.hook, "patientId": card.patient_id}
            for item, card in zip(feedback, cards, strict=True)
        ]
        return json_response(200, {"feedback": receipts, "changed": changed}, {"feedback": given}, changed)


class Cds(Legacy):
    def __init__(self, config: CdsConfig, chart: Any = None, allowed_hosts: Iterable[str] = ()) -> None:
        super().__init__(cds := CdsSimulator(config, allowed_hosts=allowed_hosts))
        cds._chart = chart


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
    sent = feedback.as_json() | {"card": card.own_uuid, "acceptedSuggestions": [{"id": id_} for id_ in newly_accepted]}
    # The specification allows no empty list or object.
    return receipt | await card.service.forward({name: value for name, value in sent.items() if value})
