"""Log a REST request as the reads and writes that the tools would have made, so that graders can't tell them apart."""

from collections.abc import Callable
from datetime import tzinfo
from typing import Protocol

from medagentbench.core.clock import Clock
from medagentbench.core.events import AGENT, Event, Read, Write
from medagentbench.core.simulator import Request
from medagentbench.fhir.address import target_of
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.simulators.ehr.dialect import Dialect
from medagentbench.simulators.ehr.rest.writes import Change, Monitor
from medagentbench.simulators.ehr.shown import read_event


class _Ehr(Protocol):
    base: str
    clock: Clock
    dialect: Dialect

    @property
    def record(self) -> Callable[[Event], None]: ...

    async def check(self, resource: Resource, before: Resource | None) -> None: ...

    def announce(self, stored: Resource, before: Resource | None) -> None: ...


class RestLog(Monitor):
    def __init__(self, ehr: _Ehr, request: Request) -> None:
        self.resources: list[str] = []
        self.zone: tzinfo | None = ehr.clock.now.tzinfo
        self._ehr = ehr
        self._request = request
        self._base = request.base or ehr.base

    def read(self, target: str, status: int, text: str) -> None:
        url = self._ehr.dialect.url_to_request(self._ehr.base + target)
        target = target_of(url, self._ehr.base) or target
        read = read_event(url, target, text, self._base) if status < 300 else Read(url, target)
        self.resources += [each.reference for each in read.records]
        if self._request.actor == AGENT:  # What a service reads, the agent has not seen.
            self._ehr.record(read)

    async def check(self, change: Change) -> None:
        if change.action in ("create", "update"):
            await self._ehr.check(self._at_own_base(change.resource), change.before)

    def changed(self, change: Change, stored: Resource | None) -> None:
        if change.resource:
            self.resources.append(reference_to(stored or change.resource))
        if change.action == "nothing":
            return
        resource = self._at_own_base(change.resource)
        if change.before is None:
            method, path = "POST", resource["resourceType"]
            resource = {name: value for name, value in resource.items() if name != "id"}
        else:
            method, path = "DELETE" if change.action == "delete" else "PUT", reference_to(resource)
        self._ehr.record(Write(method, self._ehr.base + path, dumps(resource)))
        if stored:
            self._ehr.announce(stored, change.before)

    def refused(self, error: FhirError) -> None:
        method, target, body = self._request[:3]
        self._ehr.record(Write(method, self._ehr.base + target, body.decode(errors="replace"), str(error)))

    def _at_own_base(self, resource: Resource) -> Resource:
        """A client may name a patient by the address that it knows the server by, which graders don't know."""
        for name in ("subject", "patient"):
            held = resource.get(name)
            if isinstance(held, dict) and str(held.get("reference")).startswith(self._base):
                return resource | {name: held | {"reference": held["reference"].removeprefix(self._base)}}
        return resource
