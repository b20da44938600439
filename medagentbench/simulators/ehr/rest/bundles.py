"""`batch` and `transaction` Bundles. A transaction is all or nothing; each entry of a batch stands alone."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import tzinfo
from functools import partial
from http import HTTPStatus
from typing import Any, NamedTuple

from medagentbench.ehr.protocol import Overlay, Response
from medagentbench.ehr.remote.pages import parsed
from medagentbench.fhir.address import target_of
from medagentbench.fhir.codec import loads_rendered
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.fhir.search import parse_search
from medagentbench.simulators.ehr.rest.writes import (
    Change,
    Monitor,
    Write,
    apply,
    carry_out,
    checked,
    etag_of,
    location_of,
    only_match,
    plan,
    with_id,
)

_QUICKLY_CHECKED = 20
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_READS = ("GET", "HEAD")
_PLACEHOLDERS = ("urn:uuid:", "urn:oid:")


class _Entry(NamedTuple):
    request: Write
    full_url: str | None


async def process(bundle: Any, overlay: Overlay, monitor: Monitor) -> Resource:
    kind = bundle.get("type") if isinstance(bundle, dict) and bundle.get("resourceType") == "Bundle" else None
    if kind not in ("batch", "transaction") or not isinstance(entries := bundle.get("entry", []), list):
        raise FhirError(
            400, "A POST to the base must be a Bundle of type transaction or batch, with a list of entries."
        )
    if kind == "batch":
        done = [await _batch_entry(entry, overlay, monitor) for entry in entries]
        # The client sees no read until every write of the batch is made, so the log has them in that order.
        answers = [each if isinstance(each, dict) else _read_entry(*each, monitor) for each in done]
    else:
        check = partial(_checked_entries, entries, overlay.base, monitor.zone)
        # Validating thousands of entries takes seconds, during which reads must go on.
        valid = check() if len(entries) <= _QUICKLY_CHECKED else await asyncio.to_thread(check)
        answers = await _transaction(valid, overlay, monitor)
    return {"resourceType": "Bundle", "type": f"{kind}-response"} | ({"entry": answers} if answers else {})


async def _batch_entry(entry: Any, overlay: Overlay, monitor: Monitor) -> Resource | tuple[Write, Response]:
    await asyncio.sleep(0)  # Lets other clients in during a long batch.
    try:
        request = _checked_entry(entry, overlay.base, monitor.zone).request
        if request.method in _READS:
            return request, await _get(request, overlay)
        return _write_entry(*await carry_out(request, overlay, monitor))
    except FhirError as error:
        return {"response": {"status": _status(error.status), "outcome": error.outcome()}}


async def _transaction(entries: list[_Entry], overlay: Overlay, monitor: Monitor) -> list[Resource]:
    with overlay.atomic():
        changes = await _plan_all(entries, overlay)
        await _resolve_references(entries, changes, overlay)
        stored = {index: await apply(change, overlay) for index, change in changes.items()}
        # Checks and reads come last, wherever they stand, so they see the writes.
        read = {}
        for index, entry in enumerate(entries):
            with _naming(index):
                if index in changes:
                    await monitor.check(changes[index])
                else:
                    read[index] = await _get(entry.request, overlay)
    for index, change in changes.items():
        monitor.changed(change, stored[index])
    return [
        _read_entry(entry.request, read[index], monitor)
        if index in read
        else _write_entry(changes[index], stored[index])
        for index, entry in enumerate(entries)
    ]


async def _plan_all(entries: list[_Entry], overlay: Overlay) -> dict[int, Change]:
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
                resource = with_id(change.resource, await overlay.new_id(change.resource["resourceType"]))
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


async def _resolve_references(entries: list[_Entry], changes: dict[int, Change], overlay: Overlay) -> None:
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


async def _resolve(reference: str, stored: dict[int, Resource], overlay: Overlay) -> str:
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


def _checked_entries(entries: list[Any], base: str, zone: tzinfo | None) -> list[_Entry]:
    results = []
    for index, entry in enumerate(entries):
        with _naming(index):
            results.append(_checked_entry(entry, base, zone))
    return results


def _checked_entry(entry: Any, base: str, zone: tzinfo | None) -> _Entry:
    match entry:
        case {"request": {"method": str(method), "url": str(url)} as request}:
            optional = request.get("ifMatch"), request.get("ifNoneExist"), entry.get("fullUrl")
        case _:
            raise FhirError(400, "An entry needs request.method and request.url.", "required")
    if not all(isinstance(value, str | None) for value in optional):
        raise FhirError(400, "fullUrl, request.ifMatch and request.ifNoneExist must be strings.", "invalid")
    if_match, if_none_exist, full_url = optional
    write = Write(method, target_of(url, base) or url.lstrip("/"), entry.get("resource"), if_match, if_none_exist)
    return _Entry(write if method in _READS else checked(write, zone), full_url)


async def _get(request: Write, overlay: Overlay) -> Response:
    response = await overlay.get(request.target)
    if response.status < 400:
        return response
    match parsed(response.text):
        case {"issue": [{"diagnostics": str(reason), "code": str(code)}, *_]}:
            raise FhirError(response.status, reason, code)
    raise FhirError(response.status, f"The FHIR server answered {response.status} to {request.target}")


def _read_entry(request: Write, response: Response, monitor: Monitor) -> Resource:
    outcome = {"response": {"status": _status(response.status)}}
    if request.method == "HEAD":
        return outcome
    monitor.read(request.target, response.status, response.text)
    return {"resource": loads_rendered(response.text)} | outcome


def _write_entry(change: Change, stored: Resource | None) -> Resource:
    if stored is None:
        return {"response": {"status": _status(204)}}
    return {"response": {"status": _status(change.status), "location": location_of(stored), "etag": etag_of(stored)}}


def _status(code: int) -> str:
    return f"{code} {_PHRASES.get(code, '')}".rstrip()


@contextmanager
def _naming(index: int) -> Iterator[None]:
    try:
        yield
    except FhirError as error:
        raise FhirError(error.status, f"Bundle.entry[{index}]: {error}", error.code) from None
