"""A CDS service: how it is discovered, called and sent feedback."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote
from uuid import uuid4

from yarl import URL

from medagentbench.simulators.cds.cards import Advice, read_advice
from medagentbench.simulators.cds.chart import Chart
from medagentbench.simulators.cds.client import ServiceClient, ServiceFault
from medagentbench.simulators.cds.prefetch import Prefetch, fill
from medagentbench.simulators.fields import Json

_MAX_PREFETCH_KEYS = 50


class Call(NamedTuple):
    service: "Service"
    hook_instance: str
    prefetch: Prefetch
    advice: Advice


@dataclass(frozen=True)
class Service:
    id: str
    hook: str
    base: URL
    entry: Json  # As the discovery document lists it.
    client: ServiceClient

    def url(self, suffix: str = "") -> URL:
        path = f"{self.base.raw_path.rstrip('/')}/{quote(self.id, safe='')}{suffix}"
        return self.base.with_path(path, encoded=True)

    async def call(self, context: Json, chart: Chart | None, default_prefetch: Mapping[str, str]) -> Call:
        prefetch = await fill(self.entry.get("prefetch") or default_prefetch, context, chart)
        instance = str(uuid4())
        request: Json = {"hook": self.hook, "hookInstance": instance, "context": context}
        if prefetch.data:  # The specification allows no empty object.
            request["prefetch"] = prefetch.data
        try:
            _, answer = await self.client.ask(self.url(), request | (chart.access.grant(self.id) if chart else {}))
            advice = read_advice(answer)
        except ServiceFault as fault:
            advice = Advice(error=str(fault))
        return Call(self, instance, prefetch, advice)

    async def forward(self, feedback: Json) -> Json:
        """Whether the service took it, and if not, why."""
        try:
            await self.client.send(self.url("/feedback"), {"feedback": [feedback]})
        except ServiceFault as fault:
            has_no_route = fault.status in (404, 405, 501)
            return {"forwarded": False, "note": "The service has no feedback route" if has_no_route else str(fault)}
        return {"forwarded": True}


async def discover(client: ServiceClient, address: str) -> tuple[str, list[Service], list[str]]:
    """Where a discovery document was found, its services and its deviations. Raises `ServiceFault`."""
    base, document = await client.ask(address)
    if not isinstance(document, dict) or not isinstance(document.get("services"), list):
        raise ServiceFault('The answer is not a discovery document: {"services": […]}')
    services: dict[tuple[str, str], Service] = {}
    deviations = []
    for number, entry in enumerate(document["services"]):
        if problem := _entry_problem(entry):
            raise ServiceFault(f"services[{number}] {problem}")
        service = Service(entry["id"], entry["hook"].strip().lower(), base, entry, client)
        if services.setdefault((service.id, service.hook), service) is not service:
            deviations.append(f"services[{number}] repeats an id and hook, and was left out")
        elif not entry.get("description"):
            deviations.append(f"services[{number}].description is missing")
    return str(base.with_query(None).with_fragment(None)).rstrip("/"), list(services.values()), deviations


def _entry_problem(entry: object) -> str | None:
    if not isinstance(entry, dict):
        return "is not an object"
    for name in ("id", "hook"):
        if not isinstance(entry.get(name), str) or not entry[name].strip(". "):
            return f"has no {name}"
    templates = entry.get("prefetch") or {}
    if not isinstance(templates, dict) or len(templates) > _MAX_PREFETCH_KEYS:
        return f"must have as its prefetch an object of at most {_MAX_PREFETCH_KEYS} templates"
    return None
