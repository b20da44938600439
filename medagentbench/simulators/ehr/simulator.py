"""The EHR of one session. The text protocol, the tools and FHIR's REST API share its checks and its log."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import tzinfo
from typing import NamedTuple

from medagentbench.core.actions import Send
from medagentbench.core.clock import Clock
from medagentbench.core.events import AGENT, Event, Read, Write
from medagentbench.core.simulator import Request, Response, Simulator, Tool, ToolResult
from medagentbench.ehr.embedded import LocalOverlay
from medagentbench.ehr.protocol import Overlay
from medagentbench.errors import EhrError
from medagentbench.fhir.address import target_of
from medagentbench.fhir.codec import dumps, loads, loads_rendered
from medagentbench.fhir.render import render
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.simulators.ehr.dialect import ClinicalDialect, Dialect
from medagentbench.simulators.ehr.rest.api import FhirApi
from medagentbench.simulators.ehr.rest.reply import refusal
from medagentbench.simulators.ehr.rest.writes import Change, Monitor
from medagentbench.simulators.ehr.shown import compacted, read_event, with_total
from medagentbench.simulators.ehr.tools import ehr_tools
from medagentbench.simulators.ehr.write_checks import checked_resource, patient_id_in

_MAX_URL_CHARS = 16 * 1024
_REFERENCE = re.compile(r"[A-Za-z]+/[A-Za-z0-9.-]{1,64}")

WriteRule = Callable[[Resource, Resource | None], None]
"""Given a valid resource and the one that it would replace, it raises `FhirError` to refuse the write."""


class EhrSettings(NamedTuple):
    dialect: Dialect = ClinicalDialect()
    rules: Sequence[WriteRule] = ()
    known_patient: str | None = None  # The task's own, who need not be looked up.
    max_chars: int | None = None  # Of a page that is shown to a model.
    compact: bool = False  # Searches as tables, notes as text, and updates that give only what changes.


class EhrSimulator(Simulator):
    name = "FHIR"

    def __init__(self, overlay: Overlay, settings: EhrSettings) -> None:
        self.overlay = overlay
        self.base = overlay.base
        self.dialect = settings.dialect
        self.compact = settings.compact
        self.on_write: list[Callable[[Resource, Resource | None], None]] = []
        """Each is told of a resource that the agent has stored, and of the one that it replaced."""
        self._settings = settings

    def start(self, clock: Clock, record: Callable[[Event], None]) -> None:
        super().start(clock, record)
        self.overlay.follow(lambda: clock.now)

    async def add(self, resource: Resource) -> Resource:
        """Store what the hospital files, such as a result: unchecked, unlogged, and under its own id if it has one."""
        return await (self.overlay.update if "id" in resource else self.overlay.create)(resource)

    def tools(self) -> Sequence[Tool]:
        return ehr_tools(self)

    async def read(self, url: str) -> ToolResult:
        """The page, or why it is not shown."""
        if len(url) > _MAX_URL_CHARS:
            return self._unshown(url[:200], None, f"The URL is over the limit of {_MAX_URL_CHARS:,} characters")
        asked, url = url, self.dialect.url_to_request(with_total(url) if self.compact else url)
        if (target := target_of(url, self.base)) is None:
            reason = f"The URL is outside the FHIR server, so it was not sent. Start it with {self.base}"
            return self._unshown(url, None, reason)
        status, text = response = await self.overlay.get(target)
        resources: list[str] = []
        if status >= 300:
            result = self._unshown(url, target, self.dialect.explain_failure(url, response))
        else:
            result, resources = self._show(url, target, text)
        request = Request("GET", target_of(asked, self.base) or target)
        self.record_exchange(request, Response(status, text, resources=resources))
        return result

    def _show(self, url: str, target: str, text: str) -> tuple[ToolResult, list[str]]:
        read = None
        if self.compact:
            text, read = compacted(url, target, text, self.base)
        if (limit := self._settings.max_chars) and len(text) > limit:
            reason = (
                f"The response has {len(text):,} characters, over the limit of {limit:,}. "
                "Narrow the search with a code or a date range, or ask for fewer entries with _count"
            )
            return self._unshown(url, target, reason), []
        self.record(read := read or read_event(url, target, text, self.base))
        return ToolResult(text), [each.reference for each in read.records]

    async def write(self, send: Send) -> tuple[str | None, Resource | None]:
        """Why it is refused, or the resource as stored. Every dialect checks it, so any grader can read the log."""
        request = Request(send.method, target_of(send.url, self.base) or send.url, send.body.encode(errors="replace"))
        try:
            if self.compact and send.method == "PUT":
                send = await self._as_whole_update(send)
                request = request._replace(body=send.body.encode(errors="replace"))
            resource = checked_resource(send.method, send.url, send.body, self.base, self.clock.now)
            await self._require_patient(resource)
            before = await self._require(reference_to(resource)) if send.method == "PUT" else None
            self._apply_rules(resource, before)
        except FhirError as error:
            self.record(Write(send.method, send.url, send.body, str(error)))
            self.record_exchange(request, Response(*refusal(error)))
            return str(error), None
        self.record(Write(send.method, send.url, send.body))
        if not self.dialect.keeps_writes:
            return None, None
        stored = await (self.overlay.update if before else self.overlay.create)(resource)
        response = Response(200 if before else 201, render(stored), resources=[reference_to(stored)])
        self.record_exchange(request, response)
        self.announce(stored, before)
        return None, stored

    async def _as_whole_update(self, send: Send) -> Send:
        """The stored record with the fields that were sent. What can't be read so is left for the checks to refuse."""
        reference = (target_of(send.url, self.base) or "").partition("?")[0]
        try:
            changes = loads(send.body)
        except ValueError:
            return send
        if not isinstance(changes, dict) or not _REFERENCE.fullmatch(reference):
            return send
        whole = await self._require(reference) | changes
        return replace(send, body=dumps({name: value for name, value in whole.items() if value is not None}))

    def announce(self, stored: Resource, before: Resource | None) -> None:
        for listener in self.on_write:
            listener(stored, before)

    async def respond(self, request: Request) -> Response:
        if not isinstance(self.overlay, LocalOverlay):
            return Response(
                *refusal(FhirError(501, "Remote charts are served through the tools alone", "not-supported"))
            )
        monitor = _RestMonitor(self, request)
        api = FhirApi(self.overlay, monitor=monitor)
        status, text, headers = await api.handle(*request[:5])
        if status == 503:
            raise EhrError(f"The charts could not be read: {text}")
        return Response(status, text, headers, monitor.resources if status < 300 else ())

    async def check(self, resource: Resource, before: Resource | None) -> None:
        """Raises `FhirError` if a valid resource may not be stored."""
        await self._require_patient(resource)
        self._apply_rules(resource, before)

    def _apply_rules(self, resource: Resource, before: Resource | None) -> None:
        for rule in self._settings.rules:
            rule(resource, before)

    async def _require_patient(self, resource: Resource) -> None:
        if (patient := patient_id_in(resource, self.base)) not in (None, self._settings.known_patient):
            await self._require(f"Patient/{patient}")

    async def _require(self, reference: str) -> Resource:
        status, text = await self.overlay.get(f"{reference}?_format=json")
        if status >= 500:
            raise EhrError(f"The FHIR server answered {status} when asked whether {reference} exists")
        if status != 200:
            raise FhirError(400, f"{reference} does not exist")
        resource: Resource = loads_rendered(text)
        return resource

    def _unshown(self, url: str, target: str | None, reason: str) -> ToolResult:
        self.record(Read(url, target))
        return ToolResult(reason, is_error=True)


class _RestMonitor(Monitor):
    """Logs one REST request as the reads and writes that the tools would have made."""

    def __init__(self, ehr: EhrSimulator, request: Request) -> None:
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
