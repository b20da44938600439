"""The EHR of one session. The text protocol, the tools and FHIR's REST API share its checks and its log."""

import asyncio
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from medagentbench.core.actions import Send
from medagentbench.core.clock import Clock
from medagentbench.core.events import Event, Read, Write
from medagentbench.core.simulator import Request, Response, Simulator, Tool, ToolResult
from medagentbench.ehr.protocol import Overlay
from medagentbench.fhir.address import target_of
from medagentbench.fhir.codec import dumps, loads
from medagentbench.fhir.render import render
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.simulators.ehr.dialect import ClinicalDialect, Dialect
from medagentbench.simulators.ehr.rest.reply import refusal
from medagentbench.simulators.ehr.rest.writes import look_up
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
        # A transaction on remote charts waits for the server, and nothing may see or join it while it is half done.
        self._one_at_a_time = asyncio.Lock()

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
        async with self._one_at_a_time:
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
        async with self._one_at_a_time:
            return await self._write(send)

    async def _write(self, send: Send) -> tuple[str | None, Resource | None]:
        request = Request(send.method, target_of(send.url, self.base) or send.url, send.body.encode(errors="replace"))
        try:
            if self.compact and send.method == "PUT":
                send = await self._as_whole_update(send)
                request = request._replace(body=send.body.encode(errors="replace"))
            resource = checked_resource(send.method, send.url, send.body, self.base, self.clock.now.tzinfo)
            before = await self._require(reference_to(resource)) if send.method == "PUT" else None
            await self.check(resource, before)
        except FhirError as error:
            self.record(Write(send.method, send.url, send.body, str(error)))
            self.record_exchange(request, refusal(error))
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
        # Only an outside agent or a service speaks REST, so a chat need not wait for these to load.
        from medagentbench.simulators.ehr.rest.api import FhirApi
        from medagentbench.simulators.ehr.rest_log import RestLog

        log = RestLog(self, request)
        async with self._one_at_a_time:
            response = await FhirApi(self.overlay, monitor=log).respond(request)
        return response._replace(resources=log.resources) if response.status < 300 else response

    async def check(self, resource: Resource, before: Resource | None) -> None:
        """Raises `FhirError` if a valid resource may not be stored."""
        if (patient := patient_id_in(resource, self.base)) not in (None, self._settings.known_patient):
            await self._require(f"Patient/{patient}")
        for rule in self._settings.rules:
            rule(resource, before)

    async def _require(self, reference: str) -> Resource:
        if (resource := await look_up(reference, self.overlay)) is None:
            raise FhirError(400, f"{reference} does not exist")
        return resource

    def _unshown(self, url: str, target: str | None, reason: str) -> ToolResult:
        self.record(Read(url, target))
        return ToolResult(reason, is_error=True)
