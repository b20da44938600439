"""One episode's writes over a remote server, which never receives them.

The server decides what is on each page, so every write that matches a search is shown on its first page, and the
server's older version is hidden wherever it falls. A page that no write bears on passes through as it came.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.memory_source import MemorySource
from medagentbench.ehr.overlay_source import FIRST_NEW_ID
from medagentbench.ehr.protocol import Ehr, Overlay, Response
from medagentbench.ehr.remote.links import Links
from medagentbench.ehr.remote.pages import match_in, matches_in, merged, objects_in, parsed, with_entries
from medagentbench.fhir import elements
from medagentbench.fhir.criteria import Criterion
from medagentbench.fhir.pages import subset
from medagentbench.fhir.render import render
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.fhir.search import Search, parse_search
from medagentbench.fhir.target import query_text, split_target

_IDS_SKIPPED_ON_A_CLASH = 1_000_000


class _Beneath(Ehr, Protocol):
    async def holds(self, reference: str) -> bool: ...


@dataclass
class _Ids:
    """Shared by an overlay and its views at other addresses."""

    next: int = FIRST_NEW_ID


class RemoteOverlay:
    def __init__(self, beneath: _Beneath, links: Links, now: datetime | None) -> None:
        self.base = beneath.base
        self._beneath = beneath
        self._links = links
        self._now: Callable[[], datetime | None] = lambda: now
        self._ids = _Ids()
        self._writes: dict[str, Resource | None] = {}
        """By reference, the latest version; None if it was deleted."""
        self._originals: dict[str, Resource] = {}
        """The server's versions of those."""

    @property
    def written(self) -> Sequence[Resource]:
        return [resource for resource in self._writes.values() if resource]

    def overlay(self, now: datetime | None = None) -> Overlay:
        return RemoteOverlay(self, self._links, now)

    def follow(self, now: Callable[[], datetime]) -> None:
        self._now = now

    async def close(self) -> None:
        """The connections belong to the EHR beneath, and other episodes are using them."""

    async def holds(self, reference: str) -> bool:
        if reference in self._writes:
            return self._writes[reference] is not None
        return await self._beneath.holds(reference)

    def at(self, base: str) -> Overlay:
        view = copy(self)
        view.base = base.rstrip("/") + "/"
        return view

    @contextmanager
    def atomic(self) -> Iterator[None]:
        next_id, writes, originals = self._ids.next, dict(self._writes), dict(self._originals)
        try:
            yield
        except BaseException:
            self._ids.next = next_id
            # In place, as views share them.
            self._writes.clear()
            self._writes.update(writes)
            self._originals.clear()
            self._originals.update(originals)
            raise

    async def new_id(self, resource_type: str) -> str:
        while await self.holds(f"{resource_type}/{self._ids.next}"):
            self._ids.next += _IDS_SKIPPED_ON_A_CLASH
        self._ids.next += 1
        return str(self._ids.next - 1)

    async def create(self, resource: Resource) -> Resource:
        return await self._put(resource | {"id": await self.new_id(resource["resourceType"])}, None)

    async def update(self, resource: Resource) -> Resource:
        return await self._put(resource, await self._about_to_change(reference_to(resource)))

    async def delete(self, resource_type: str, resource_id: str) -> None:
        if await self._about_to_change(reference := f"{resource_type}/{resource_id}"):
            self._writes[reference] = None

    async def get(self, target: str) -> Response:
        status, text = await self._get(target)
        return Response(status, text if self.base == self._beneath.base else self._links.moved(text, self.base))

    async def _get(self, target: str) -> Response:
        if not self._writes:
            return await self._beneath.get(target)
        try:
            if (reference := "/".join(split_target(target)[0][:2])) in self._writes:
                if (resource := self._writes[reference]) is None:
                    raise FhirError(410, f"Resource {reference} was deleted", "deleted")
                return await LocalEhr(MemorySource([resource]), self.base).get(target)
        except FhirError as error:
            return Response(error.status, render(error.outcome()))
        response = await self._beneath.get(target)
        page = parsed(response.text) if response.status == 200 else None
        if page is None or page.get("type") != "searchset":
            return response
        amended = await self._amended(page, target)
        return response if amended == page else Response(200, render(amended))

    async def find(self, target: str) -> list[Resource]:
        found = await self._beneath.find(target)
        if not self._writes:
            return found
        if (search := await self._search(target)) is None:
            return [current for each in found if (current := self._writes.get(reference_to(each), each))]
        return self._matches(found, search, first=not search.offset)

    async def _about_to_change(self, reference: str) -> Resource | None:
        if reference in self._writes:
            return self._writes[reference]
        response = await self._beneath.get(reference)
        if response.status == 200 and (original := parsed(response.text)):
            self._originals[reference] = original
        return self._originals.get(reference)

    async def _put(self, resource: Resource, current: Resource | None) -> Resource:
        stamping = LocalEhr(MemorySource([current] if current else [])).overlay(self._now())
        stored = self._writes[reference_to(resource)] = await stamping.update(resource)
        return stored

    async def _amended(self, page: Resource, target: str) -> Resource:
        continued = self._links.search_behind(target)
        entries = objects_in(page, "entry")
        if (search := await self._search(continued or target)) is None:
            return with_entries(page, self._refreshed(entries), 0)
        found = matches_in(page)
        first = not continued and not search.offset and search.count > 0
        if first and search.elements and search.sort:
            found = await self._in_full(search) or found
        theirs = {reference_to(match): entry for entry in entries if (match := match_in(entry))}
        shown = [
            theirs[name] if name in theirs and name not in self._writes else self._entry(match, search)
            for match in self._matches(found, search, first=first)
            for name in [reference_to(match)]
        ]
        gained = sum(map(search.matches, self.written)) - sum(map(search.matches, self._originals.values()))
        return with_entries(page, shown + self._refreshed([each for each in entries if not match_in(each)]), gained)

    async def _in_full(self, search: Search) -> list[Resource]:
        """The same page without `_elements`, which may have left out what it is sorted by."""
        query = query_text(pair for pair in search.pairs if pair[0] != "_elements")
        return matches_in(parsed((await self._beneath.get(f"{search.resource_type}?{query}")).text) or {})

    def _matches(self, found: list[Resource], search: Search, *, first: bool) -> list[Resource]:
        own = [resource for resource in self.written if search.matches(resource)] if first else []
        return merged(found, self._writes.keys(), own, search.sort)

    def _entry(self, resource: Resource, search: Search) -> Resource:
        shown = subset(resource, search.elements) if search.elements else resource
        return {"fullUrl": self._beneath.base + reference_to(resource), "resource": shown, "search": {"mode": "match"}}

    def _refreshed(self, entries: list[Resource]) -> list[Resource]:
        """With each changed resource as it is now, for entries whose matching we can't judge."""
        kept = []
        for entry in entries:
            match entry:
                case {"resource": {"resourceType": _, "id": _} as old} if reference_to(old) in self._writes:
                    if current := self._writes[reference_to(old)]:
                        kept.append(entry | {"resource": current})
                case _:
                    kept.append(entry)
        return kept

    async def _search(self, target: str) -> Search | None:
        """None if the server knows a parameter that we can't match writes against."""
        try:
            search = parse_search(target)
            changed = [*self.written, *self._originals.values()]
            candidates = [resource for resource in changed if resource["resourceType"] == search.resource_type]
            criteria = [await self._unchained(each, candidates) if each.chain else each for each in search.criteria]
        except FhirError:
            return None
        return replace(search, criteria=tuple(criteria))

    async def _unchained(self, criterion: Criterion, candidates: list[Resource]) -> Criterion:
        """Follow a chain, asking only about the few resources that the writes point to."""
        linked = {link for resource in candidates for link in elements.references(criterion.parameter, resource)}
        found: list[Resource] = []
        for target in criterion.chained_searches:
            if ids := sorted(id_ for type_, id_ in linked if target.startswith(f"{type_}?")):
                found += await self.find(f"{target}&{query_text([('_id', ','.join(ids))])}")
        return criterion.pointing_to((resource["resourceType"], resource["id"]) for resource in found)
