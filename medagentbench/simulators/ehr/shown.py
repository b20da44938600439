"""What a response shows a model, and which records that is."""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from medagentbench.core.events import Read, ShownRecord
from medagentbench.fhir.address import target_of
from medagentbench.fhir.clock import time_text
from medagentbench.fhir.codec import loads_plain, loads_rendered
from medagentbench.fhir.compact import next_url, record_text, table_text
from medagentbench.fhir.resource import Resource, is_record, reference_to

_FOR_ONE_PATIENT = re.compile(r"[?&](patient|subject)=[^&,]+(&|$)")


def with_total(url: str) -> str:
    """Servers count a long list only when asked. One chart is cheap to count, and a whole hospital may not be."""
    return f"{url}&_total=accurate" if _FOR_ONE_PATIENT.search(url) and "_total" not in url else url


def read_event(url: str, target: str, text: str, base: str) -> Read:
    return _read_event(url, target, text, _parsed(text, loads_plain), base)


def compacted(url: str, target: str, text: str, base: str) -> tuple[str, Read]:
    """The response as a compact page, which shows the same records."""
    body = _parsed(text, loads_rendered)
    read = _read_event(url, target, text, body, base)
    if body is None:
        return text, read
    return table_text(body) if _is_page(target, body) else record_text(body), read


def _parsed(text: str, parse: Callable[[str], Any]) -> Resource | None:
    try:
        body = parse(text)
    except ValueError:
        return None
    return body if isinstance(body, dict) else None


def _is_page(target: str, body: Resource) -> bool:
    # A Bundle that is read by id may be the agent's own, so it is a record and never a page.
    return body.get("resourceType") == "Bundle" and not unquote(target).startswith("Bundle/")


def _read_event(url: str, target: str, text: str, body: Resource | None, base: str) -> Read:
    if body is None or not _is_page(target, body):
        body = {"entry": [{"resource": body}]}
    in_part = "SUBSETTED" in text or any(name in unquote(target) for name in ("_elements", "_summary"))
    records = tuple(_shown(entry, in_part) for entry in body.get("entry", ()) if is_record(entry.get("resource")))
    following = next_url(body)
    # A link that can't be followed still says that there is more.
    next_target = following and (target_of(following, base) or following)
    return Read(url, target, True, records, body.get("total"), next_target)


def _shown(entry: dict[str, Any], in_part: bool) -> ShownRecord:
    resource = entry["resource"]
    matched = entry.get("search", {}).get("mode", "match") == "match"
    return ShownRecord(reference_to(resource), time_text(resource), list(resource) if in_part else None, matched)
