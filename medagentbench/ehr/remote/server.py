"""Charts on a FHIR server. Only GETs are sent, and only to the base.

ehr = RemoteEhr("http://localhost:8080/fhir/")
await ehr.describe()  # fails, with a remedy, unless the server is ready
page = await ehr.get("Observation?patient=S1&code=K")
"""

import time
from datetime import datetime
from urllib.parse import parse_qs

from medagentbench.ehr.capability import ServerInfo, read_capability
from medagentbench.ehr.protocol import Overlay, Response
from medagentbench.ehr.remote.faults import Patience, Referee
from medagentbench.ehr.remote.http import Answer, Http
from medagentbench.ehr.remote.links import Links
from medagentbench.ehr.remote.overlay import RemoteOverlay
from medagentbench.ehr.remote.pages import matches_in, objects_in
from medagentbench.errors import EhrError, UsageError
from medagentbench.fhir.render import render
from medagentbench.fhir.resource import FhirError, Resource, reference_to

_PAGE_SIZE = 1000  # The most that the hosted FHIR services accept.
_MAX_PAGES_WITH_NOTHING_NEW = 20
_SECONDS_AN_ID_STAYS_FREE = 30
_MAX_PROBE_CHARS = 2**16
_REMEDY = (
    "Check the address, which usually ends in /fhir/, and that the server has finished starting: the paper's takes "
    "about 90 s. To use the embedded EHR, leave out fhir_api_base."
)


class RemoteEhr:
    def __init__(self, base: str, patience: Patience | None = None) -> None:
        self.base = base.rstrip("/") + "/"
        self._http = Http(self.base)
        self._referee = Referee(self._http, patience or Patience())
        self._links = Links(self.base)
        self._has_proven_search = False
        self._free_until: dict[str, float] = {}

    async def describe(self) -> ServerInfo:
        """What the server is. Raises `UsageError` unless it is up, speaks FHIR and lets us in."""
        try:
            answer = await self._referee.get(self._http.url_of("metadata?_format=json"))
            if answer.resource and answer.good and answer.holds("CapabilityStatement"):
                # A server's metadata is public even where its records are not.
                if (probe := await self._referee.probe()).status != 401:
                    return read_capability(answer.resource)
                answer = probe
            elif answer.status < 500 or answer.status == 501:
                return ServerInfo(None, None, None)  # Searches work, so only the metadata is hidden or lacking.
        except EhrError as error:
            raise UsageError(f"{str(error).rstrip('.')}. {_REMEDY}") from None
        except (FhirError, ValueError) as error:
            raise UsageError(f"Can't use the FHIR server at {self.base}: {error}. {_REMEDY}") from None
        raise UsageError(f"Can't use the FHIR server at {self.base}: {answer}. {_REMEDY}")

    async def get(self, target: str) -> Response:
        try:
            answer = await self._answer(target)
            if answer.problem:
                raise FhirError(answer.status, f"The server gave no reply to this request: {answer}.")
        except FhirError as error:
            return Response(error.status, render(error.outcome()))
        if answer.resource and answer.holds("Bundle") and answer.resource.get("type") in ("searchset", "history"):
            self._links.remember(answer.resource, target)
            return Response(answer.status, self._links.rebased(answer.text, answer.resource, target))
        return Response(answer.status, answer.text)

    async def find(self, target: str) -> list[Resource]:
        path, _, query = target.partition("?")
        parameters = parse_qs(query)
        if "_count" not in parameters:
            target = f"{path}?{query}{'&' if query else ''}_count={_PAGE_SIZE}"
        first = page = await self._first_page(target)
        found: dict[str, Resource] = {}
        visited, fruitless = {target}, 0
        while True:
            before = len(found)
            found |= {reference_to(match): match for match in matches_in(page)}
            fruitless = 0 if len(found) > before else fruitless + 1
            link = self._links.next_of(page, target)
            if link is None or link in visited or fruitless > _MAX_PAGES_WITH_NOTHING_NEW:
                break
            visited.add(target := link)
            page = await self._later_page(link)
        total = None if parameters.keys() & {"_offset", "_summary"} else first.get("total")
        # A grader that saw only part of a chart would give a wrong verdict.
        if len(found) < total if isinstance(total, int) else link is not None:
            cause = "its paging links go round in a loop" if link is not None else "it gives no link to the rest"
            raise EhrError(f"The FHIR server at {self.base} gave only {len(found)} matches of {path}: {cause}.")
        return list(found.values())

    async def holds(self, reference: str) -> bool:
        """Whether an id is taken. Every episode's writes try the same few, so "no" is remembered for a while."""
        if self._free_until.get(reference, 0) > time.monotonic():
            return False
        if (status := (await self.get(reference)).status) == 404:
            self._free_until[reference] = time.monotonic() + _SECONDS_AN_ID_STAYS_FREE
        return status == 200

    def overlay(self, now: datetime | None = None) -> Overlay:
        return RemoteOverlay(self, self._links, now)

    async def close(self) -> None:
        await self._http.pools.close()

    async def _answer(self, target: str) -> Answer:
        answer = await self._referee.get(self._http.url_of(target))
        if answer.status == 410 and self._links.search_behind(target):
            raise EhrError(f"The FHIR server at {self.base} forgot a paging link that it gave, as after a restart.")
        return answer

    async def _first_page(self, target: str) -> Resource:
        answer = await self._answer(target)
        if 400 <= answer.status < 500 and answer.status not in (401, 403, 408):
            issues = objects_in(answer.resource or {}, "issue")
            reasons = [str(issue["diagnostics"]) for issue in issues if "diagnostics" in issue]
            raise FhirError(answer.status, " ".join(reasons) or f"The server refused {target}: {answer}.")
        page = self._page(answer, target)
        # Not every server allows the default probe, a search with no criteria.
        if not self._has_proven_search and len(answer.text) < _MAX_PROBE_CHARS:
            self._has_proven_search, self._referee.known_good = True, self._http.url_of(target)
        return page

    async def _later_page(self, link: str) -> Resource:
        try:
            return self._page(await self._answer(link), "a paging link")
        except FhirError as error:
            raise EhrError(f"The FHIR server at {self.base} gave a paging link that is of no use. {error}") from None

    def _page(self, answer: Answer, asked: str) -> Resource:
        if answer.resource and answer.good and answer.holds("Bundle"):
            return answer.resource
        raise EhrError(f"The FHIR server at {self.base} gave no page for {asked}: {answer}")
