"""Paging links of a remote server, which behind a proxy may name a host that we must never call."""

import json
import re
from urllib.parse import urljoin, urlsplit

from medagentbench.ehr.remote.pages import objects_in, parsed
from medagentbench.fhir.address import target_of
from medagentbench.fhir.resource import Resource

_URL_FIELD = re.compile(r'("(url|fullUrl)"\s*:\s*)("[^"\\]*(?:\\.[^"\\]*)*")')
_PATH_BELOW_A_BASE = re.compile(r"/((?:Patient/[^/]+/)?[A-Z][a-z]+(?:[A-Z][a-z]+)*(?:/_\w+)?)/?$")
_REMEMBERED_LINKS = 20_000


class Links:
    def __init__(self, base: str) -> None:
        self._base = base
        self._search_by_link: dict[str, str] = {}

    def next_of(self, page: Resource, asked: str) -> str | None:
        """The target of the page after this one."""
        urls = (link["url"] for link in _with_text(page, "link", "url") if link.get("relation") == "next")
        return next((self._target(url, asked) for url in urls), None)

    def remember(self, page: Resource, asked: str) -> None:
        if (link := self.next_of(page, asked)) is not None and _key(link) != _key(asked):
            self._search_by_link[_key(link)] = self.search_behind(asked) or asked
            if len(self._search_by_link) > _REMEMBERED_LINKS:
                del self._search_by_link[next(iter(self._search_by_link))]

    def search_behind(self, target: str) -> str | None:
        """The search that this target continues, if it is a `next` link that the server gave out."""
        return self._search_by_link.get(_key(target))

    def rebased(self, text: str, page: Resource, asked: str) -> str:
        """The page's text with its foreign links moved onto our base, and every other byte as it was."""
        foreign = [link["url"] for link in _with_text(page, "link", "url") if self._is_foreign(link["url"])]
        if not foreign:
            return text
        moves = {("url", url): self._url(self._target(url, asked)) for url in foreign}
        origins = tuple({"/".join(url.split("/")[:3]) + "/" for url in foreign})
        for entry in _with_text(page, "entry", "fullUrl"):
            if (url := entry["fullUrl"]).startswith(origins) and self._is_foreign(url):
                moves["fullUrl", url] = self._url("/".join(url.split("/")[-2:]))

        def move(field: re.Match[str]) -> str:
            moved = moves.get((field[2], json.loads(field[3])))
            return field[1] + json.dumps(moved, ensure_ascii=False) if moved else field[0]

        return _URL_FIELD.sub(move, text)

    def moved(self, text: str, base: str) -> str:
        """A page's text with its links under another base, for a client that reaches the server through us."""
        page = parsed(text) or {}
        urls = [link["url"] for link in _with_text(page, "link", "url")]
        urls += [entry["fullUrl"] for entry in _with_text(page, "entry", "fullUrl")]
        targets = {url: target for url in urls if (target := target_of(url, self._base)) is not None}

        def move(field: re.Match[str]) -> str:
            target = targets.get(json.loads(field[3]))
            return field[0] if target is None else field[1] + json.dumps(_joined(base, target), ensure_ascii=False)

        return _URL_FIELD.sub(move, text) if targets else text

    def _is_foreign(self, url: str) -> bool:
        return target_of(url, self._base) is None

    def _url(self, target: str) -> str:
        return _joined(self._base, target)

    def _target(self, link: str, asked: str) -> str:
        url = urljoin(self._base + (asked if link.startswith("?") else ""), link)
        if (inside := target_of(url, self._base)) is not None:
            return inside
        parts, ours = urlsplit(url), urlsplit(self._base).path
        if "_getpages=" in parts.query:
            path = ""
        elif ours != "/" and f"{parts.path}/".startswith(ours):
            path = parts.path[len(ours) :]
        else:
            # The server's own base is unknown, but what follows a base starts with a resource type.
            path = below[1] if (below := _PATH_BELOW_A_BASE.search(parts.path)) else ""
        return f"{path}?{parts.query}" if parts.query else path


def _joined(base: str, target: str) -> str:
    return (base.removesuffix("/") if target.startswith("?") else base) + target


def _with_text(page: Resource, field: str, key: str) -> list[Resource]:
    return [item for item in objects_in(page, field) if isinstance(item.get(key), str)]


def _key(target: str) -> str:
    """The text protocol appends `&_format=json` to whatever the agent asks for."""
    return target.replace("&_format=json", "")
