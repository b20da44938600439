"""`batch` and `transaction` Bundles. A transaction is all or nothing; each entry of a batch stands alone."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any, NamedTuple

from medagentbench.ehr.embedded import LocalOverlay
from medagentbench.fhir.address import target_of
from medagentbench.fhir.codec import loads_rendered
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.fhir.search import parse_search
from medagentbench.simulators.ehr.rest.writes import (
    Change,
    Write,
    apply,
    checked,
    etag_of,
    location_of,
    only_match,
    plan,
    with_id,
)

_READS = ("GET", "HEAD")
_PLACEHOLDERS = ("urn:uuid:", "urn:oid:")


class _Entry(NamedTuple):
    request: Write
    full_url: str | None


async def process(bundle: Any, overlay: LocalOverlay) -> Resource:
    kind = bundle.get("type") if isinstance(bundle, dict) and bundle.get("resourceType") == "Bundle" else None
    if kind not in ("batch", "transaction") or not isinstance(entries := bundle.get("entry", []), list):
        raise FhirError(
            400, "A POST to the base must be a Bundle of type transaction or batch, with a list of entries."
        )
    if kind == "batch":
        answers = [await _batch_entry(entry, overlay) for entry in entries]
    else:
        # Validating thousands of entries takes seconds, during which reads must go on.
        answers = await _transaction(await asyncio.to_thread(_checked_entries, entries, overlay.base), overlay)
    return {"resourceType": "Bundle", "type": f"{kind}-response"} | ({"entry": answers} if answers else {})


async def _batch_entry(entry: Any, overlay: LocalOverlay) -> Resource:
    await asyncio.sleep(0)  # Lets other clients in during a long batch.
    try:
        request = _checked_entry(entry, overlay.base).request
        if request.method in _READS:
            return await _read(request, overlay)
        return await _write(await plan(request, overlay), overlay)
    except FhirError as error:
        return {"response": {"status": _status(error.status), "outcome": error.outcome()}}


async def _transaction(entries: list[_Entry], overlay: LocalOverlay) -> list[Resource]:
    with overlay.atomic():
        changes = await _plan_all(entries, overlay)
        await _resolve_references(entries, changes, overlay)
        answers = {index: await _write(change, overlay) for index, change in changes.items()}
        # Reads come last, wherever they stand, so they see the writes.
        for index, entry in enumerate(entries):
            if index not in answers:
                with _naming(index):
                    answers[index] = await _read(entry.request, overlay)
    return [answers[index] for index in range(len(entries))]


async def _plan_all(entries: list[_Entry], overlay: LocalOverlay) -> dict[int, Change]:
    changes: dict[int, Change] = {}
    created_if: dict[tuple[str, str], Resource] = {}
    touched: set[str] = set()
    for index, (request, _) in enumerate(entries):
        if request.method in _READS:
            continue
        with _naming(index):
            change = await plan(request, overlay)
            if change.action == "create":
                # Other entries may refer to it, so it needs its id before anything is stored.
                resource = with_id(change.resource, overlay.new_id(change.resource["resourceType"]))
                change = change._replace(action="update", resource=resource)
                if request.if_none_exist or request.method == "PUT":
                    first = created_if.setdefault((request.target, request.if_none_exist or ""), resource)
                    change = change if first is resource else Change("nothing", first, 200)
            elif change.action != "nothing":
                if (reference := reference_to(change.resource)) in touched:
                    raise FhirError(400, f"An earlier entry also changes {reference}.", "duplicate")
                touched.add(reference)
            changes[index] = change
    return changes


async def _resolve_references(entries: list[_Entry], changes: dict[int, Change], overlay: LocalOverlay) -> None:
    resolved: dict[str, str] = {}
    for index, change in changes.items():
        if (full_url := entries[index].full_url) and change.resource:
            own = reference_to(change.resource)
            if resolved.setdefault(full_url, own) != own:
                raise FhirError(400, f"Bundle.entry[{index}]: An earlier entry has the fullUrl {full_url}", "duplicate")
            if entries[index].request.method == "POST" and not full_url.startswith(_PLACEHOLDERS):
                resolved["/".join(full_url.split("/")[-2:])] = own
    stored = {index: change.resource for index, change in changes.items() if change.action == "update"}
    for index, resource in stored.items():
        for holder in _references_in(resource):
            if (reference := holder["reference"]) not in resolved:
                with _naming(index):
                    resolved[reference] = await _resolve(reference, stored, overlay)
            holder["reference"] = resolved[reference]


async def _resolve(reference: str, stored: dict[int, Resource], overlay: LocalOverlay) -> str:
    if reference.startswith(_PLACEHOLDERS):
        raise FhirError(400, f"No entry has the fullUrl {reference}", "not-found")
    if "?" not in reference or not reference.partition("?")[0].isalpha():
        return reference
    if existing := await only_match(reference, overlay):
        return reference_to(existing)
    search = parse_search(reference)
    new = [each for each in stored.values() if each["resourceType"] == search.resource_type and search.matches(each)]
    if len(new) != 1:
        raise FhirError(412 if new else 404, f"The reference {reference} matches {len(new)} resources.", "not-found")
    return reference_to(new[0])


def _references_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _references_in(item)
    # The references of a stored Bundle point to its own entries.
    elif isinstance(value, dict) and value.get("resourceType") != "Bundle":
        if isinstance(value.get("reference"), str):
            yield value
        yield from _references_in(list(value.values()))


def _checked_entries(entries: list[Any], base: str) -> list[_Entry]:
    results = []
    for index, entry in enumerate(entries):
        with _naming(index):
            results.append(_checked_entry(entry, base))
    return results


def _checked_entry(entry: Any, base: str) -> _Entry:
    match entry:
        case {"request": {"method": str(method), "url": str(url)} as request}:
            optional = request.get("ifMatch"), request.get("ifNoneExist"), entry.get("fullUrl")
        case _:
            raise FhirError(400, "An entry needs request.method and request.url.", "required")
    if not all(isinstance(value, str | None) for value in optional):
        raise FhirError(400, "fullUrl, request.ifMatch and request.ifNoneExist must be strings.", "invalid")
    if_match, if_none_exist, full_url = optional
    write = Write(method, target_of(url, base) or url.lstrip("/"), entry.get("resource"), if_match, if_none_exist)
    return _Entry(write if method in _READS else checked(write), full_url)


async def _read(request: Write, overlay: LocalOverlay) -> Resource:
    status, text = await overlay.get(request.target)
    resource = loads_rendered(text)
    if status >= 400:
        issue = resource["issue"][0]
        raise FhirError(status, issue["diagnostics"], issue["code"])
    return ({"resource": resource} if request.method == "GET" else {}) | {"response": {"status": _status(status)}}


async def _write(change: Change, overlay: LocalOverlay) -> Resource:
    if (stored := await apply(change, overlay)) is None:
        return {"response": {"status": _status(204)}}
    return {"response": {"status": _status(change.status), "location": location_of(stored), "etag": etag_of(stored)}}


def _status(code: int) -> str:
    return f"{code} {HTTPStatus(code).phrase}"


@contextmanager
def _naming(index: int) -> Iterator[None]:
    try:
        yield
    except FhirError as error:
        raise FhirError(error.status, f"Bundle.entry[{index}]: {error}", error.code) from None
