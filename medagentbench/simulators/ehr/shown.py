"""Which records a response showed."""

import json
from typing import Any
from urllib.parse import unquote

from medagentbench.core.events import Read, ShownRecord
from medagentbench.fhir.address import target_of
from medagentbench.fhir.clock import time_text
from medagentbench.fhir.resource import reference_to


def read_event(url: str, target: str, text: str, base: str) -> Read:
    try:
        body = json.loads(text)
    except ValueError:
        body = None
    # A Bundle that is read by id may be the agent's own, so it is a record and never a page.
    is_stored = unquote(target).startswith("Bundle/")
    if is_stored or not isinstance(body, dict) or body.get("resourceType") != "Bundle":
        body = {"entry": [{"resource": body}]}
    in_part = "SUBSETTED" in text or any(name in unquote(target) for name in ("_elements", "_summary"))
    records = tuple(_shown(entry, in_part) for entry in body.get("entry", ()) if _is_record(entry.get("resource")))
    following = next((link.get("url") for link in body.get("link", ()) if link.get("relation") == "next"), None)
    # A link that can't be followed still says that there is more.
    next_target = following and (target_of(following, base) or following)
    return Read(url, target, True, records, body.get("total"), next_target)


def _is_record(resource: object) -> bool:
    return isinstance(resource, dict) and "id" in resource and "resourceType" in resource


def _shown(entry: dict[str, Any], in_part: bool) -> ShownRecord:
    resource = entry["resource"]
    matched = entry.get("search", {}).get("mode", "match") == "match"
    return ShownRecord(reference_to(resource), time_text(resource), list(resource) if in_part else None, matched)
