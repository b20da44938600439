"""From a JSON value to the resources in it, each with an id, and with references between entries resolved."""

import re
import uuid
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from medagentbench.errors import UsageError
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.elements import split_reference
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.fhir.resource_types import RESOURCE_TYPES

# Wider than R4's rule, which real exports break with underscores and long ids.
_ID = re.compile(r"[A-Za-z0-9.-][A-Za-z0-9._-]{0,254}")
INDIRECT = re.compile(r"urn:(?:uuid|oid):|[A-Z][A-Za-z]+\?")
"""How a reference starts that does not spell out its target's type and id."""


class Found(NamedTuple):
    resource: Resource
    where: str
    urn: str | None = None
    """The name that it had in its Bundle, by which other files may refer to it too."""


class Deletion(NamedTuple):
    url: str
    where: str
    time: str | None


def rewrite_references(value: Any, resolve: Callable[[str], str | None]) -> None:
    """In place, replace each reference that `resolve` has an answer for."""
    if isinstance(value, dict):
        if isinstance(reference := value.get("reference"), str):
            value["reference"] = resolve(reference) or reference
        value = value.values()
    for child in value:
        if isinstance(child, dict | list):
            rewrite_references(child, resolve)


class Unpacker:
    def __init__(
        self,
        on_deletion: Callable[[Deletion], None] = lambda deletion: None,
        on_outcome: Callable[[Resource, str], None] = lambda outcome, where: None,
    ) -> None:
        """An OperationOutcome is a server's message, and not a record."""
        self._on_deletion = on_deletion
        self._on_outcome = on_outcome
        self.ids_made = 0
        self.empty_entries = 0

    def unpack(self, value: Any, where: str) -> Iterator[Found]:
        if isinstance(value, list):
            for number, item in enumerate(value, 1):
                yield from self.unpack(item, f"{where}, item {number}")
        elif _type_of(value, where) == "Bundle":
            yield from self._unpack_bundle(value, where)
        elif value["resourceType"] == "OperationOutcome":
            self._on_outcome(value, where)
        else:
            yield Found(self._with_id(value, where), where)

    def _unpack_bundle(self, bundle: Resource, where: str) -> Iterator[Found]:
        entries = bundle.get("entry", [])
        if not (isinstance(entries, list) and all(isinstance(entry, dict) for entry in entries)):
            raise UsageError(f'{where}: a Bundle\'s "entry" must be a list of objects.')
        numbered = list(enumerate(entries, 1))
        found: list[Found] = []
        for number, entry in _latest_versions(numbered) if bundle.get("type") == "history" else numbered:
            resource, place = entry.get("resource"), f"{where}, entry {number}"
            if _is_deletion(entry):
                time = _text(entry, "response", "lastModified") or _text(bundle, "meta", "lastUpdated")
                url = _text(entry, "request", "url") or _text(entry, "fullUrl")
                self._on_deletion(Deletion(url, place, time or _text(bundle, "timestamp") or None))
            elif resource is None:
                self.empty_entries += 1
            elif _type_of(resource, place) in ("Bundle", "OperationOutcome"):
                yield from self.unpack(resource, place)
            else:
                url = _text(entry, "fullUrl")
                resource = self._with_id(resource, place, _id_in(entry, resource["resourceType"]))
                found.append(Found(resource, place, url if url.startswith("urn:") else None))
        names = {urn: reference_to(resource) for resource, _, urn in found if urn}
        for each in found:
            rewrite_references(each.resource, names.get)
        yield from found

    def _with_id(self, resource: Resource, where: str, known_id: str | None = None) -> Resource:
        if resource.get("id") is None:
            if known_id is None:
                self.ids_made += 1
                known_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self.ids_made} {dumps(resource)}"))
            head = {"resourceType": resource["resourceType"], "id": known_id}
            return head | resource | head
        if not (isinstance(resource["id"], str) and _ID.fullmatch(resource["id"])):
            raise UsageError(
                f"{where}: {dumps(resource['id'])[:80]} is not a FHIR id. "
                "An id is a string of letters, digits, hyphens and full stops."
            )
        return resource


def _type_of(value: Any, where: str) -> str:
    if not (isinstance(value, dict) and isinstance(resource_type := value.get("resourceType"), str)):
        raise UsageError(f'{where}: this is not a FHIR resource, as it has no "resourceType". Remove it or its file.')
    if resource_type not in RESOURCE_TYPES:
        raise UsageError(
            f"{where}: {dumps(resource_type[:80])} is not a resource type of FHIR R4. "
            "Check its spelling and letter case, or export as R4."
        )
    return resource_type


def _is_deletion(entry: dict[str, Any]) -> bool:
    return _text(entry, "request", "method").upper() == "DELETE"


def _text(value: Any, *path: str) -> str:
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


def _id_in(entry: dict[str, Any], resource_type: str) -> str | None:
    """The id that an entry's addresses imply for a resource that has none."""
    url = _text(entry, "fullUrl")
    for address in (_text(entry, "request", "url"), url.replace("urn:uuid:", f"{resource_type}/")):
        named_type, named_id = split_reference(address)
        if named_type == resource_type and _ID.fullmatch(named_id):
            return named_id
    return None


def _latest_versions(entries: list[tuple[int, dict[str, Any]]]) -> list[tuple[int, dict[str, Any]]]:
    """A history lists the newest first. Turn it round, and of what was ever deleted keep only how it ended."""
    deleted: dict[tuple[str | None, str], bool] = {}
    kept = []
    for number, entry in entries:
        own = _text(entry, "resource", "resourceType"), _text(entry, "resource", "id")
        key = own if all(own) else split_reference(_text(entry, "request", "url") or _text(entry, "fullUrl"))
        is_newest = key not in deleted
        ended_deleted = deleted.setdefault(key, _is_deletion(entry))
        kept.append((number, entry if is_newest or not (ended_deleted or _is_deletion(entry)) else {}))
    return kept[::-1]
