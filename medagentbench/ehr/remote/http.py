"""One GET to a remote FHIR server: quoted as the paper's client quotes it, bounded in size, and kept in the base."""

import asyncio
import os
import re
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

import aiohttp
import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry, parse_url
from yarl import URL

from medagentbench.connections import Connections
from medagentbench.ehr.remote.pages import parsed
from medagentbench.errors import UsageError
from medagentbench.fhir.address import target_of
from medagentbench.fhir.resource import FhirError, Resource
from medagentbench.fhir.target import split_target

TOKEN_VARIABLE = "MEDAGENTBENCH_FHIR_TOKEN"
MAX_REPLY_BYTES = 64 * 2**20
MAX_REDIRECTS = 5
MAX_IN_FLIGHT = 256
CONNECT_SECONDS = 10
_PARSED_IN_A_THREAD_FROM = 2**18
_SHORTEST_UNMISTAKABLE_TOKEN = 12


class Answer(NamedTuple):
    status: int
    text: str = ""
    resource: Resource | None = None
    """The body, if it is whole FHIR JSON."""
    retry_after: float = 0
    problem: str = ""
    """Why no usable reply came. The status is then ours, as a gateway would give it."""

    def holds(self, resource_type: str) -> bool:
        return self.resource is not None and self.resource["resourceType"] == resource_type

    @property
    def good(self) -> bool:
        return 200 <= self.status < 300 and self.resource is not None

    def __str__(self) -> str:
        if self.problem:
            return self.problem
        hint = f" (set {TOKEN_VARIABLE} to a valid bearer token)" if self.status in (401, 403) else ""
        return f"it answered HTTP {self.status}{'' if self.resource else ' with no FHIR JSON'}{hint}"


TIMED_OUT = Answer(504, problem="the request timed out")


class _Pool(aiohttp.TCPConnector):
    def __init__(self) -> None:
        super().__init__(limit=0)
        # Callers queue here, not in the connector, so that waiting uses up no time-out.
        self.turns = asyncio.Semaphore(MAX_IN_FLIGHT)

    def __del__(self, _warnings: object = None) -> None:
        """A loop that was dropped without a shutdown leaves idle sockets to the system, which is no fault."""


class Http:
    def __init__(self, base: str) -> None:
        self.base = _quoted(base)
        self._token = _token()
        self._proxy = _proxy_for(self.base)
        authorization = {"Authorization": f"Bearer {self._token}"} if self._token else {}
        self._headers = {"Accept": "application/fhir+json", **authorization}
        self.pools = Connections(_Pool, _Pool.close)

    def url_of(self, target: str) -> str:
        """Raises `FhirError` for a target that must not be sent."""
        split_target(target)  # Refuses one that is too long.
        url = _quoted((self.base.removesuffix("/") if target.startswith("?") else self.base) + target)
        # Quoting decodes `%2e`, so the check must come after it.
        if target_of(url, self.base) is None:
            raise FhirError(400, f"The URL is outside {self.base}")
        return url

    async def get(self, url: str, seconds: float) -> Answer:
        """Raises `FhirError` for a reply past the limit. Any other failure is an answer."""
        session = aiohttp.ClientSession(
            connector=await self.pools.current(),
            connector_owner=False,
            headers=self._headers,
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        try:
            async with session, asyncio.timeout(seconds):
                return await self._follow(session, url)
        except TimeoutError:
            return TIMED_OUT
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # Only its text is kept: the error itself holds the request's headers.
            return Answer(502, problem=self._without_token(f"the connection failed: {error}"))

    async def _follow(self, session: aiohttp.ClientSession, url: str) -> Answer:
        timeout = aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS)
        for _ in range(MAX_REDIRECTS + 1):
            request = session.get(URL(url, encoded=True), allow_redirects=False, timeout=timeout, proxy=self._proxy)
            async with request as reply:
                if not 300 <= reply.status < 400:
                    return await self._read(reply)
                location = urljoin(url, reply.headers.get("Location", ""))
            if target_of(location, self.base) is None or target_of(url := _quoted(location), self.base) is None:
                elsewhere = self._without_token(location.partition("?")[0])
                return Answer(502, problem=f"it redirects to {elsewhere}, which is outside the base")
        return Answer(502, problem="it redirects in a loop")

    async def _read(self, reply: aiohttp.ClientResponse) -> Answer:
        body = bytearray()
        async for chunk in reply.content.iter_any():
            body += chunk
            if max(len(body), reply.content_length or 0) > MAX_REPLY_BYTES:
                raise FhirError(413, "The reply is larger than the limit of 64 MB. Narrow the search.", "too-costly")
        text = body.decode("utf-8-sig", errors="replace")
        # A token as short as `123456` may also be a value in a chart, and that must stay as it is.
        if reply.status >= 400 or len(self._token) >= _SHORTEST_UNMISTAKABLE_TOKEN:
            text = self._without_token(text)
        resource = parsed(text) if len(text) < _PARSED_IN_A_THREAD_FROM else await asyncio.to_thread(parsed, text)
        return Answer(reply.status, text, resource, _seconds(reply.headers.get("Retry-After")))

    def _without_token(self, text: str) -> str:
        return text.replace(self._token, "[token]") if self._token else text


def _quoted(url: str) -> str:
    """What `requests` puts on the wire: it quotes the URL, and then `urllib3` quotes the result."""
    request = requests.PreparedRequest()
    request.prepare_url(url, None)
    return parse_url(str(request.url))._replace(fragment=None).url


def _token() -> str:
    token = re.sub(r"(?i)^bearer\s+", "", os.environ.get(TOKEN_VARIABLE, "").strip())
    if not re.fullmatch(r"[!-~]*", token):
        raise UsageError(f"{TOKEN_VARIABLE} holds a space or a character that is not ASCII. Set it to the token alone.")
    return token


def _proxy_for(base: str) -> str | None:
    if urlsplit(base).hostname in ("localhost", "127.0.0.1", "::1"):
        return None
    return requests.utils.select_proxy(base, requests.utils.get_environ_proxies(base))


def _seconds(retry_after: str | None) -> float:
    try:
        return Retry().parse_retry_after(retry_after) if retry_after else 0
    except (InvalidHeader, ValueError, OverflowError):
        return 0
