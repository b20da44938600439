"""Decide whether a URL lies inside a FHIR base, so that no request ever leaves it."""

import re
from functools import lru_cache
from urllib.parse import unquote

# Not `urlsplit`, which silently deletes line breaks and so reads a URL differently from the client that sends it.
_URL = re.compile(r"(https?)://([^/?#]*)([^?#]*)(\?[^#]*)?", re.IGNORECASE)
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


@lru_cache(maxsize=16)  # One request asks about its URL several times.
def target_of(url: str, base: str) -> str | None:
    """What follows `base` in `url`, its path normalised; None if the URL is outside the base."""
    parts, root = _split(url), _split_base(base)
    if parts is None or root is None:
        return None
    (origin, path, query), (base_origin, base_path, _) = parts, root
    if origin != base_origin or path[: len(base_path)] != base_path:
        return None
    return "/".join(path[len(base_path) :]) + query


def _split(url: str) -> tuple[str, list[str], str] | None:
    if not (match := _URL.match(url)):
        return None
    scheme, host = match[1].lower(), match[2].lower()
    path: list[str] = []
    for segment in match[3].split("/"):
        plain = unquote(segment)
        if plain == "..":
            del path[-1:]
        elif ".." in plain and ".." in map(str.strip, re.split(r"[/\\;]", unquote(plain))):
            return None  # Some servers would read this as a step up.
        elif plain not in ("", "."):
            path.append(segment)
    return f"{scheme}://{host.removesuffix(_DEFAULT_PORTS[scheme])}", path, match[4] or ""


_split_base = lru_cache(maxsize=64)(_split)
