"""The text within attachments and narratives, which FHIR carries as base64 and as XHTML."""

import base64
import re
from html import unescape
from typing import Any

from medagentbench.fhir.resource import Resource

_TEXTUAL = re.compile(r"text/|application/(rtf|(.+\+)?(json|xml))\b")
_CHARSET = re.compile(r"charset=\"?([\w-]+)")
_TAG = re.compile(r"</?([A-Za-z][A-Za-z0-9]*)(?:[\s/][^<>]*)?>")
_LINE_TAGS = frozenset("br div h1 h2 h3 h4 h5 h6 li p pre tr".split())
_SET_APART_TAGS = {"td": " ", "th": " ", "sup": "^"}


def is_attachment(element: dict[str, Any]) -> bool:
    """Whether it holds base64. SampledData has `data` too, but as numbers."""
    return isinstance(element.get("data"), str) and "origin" not in element


def attachment_text(attachment: Resource) -> str | None:
    """None for an image, a PDF, or anything else that is not text."""
    content_type = str(attachment.get("contentType", "text/plain")).lower()
    if not _TEXTUAL.match(content_type):
        return None
    try:
        content = base64.b64decode("".join(attachment["data"].split()), validate=True)
    except ValueError:
        return None
    charset = found[1] if (found := _CHARSET.search(content_type)) else "utf-8-sig"
    try:
        text = content.decode(charset)
        text.encode()  # Some charsets can spell half a surrogate pair, which no request can carry.
    except (LookupError, ValueError):
        text = content.decode("cp1252", errors="replace")
    return without_markup(text) if "html" in content_type else text


def without_markup(html: str) -> str:
    lines = unescape(_TAG.sub(_in_place_of, html)).splitlines()
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))


def _in_place_of(tag: re.Match[str]) -> str:
    name = tag[1].lower()
    if name in _LINE_TAGS:
        return "\n"
    return "" if tag[0].startswith("</") else _SET_APART_TAGS.get(name, "")


def with_attachments_as_text(value: Any) -> Any:
    """A copy in which each attachment that is text has `text` in place of `data`."""
    if isinstance(value, list):
        return [with_attachments_as_text(item) for item in value]
    if not isinstance(value, dict):
        return value
    if is_attachment(value) and (text := attachment_text(value)) is not None:
        return {name: item for name, item in value.items() if name != "data"} | {"text": text}
    return {name: with_attachments_as_text(item) for name, item in value.items()}
