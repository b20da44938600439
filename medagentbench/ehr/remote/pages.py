"""Read and amend the Bundles of a remote server, whose shape can't be taken on trust."""

from collections.abc import Container, Sequence

from medagentbench.fhir.codec import loads
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.fhir.sorting import SortKey, sort_records


def parsed(text: str) -> Resource | None:
    """None unless the text is whole FHIR JSON."""
    try:
        body = loads(text)
    except ValueError:
        return None
    return body if isinstance(body, dict) and "resourceType" in body else None


def objects_in(resource: Resource, field: str) -> list[Resource]:
    items = resource.get(field)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []


def match_in(entry: Resource) -> Resource | None:
    """An entry's resource, unless it is only included or is a message about the search."""
    match entry:
        case {"search": {"mode": "include" | "outcome"}} | {"resource": {"resourceType": "OperationOutcome"}}:
            return None
        case {"resource": {"resourceType": str(), "id": str()}}:
            resource: Resource = entry["resource"]
            return resource
    return None


def matches_in(page: Resource) -> list[Resource]:
    return [resource for entry in objects_in(page, "entry") if (resource := match_in(entry))]


def merged(
    found: list[Resource], hidden: Container[str], own: list[Resource], sort: Sequence[SortKey]
) -> list[Resource]:
    """The server's matches, in its order and less those that are hidden, with `own` placed among them."""
    if not sort:
        unplaced = {reference_to(resource): resource for resource in own}
        in_place = [unplaced.pop(name, None) if (name := reference_to(each)) in hidden else each for each in found]
        return [*filter(None, in_place), *unplaced.values()]
    kept = [resource for resource in found if reference_to(resource) not in hidden]
    rank = {record.id: place for place, record in enumerate(sort_records(map(Record.of, kept + own), sort))}
    for resource in own:
        later = (place for place, other in enumerate(kept) if rank[other["id"]] > rank[resource["id"]])
        kept.insert(next(later, len(kept)), resource)
    return kept


def with_entries(page: Resource, entries: list[Resource], matches_gained: int) -> Resource:
    amended: Resource = page | {"entry": entries}
    if not entries:
        del amended["entry"]
    if isinstance(page.get("total"), int):
        amended["total"] += matches_gained
    return amended
