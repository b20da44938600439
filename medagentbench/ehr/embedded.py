"""The embedded EHR: a FHIR server's answers, computed in process from any `Source`.

ehr = LocalEhr(open_source(["charts.db"]))
page = await ehr.overlay(now).get("Observation?patient=S1&code=K")
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from copy import copy, deepcopy
from datetime import UTC, datetime
from functools import partial
from typing import Self

from medagentbench.ehr.overlay_source import OverlaySource
from medagentbench.ehr.protocol import EMBEDDED_BASE, Response
from medagentbench.ehr.query import Query
from medagentbench.ehr.source import Source
from medagentbench.fhir.pages import canonical_target, page_id, page_text, subset
from medagentbench.fhir.record import Record
from medagentbench.fhir.render import out_of_entry, render
from medagentbench.fhir.resource import FhirError, Resource
from medagentbench.fhir.search import (
    MAX_COUNT,
    check_type,
    is_search,
    parse_search,
    result_parameters,
    search_for,
    whole_number,
)
from medagentbench.fhir.target import Pairs, query_text, split_target

__all__ = ["LocalEhr", "LocalOverlay", "Source"]

REMEMBERED_SEARCHES = 4096


class LocalEhr:
    def __init__(self, source: Source, base: str = EMBEDDED_BASE) -> None:
        self._source = source
        self._base = base.rstrip("/") + "/"
        self._now: Callable[[], datetime] = partial(datetime.now, UTC)
        self._searches: OrderedDict[str, tuple[str, Pairs]] = OrderedDict()
        """The type and query behind each paging link, the most recently used last."""

    @property
    def base(self) -> str:
        return self._base

    def at(self, base: str) -> Self:
        """The same records, writes and paging links, at another address."""
        view = copy(self)
        view._base = base.rstrip("/") + "/"
        return view

    def overlay(self, now: datetime | None = None) -> "LocalOverlay":
        return LocalOverlay(self._source, self._base, now)

    async def get(self, target: str) -> Response:
        try:
            path, pairs = split_target(target)
            if not path and "_getpages" in dict(pairs):
                return Response(200, self._later_page(pairs))
            check_type(path)
            return Response(200, self._first_page(path[0], pairs) if is_search(path) else self._read(path, pairs))
        except FhirError as error:
            return Response(error.status, render(error.outcome()))

    async def find(self, target: str) -> list[Resource]:
        search = parse_search(target)
        return [record.resource for record in Query(self._source, search).records(search.offset)]

    def resource(self, reference: str) -> Resource | None:
        """The record with this `Type/id`, for code that can't await. Callers must not change it."""
        resource_type, _, resource_id = reference.partition("/")
        record = self._source.read(resource_type, resource_id)
        return record.resource if record else None

    async def close(self) -> None:
        """There is no connection to let go of."""

    def _first_page(self, resource_type: str, pairs: Pairs) -> str:
        search = search_for(resource_type, pairs)
        page = Query(self._source, search).page()
        target = canonical_target(search)
        search_id = page_id(target)
        if page.has_next or search.offset:
            self._remember(search_id, (resource_type, pairs))
        return page_text(page, self._base, target, search_id, self._stamp())

    def _later_page(self, pairs: Pairs) -> str:
        search_id = dict(pairs)["_getpages"]
        if (remembered := self._searches.get(search_id)) is None:
            raise FhirError(410, f'HAPI-0417: Search ID "{search_id}" does not exist and may have expired')
        self._remember(search_id, remembered)
        search = search_for(*remembered)
        search.offset = whole_number("_getpagesoffset", dict(pairs).get("_getpagesoffset", "0"))
        if counts := result_parameters(pairs).get("_count"):
            search.count = min(whole_number("_count", counts[0]), MAX_COUNT)
        page = Query(self._source, search).page()
        return page_text(page, self._base, f"?{query_text(pairs)}", search_id, self._stamp())

    def _remember(self, search_id: str, search: tuple[str, Pairs]) -> None:
        self._searches.pop(search_id, None)
        self._searches[search_id] = search
        if len(self._searches) > REMEMBERED_SEARCHES:
            self._searches.popitem(last=False)

    def _read(self, path: list[str], pairs: Pairs) -> str:
        resource_type, resource_id, *rest = path
        if resource_id[0] in "$_" or (rest and (len(rest) != 2 or rest[0] != "_history")):
            message = f'"{"/".join(path)}" is not supported. Use Type/id or Type?name=value.'
            raise FhirError(400, message, "not-supported")
        if (record := self._source.read(resource_type, resource_id)) is None:
            if isinstance(self._source, OverlaySource) and self._source.deleted(resource_type, resource_id):
                raise FhirError(410, f"Resource {resource_type}/{resource_id} was deleted", "deleted")
            raise FhirError(404, f"HAPI-2001: Resource {resource_type}/{resource_id} is not known")
        if rest and rest[1] != _version(record):
            raise FhirError(404, f'Version "{rest[1]}" of {resource_type}/{resource_id} is not kept: only the last is')
        given = result_parameters(pairs)
        if given.get("_summary", ["false"]) != ["false"]:
            raise FhirError(400, "_summary is not supported on a read. Use _elements.", "not-supported")
        if "_elements" in given:
            return render(subset(record.resource, frozenset(given["_elements"])))
        return out_of_entry(record.text)

    def _stamp(self) -> str:
        return self._now().isoformat(timespec="milliseconds")


class LocalOverlay(LocalEhr):
    def __init__(self, source: Source, base: str, now: datetime | None) -> None:
        self._writes = OverlaySource(source)
        super().__init__(self._writes, base)
        if now:
            self.follow(lambda: now)

    def follow(self, now: Callable[[], datetime]) -> None:
        self._now = now

    @property
    def written(self) -> Sequence[Resource]:
        return [record.resource for record in self._writes.written]

    def atomic(self) -> AbstractContextManager[None]:
        """This overlay never suspends, so a block that awaits nothing else has it to itself."""
        return self._writes.atomic()

    async def new_id(self, resource_type: str) -> str:
        return self._writes.new_id(resource_type)

    async def create(self, resource: Resource) -> Resource:
        return self._put(resource, self._writes.new_id(resource["resourceType"]), version=1)

    async def update(self, resource: Resource) -> Resource:
        key = resource["resourceType"], resource["id"]
        current, deleted = self._writes.read(*key), self._writes.deleted(*key)
        version = 1
        if last := current or deleted:
            # A deletion is a version of its own.
            version = (int(number) if (number := _version(last)).isdecimal() else 1) + (2 if deleted else 1)
        return self._put(resource, resource["id"], version)

    async def delete(self, resource_type: str, resource_id: str) -> None:
        self._writes.delete(resource_type, resource_id)

    def _put(self, resource: Resource, resource_id: str, version: int) -> Resource:
        stamps = {"versionId": str(version), "lastUpdated": self._stamp()}
        given = resource.get("meta")
        meta = stamps | given | stamps if isinstance(given, dict) else stamps
        head = {"resourceType": resource["resourceType"], "id": resource_id, "meta": meta}
        stored = deepcopy(head | resource | head)
        self._writes.put(Record.of(stored))
        return stored


def _version(record: Record) -> str:
    meta = record.resource.get("meta")
    return str(meta.get("versionId", 1)) if isinstance(meta, dict) else "1"
