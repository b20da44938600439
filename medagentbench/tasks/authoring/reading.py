"""How a scripted agent reads: it yields a search or a `next` link, and is sent the JSON that came back."""

from collections.abc import Callable, Generator
from urllib.parse import quote

from medagentbench.fhir.resource import Resource, records_in, reference_to

Reading = Generator[str, Resource, list[Resource]]


def search(resource_type: str, *pairs: tuple[str, object]) -> str:
    """A search target. Each value stays one value, whatever characters it has."""
    return f"{resource_type}?" + "&".join(f"{name}={quote(str(value), safe=':|,')}" for name, value in pairs)


def literal(text: str) -> str:
    """Text as one token of a search, with FHIR's separators escaped."""
    return text.replace("\\", "\\\\").replace(",", "\\,").replace("|", "\\|").replace("$", "\\$")


def read_all(target: str, enough: Callable[[list[Resource]], object] = lambda _: False) -> Reading:
    """Follow `next` links to the end, or until what has come back is `enough`."""
    records: dict[str, Resource] = {}  # A server may send one twice.
    following: str | None = target
    while following:
        page = yield following
        records |= {reference_to(each): each for each in records_in(page)}
        following = next((link["url"] for link in page.get("link", ()) if link["relation"] == "next"), None)
        if following and enough(list(records.values())):
            break
    return list(records.values())
