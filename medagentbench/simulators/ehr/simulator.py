"""An agent's place at the EHR: it carries out reads and writes, for either protocol, and logs what they did."""

import json
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from medagentbench.chat.actions import Send
from medagentbench.core.events import Read, ShownRecord, Write
from medagentbench.ehr.protocol import Overlay
from medagentbench.errors import EhrError
from medagentbench.fhir.address import target_of
from medagentbench.fhir.clock import time_text
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.simulators.ehr.dialect import Dialect
from medagentbench.simulators.ehr.write_checks import checked_resource, patient_id_in

_MAX_URL_CHARS = 16 * 1024


class EhrSimulator:
    def __init__(
        self, overlay: Overlay, dialect: Dialect, now: datetime, known_patient: str | None, max_chars: int | None
    ) -> None:
        self.base = overlay.base
        self.dialect = dialect
        self._overlay = overlay
        self._now = now
        self._known_patient = known_patient  # The task's own, who need not be looked up.
        self._max_chars = max_chars

    async def read(self, url: str) -> tuple[Read, str]:
        """The event, and the page if it is `shown`, or else why not."""
        if len(url) > _MAX_URL_CHARS:
            return Read(url[:200], None), f"The URL is over the limit of {_MAX_URL_CHARS:,} characters"
        url = self.dialect.url_to_request(url)
        if (target := target_of(url, self.base)) is None:
            return Read(url, None), f"The URL is outside the FHIR server, so it was not sent. Start it with {self.base}"
        response = await self._overlay.get(target)
        if response.status >= 300:
            return Read(url, target), self.dialect.explain_failure(url, response)
        if self._max_chars and len(response.text) > self._max_chars:
            return Read(url, target), (
                f"The response has {len(response.text):,} characters, over the limit of {self._max_chars:,}. "
                "Narrow the search with a code or a date range, or ask for fewer entries with _count"
            )
        return self._what_came_back(url, target, response.text), response.text

    async def write(self, send: Send) -> tuple[Write, Resource | None]:
        """The event, and the resource as stored if it was. Every dialect checks it, so any grader can read the log."""
        try:
            resource = checked_resource(send.method, send.url, send.body, self.base, self._now)
            patient = patient_id_in(resource, self.base)
            if patient not in (None, self._known_patient):
                await self._require(f"Patient/{patient}")
            if send.method == "PUT":
                await self._require(reference_to(resource))
        except FhirError as refusal:
            return Write(send.method, send.url, send.body, str(refusal)), None
        store = self._overlay.update if send.method == "PUT" else self._overlay.create
        return Write(send.method, send.url, send.body), await store(resource) if self.dialect.keeps_writes else None

    async def _require(self, reference: str) -> None:
        status = (await self._overlay.get(f"{reference}?_format=json")).status
        if status >= 500:
            raise EhrError(f"The FHIR server answered {status} when asked whether {reference} exists")
        if status != 200:
            raise FhirError(400, f"{reference} does not exist")

    def _what_came_back(self, url: str, target: str, text: str) -> Read:
        try:
            body = json.loads(text)
        except ValueError:
            body = None
        # A Bundle that is read by id may be the agent's own, so it is a record and never a page.
        is_stored = unquote(target).startswith("Bundle/")
        if is_stored or not isinstance(body, dict) or body.get("resourceType") != "Bundle":
            body = {"entry": [{"resource": body}]}
        in_part = "SUBSETTED" in text or any(name in unquote(target) for name in ("_elements", "_summary"))
        records = tuple(_seen(entry, in_part) for entry in body.get("entry", ()) if _is_record(entry.get("resource")))
        following = next((link.get("url") for link in body.get("link", ()) if link.get("relation") == "next"), None)
        # A link that can't be followed still says that there is more.
        next_target = following and (target_of(following, self.base) or following)
        return Read(url, target, True, records, body.get("total"), next_target)


def _is_record(resource: object) -> bool:
    return isinstance(resource, dict) and "id" in resource and "resourceType" in resource


def _seen(entry: dict[str, Any], in_part: bool) -> ShownRecord:
    resource = entry["resource"]
    matched = entry.get("search", {}).get("mode", "match") == "match"
    return ShownRecord(reference_to(resource), time_text(resource), list(resource) if in_part else None, matched)
