"""A browser's request to the portal, and the pages that answer it."""

from functools import cache
from importlib.resources import files
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, quote, urlsplit

from jinja2 import Environment, PackageLoader
from starlette.requests import cookie_parser

from medagentbench.core.simulator import Request, Response
from medagentbench.serve.portal.forms import STATUSES
from medagentbench.simulators.fields import Json

_COOKIE = "portal"
_PAGE_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
        "frame-ancestors 'none'; base-uri 'none'"
    ),
    "Referrer-Policy": "same-origin",  # The address is a secret.
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Visit(NamedTuple):
    root: str  # The portal's path, ending in a slash.
    path: str
    is_post: bool
    query: str  # Of a POST, its body.
    typed: dict[str, str]
    cookie: str

    @classmethod
    def of(cls, request: Request) -> Self:
        path, _, query = request.target.partition("?")
        if is_post := request.method == "POST":
            query = request.body.decode(errors="replace")
        cookie = cookie_parser(request.headers.get("cookie", "")).get(_COOKIE, "")
        root = quote(urlsplit(request.base or "/").path, safe="/%")
        return cls(root, path.strip("/"), is_post, query, dict(parse_qsl(query, keep_blank_values=True)), cookie)

    def redirect(self, path: str, cookie: str | None = None) -> Response:
        headers = {"Location": self.root + path}
        if cookie:
            headers["Set-Cookie"] = f"{_COOKIE}={cookie}; Path={self.root.rstrip('/') or '/'}; HttpOnly; SameSite=Lax"
        return Response(303, "", headers)


def render(visit: Visit, page: str, status: int, values: Json) -> Response:
    defaults = {"root": visit.root, "path": visit.path, "typed": visit.typed, "problems": {}, "statuses": STATUSES}
    return Response(status, _templates().get_template(f"{page}.html").render(defaults | values), _PAGE_HEADERS)


@cache
def stylesheet() -> Response:
    text = (files("medagentbench.serve.portal") / "pages" / "style.css").read_text(encoding="utf-8")
    return Response(200, text, {"Content-Type": "text/css; charset=utf-8", "Cache-Control": "private, max-age=3600"})


@cache
def _templates() -> Environment:
    loader = PackageLoader("medagentbench.serve.portal", "pages")
    return Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, auto_reload=False)
