"""Create, update and delete, in steps, so that a transaction can link its entries before it stores them.

write = checked(Write("POST", "Observation", body))  # needs no records
change = await plan(write, overlay)                  # reads records, changes none
stored = await apply(change, overlay)                # can't be refused
"""

import re
from datetime import tzinfo
from typing import Any, Literal, NamedTuple
from urllib.parse import parse_qs

from medagentbench.ehr.protocol import Overlay
from medagentbench.errors import EhrError
from medagentbench.fhir.codec import loads_rendered
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.fhir.search import parse_search
from medagentbench.fhir.validation import as_r4, check_r4

_PATH = re.compile(r"([A-Za-z]+)(?:/([A-Za-z0-9.-]{1,64}))?/?")
_FORMS = "POST Type, PUT Type/id, DELETE Type/id, or PUT or DELETE with a search in place of the id"


class Write(NamedTuple):
    method: str
    target: str
    resource: Any = None
    if_match: str | None = None
    if_none_exist: str | None = None


class Change(NamedTuple):
    action: Literal["create", "update", "delete", "nothing"]
    resource: Resource
    status: int
    before: Resource | None = None


class Monitor:
    """Is told of each read and change that a request makes, and may refuse a change. This one allows all."""

    zone: tzinfo | None = None  # Of a time that is sent without one.

    def read(self, target: str, status: int, text: str) -> None: ...

    async def check(self, change: Change) -> None:
        """Raises `FhirError` to refuse it."""

    def changed(self, change: Change, stored: Resource | None) -> None: ...

    def refused(self, error: FhirError) -> None: ...


def checked(write: Write, zone: tzinfo | None = None) -> Write:
    """The write with its resource in R4's forms. Raises `FhirError` unless it is valid and fits its address."""
    resource_type, resource_id, _ = _address(write)
    if write.method == "DELETE":
        return write
    resource = write.resource
    if not isinstance(resource, dict) or resource.get("resourceType") != resource_type:
        raise FhirError(400, f'The body must be a JSON object whose resourceType is "{resource_type}".', "invalid")
    if write.method == "POST":
        resource = {field: value for field, value in resource.items() if field != "id"}
    elif resource_id and resource.get("id") != resource_id:
        raise FhirError(400, f'The body must have the id that the URL has, "{resource_id}".', "invalid")
    check_r4(resource := as_r4(resource, zone))
    return write._replace(resource=resource)


async def plan(write: Write, overlay: Overlay) -> Change:
    resource_type, resource_id, query = _address(write)
    if write.method == "POST":
        condition = re.sub(r"^[^?=]*\?", "", write.if_none_exist or "")
        if write.if_none_exist and (existing := await only_match(f"{resource_type}?{condition}", overlay)):
            return Change("nothing", existing, 200)
        return Change("create", write.resource, 201)
    if resource_id:
        current = await look_up(f"{resource_type}/{resource_id}", overlay)
    else:
        current = await only_match(f"{resource_type}?{query}", overlay)
    if write.if_match and not (current and write.if_match.removeprefix("W/").strip('"') in ("*", version_of(current))):
        raise FhirError(412, f"If-Match is {write.if_match}, which is not the current version.", "conflict")
    if write.method == "DELETE":
        return Change("delete", current, 200, current) if current else Change("nothing", {}, 200)
    return await _plan_update(write.resource, current, overlay)


async def _plan_update(resource: Resource, current: Resource | None, overlay: Overlay) -> Change:
    if current:
        if resource.get("id", current["id"]) != current["id"]:
            raise FhirError(400, f"The search finds {reference_to(current)}, but the body has another id.", "invalid")
        return Change("update", with_id(resource, current["id"]), 200, current)
    if "id" not in resource:
        return Change("create", resource, 201)
    if await look_up(reference_to(resource), overlay):
        raise FhirError(409, f"{reference_to(resource)} exists, and the search does not find it.", "conflict")
    return Change("update", resource, 201)


async def apply(change: Change, overlay: Overlay) -> Resource | None:
    """The resource as it is now stored, if there is one."""
    match change.action:
        case "create":
            return await overlay.create(change.resource)
        case "update":
            return await overlay.update(change.resource)
        case "delete":
            await overlay.delete(change.resource["resourceType"], change.resource["id"])
            return None
    return change.resource or None


async def carry_out(write: Write, overlay: Overlay, monitor: Monitor) -> tuple[Change, Resource | None]:
    """One checked write that stands alone, with the resource as it is now stored."""
    change = await plan(write, overlay)
    await monitor.check(change)
    monitor.changed(change, stored := await apply(change, overlay))
    return change, stored


async def look_up(reference: str, overlay: Overlay) -> Resource | None:
    status, text = await overlay.get(f"{reference}?_format=json")
    if status >= 500:
        raise EhrError(f"The FHIR server answered {status} when asked whether {reference} exists")
    return loads_rendered(text) if status == 200 else None


async def only_match(target: str, overlay: Overlay) -> Resource | None:
    # A search ignores some parameters, and one that ignored them all would pick any record to change.
    if not parse_search(target).criteria:
        raise FhirError(400, f"The condition {target} has no search criteria.", "invalid")
    matches = await overlay.find(target)
    if len(matches) > 1:
        raise FhirError(412, f"The condition {target} matches {len(matches)} resources.", "multiple-matches")
    return matches[0] if matches else None


def with_id(resource: Resource, resource_id: str) -> Resource:
    return {"resourceType": resource["resourceType"], "id": resource_id} | resource


def version_of(resource: Resource) -> str:
    return str(resource.get("meta", {}).get("versionId", "1"))


def etag_of(resource: Resource) -> str:
    return f'W/"{version_of(resource)}"'


def location_of(resource: Resource) -> str:
    return f"{reference_to(resource)}/_history/{version_of(resource)}"


def _address(write: Write) -> tuple[str, str | None, str]:
    path, _, query = write.target.partition("?")
    if write.method in ("POST", "PUT", "DELETE") and (found := _PATH.fullmatch(path)):
        resource_type, resource_id = found.groups()
        parse_search(resource_type)  # Refuses a type that R4 lacks.
        if not resource_id if write.method == "POST" else resource_id or parse_qs(query):
            return resource_type, resource_id, query
    raise FhirError(400, f"{write.method} {path} is not supported. A write is {_FORMS}.", "not-supported")
