"""A live CDS Hooks client: it registers services, fires hooks at them, and takes feedback on their cards.

cds = Cds(config, chart)
await cds.handle(Request("POST", "services", {"discovery_url": "http://127.0.0.1:3000/cds-services"}))
reply = await cds.handle(Request("POST", "hooks/patient-view", {"context": context}))
"""

import asyncio
from collections.abc import Iterable

from medagentbench.simulators.cds.actions import carry_out
from medagentbench.simulators.cds.chart import Chart
from medagentbench.simulators.cds.client import AllowedHosts, ServiceClient, ServiceFault, ServiceTimeout
from medagentbench.simulators.cds.config import CdsConfig
from medagentbench.simulators.cds.operations import Feedback, FeedbackList, Firing, Registration, operations_for
from medagentbench.simulators.cds.services import Call, Service, discover
from medagentbench.simulators.cds.shown import ShownCard, ShownCards
from medagentbench.simulators.exchange import Json, Reply, Request, SimulatorError, parse, route

MAX_SERVICES = 100


class Cds:
    def __init__(self, config: CdsConfig, chart: Chart | None = None, allowed_hosts: Iterable[str] = ()) -> None:
        self.operations = operations_for(config.hooks)
        self._config = config
        self._chart = chart
        self._client = ServiceClient(AllowedHosts(allowed_hosts), config.timeout)
        self._services: dict[str, list[Service]] = {}  # By the address of their discovery document.
        self._shown = ShownCards()
        self._accepted: dict[str, frozenset[str]] = {}  # For each card that was accepted, its suggestions that were.
        self._one_at_a_time = asyncio.Lock()

    async def handle(self, request: Request) -> Reply:
        try:
            operation, arguments = route(self.operations, request)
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
        except SimulatorError as refusal:
            return refusal.reply

    def _all_services(self) -> list[Service]:
        return [service for services in self._services.values() for service in services]

    async def _register(self, address: str) -> Reply:
        try:
            base, services, deviations = await discover(self._client, address)
        except ServiceFault as fault:
            hint = "" if "/cds-services" in address else ". A discovery URL ends in /cds-services"
            message = f"Nothing was registered. {fault}{hint}"
            refusal = SimulatorError("timeout" if isinstance(fault, ServiceTimeout) else "validation_error", message)
            return refusal.reply._replace(evidence={"discoveryUrl": address})
        registered = self._services | {base: services}
        if sum(map(len, registered.values())) > MAX_SERVICES:
            raise SimulatorError("validation_error", f"Nothing was registered. The limit is {MAX_SERVICES} services")
        self._services = registered
        return _listing(services)._replace(
            evidence={"discoveryUrl": address, "registered": base, "deviations": deviations}
        )

    async def _fire(self, hook: str, context: Json) -> Reply:
        if problem := self._config.problem_with(hook, context):
            raise SimulatorError("validation_error", problem)
        services = [service for service in self._all_services() if service.hook == hook]
        templates = self._config.default_prefetch
        calls = await asyncio.gather(*(service.call(context, self._chart, templates) for service in services))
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
        evidence = {
            "hook": hook,
            "patientId": context.get("patientId"),
            "calls": [_call_evidence(call, group) for call, group in zip(calls, cards, strict=True)],
            "resources": list(dict.fromkeys(reference for call in calls for reference in call.prefetch.references)),
        }
        return Reply(200, body, evidence)

    async def _take(self, feedback: list[Feedback]) -> Reply:
        """All of a list is recorded, or none of it."""
        cards = [self._shown.find(item.card) for item in feedback]
        async with self._one_at_a_time:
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
        return Reply(200, {"feedback": receipts, "changed": changed}, {"feedback": given, "resources": changed})


def _listing(services: Iterable[Service]) -> Reply:
    return Reply(200, {"services": [service.entry for service in services]})


def _call_evidence(call: Call, cards: list[Json]) -> Json:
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
