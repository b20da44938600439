"""One page of a search as HAPI FHIR writes it, pieced together from text that each record already has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from json.encoder import encode_basestring
from operator import itemgetter

from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.search import Search
from medagentbench.fhir.target import query_text

ALWAYS_TOTALLED = 13
"""HAPI looks this far ahead whatever the page size, so it knows, and states, any total up to here."""

_SUBSETTED = {
    "system": "http://terminology.hl7.org/CodeSystem/v3-ObservationValue",
    "code": "SUBSETTED",
    "display": "Resource encoded in summary mode",
}
_CHOICE = re.compile(
    r"(value|effective|onset|abatement|performed|occurrence|medication|deceased|multipleBirth|reported|quantity|asNeeded)"
    r"(?!Number)[A-Z]"
)


@dataclass(slots=True)
class Page:
    search: Search
    matches: Sequence[Record]
    included: Sequence[Record]
    total: int | None
    has_next: bool


def canonical_target(search: Search) -> str:
    """As a `self` link gives it."""
    query = query_text(sorted(search.pairs, key=itemgetter(0)))
    return f"{search.resource_type}?{query}" if query else search.resource_type


def page_id(target: str) -> str:
    """A UUID that depends only on the request, so that an episode always gives the same bytes."""
    digits = blake2b(target.encode(), digest_size=15).hexdigest()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-8{digits[15:18]}-{digits[18:]}"


def page_text(page: Page, base: str, target: str, search_id: str, stamp: str) -> str:
    """`target` is what this page was asked for by, and `search_id` is the id of the search's first page."""
    search = page.search
    base = encode_basestring(base)[1:-1]
    is_first = not target.startswith("?")
    links = [_link("self", base + target if is_first else base[:-1] + target)]
    if page.has_next:
        links.append(_link("next", _paging_url(base, search_id, search.offset + search.count, search.count)))
    if search.offset and search.count:
        links.append(
            _link("previous", _paging_url(base, search_id, max(search.offset - search.count, 0), search.count))
        )
    total = "" if page.total is None else f'\n  "total": {page.total},'
    matches = page.matches
    if search.elements:
        matches = [Record.of(subset(record.resource, search.elements)) for record in matches]
    entries = _entries(matches, base, "match") + _entries(page.included, base, "include")
    entry = f',\n  "entry": [ {", ".join(entries)} ]' if entries else ""
    return (
        f'{{\n  "resourceType": "Bundle",\n  "id": "{search_id if is_first else page_id(target)}",\n'
        f'  "meta": {{\n    "lastUpdated": "{stamp}"\n  }},\n'
        f'  "type": "searchset",{total}\n  "link": [ {", ".join(links)} ]{entry}\n}}'
    )


def _link(relation: str, url: str) -> str:
    return f'{{\n    "relation": "{relation}",\n    "url": "{url}"\n  }}'


def _paging_url(base: str, search_id: str, offset: int, count: int) -> str:
    return (
        f"{base[:-1]}?_getpages={search_id}&_getpagesoffset={offset}&_count={count}"
        "&_format=json&_pretty=true&_bundletype=searchset"
    )


def _entries(records: Sequence[Record], base: str, mode: str) -> list[str]:
    return [
        f'{{\n    "fullUrl": "{base}{record.resource_type}/{encode_basestring(record.id)[1:]},\n'
        f'    "resource": {record.text},\n    "search": {{\n      "mode": "{mode}"\n    }}\n  }}'
        for record in records
    ]


def subset(resource: Resource, names: frozenset[str]) -> Resource:
    """Only the elements that `_elements` names, tagged as incomplete. `value` names `valueQuantity` too."""
    wanted = {name.removeprefix(f"{resource['resourceType']}.").partition(".")[0].removesuffix("[x]") for name in names}
    meta = dict(resource["meta"]) if isinstance(resource.get("meta"), dict) else {}
    meta["tag"] = [*(meta["tag"] if isinstance(meta.get("tag"), list) else ()), _SUBSETTED]
    kept = {
        name: element
        for name, element in resource.items()
        if name != "meta" and (name in wanted or ((choice := _CHOICE.match(name)) and choice[1] in wanted))
    }
    return {"resourceType": resource["resourceType"], "id": resource["id"], "meta": meta, **kept}
