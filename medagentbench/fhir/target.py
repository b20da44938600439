"""The part of a URL that follows the base, taken apart and put together as HAPI FHIR does."""

import re
from collections.abc import Iterable
from urllib.parse import unquote_plus

from medagentbench.fhir.resource import FhirError

MAX_URL_BYTES = 16 * 1024

Pairs = list[tuple[str, str]]

_NEEDS_ESCAPE = re.compile(r"[^A-Za-z0-9_.*-]").search
_ESCAPES = [f"%{byte:02X}" if _NEEDS_ESCAPE(chr(byte)) else chr(byte) for byte in range(256)]


def split_target(target: str) -> tuple[list[str], Pairs]:
    """The segments of the path, and the query's names and values in the order given, all decoded."""
    encoded = target[: MAX_URL_BYTES + 1].encode(errors="replace")
    if len(encoded) > MAX_URL_BYTES:
        raise FhirError(414, f"The URL is longer than the limit of {MAX_URL_BYTES // 1024} KB.", "too-long")
    path, _, query = encoded.decode().partition("#")[0].partition("?")
    pairs = [
        (unquote_plus(name), unquote_plus(value)) if "%" in field or "+" in field else (name, value)
        for field in query.split("&")
        if field
        for name, _, value in [field.partition("=")]
    ]
    return [unquote_plus(segment) for segment in path.split("/") if segment], pairs


def query_text(pairs: Iterable[tuple[str, str]]) -> str:
    return "&".join([f"{_escaped(name)}={_escaped(value)}" for name, value in pairs])


def _escaped(text: str) -> str:
    return text.encode().decode("latin-1").translate(_ESCAPES) if _NEEDS_ESCAPE(text) else text


def split_value(text: str, separator: str) -> list[str]:
    """Split where the separator has no backslash before it. The parts keep their backslashes."""
    if "\\" not in text:
        return text.split(separator)
    parts = [""]
    for piece in re.findall(r"\\.|.", text, re.DOTALL):
        if piece == separator:
            parts.append("")
        else:
            parts[-1] += piece
    return parts


def unescaped(text: str) -> str:
    return re.sub(r"\\([\\,|$])", r"\1", text) if "\\" in text else text
