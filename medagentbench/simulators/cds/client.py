"""HTTP to CDS services: only to loopback and allowed hosts, and within limits of size and time.

Whoever registers a service chooses its address, so each address is checked by name before it is looked up, and
redirects are followed here, one checked step at a time.
"""

import asyncio
from collections import deque
from collections.abc import Iterable
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any

from yarl import URL

from medagentbench.errors import UsageError
from medagentbench.fhir.codec import dumps, loads
from medagentbench.simulators.cds.access import ServiceAccess
from medagentbench.simulators.cds.signing import signing_key
from medagentbench.simulators.fields import Json

if TYPE_CHECKING:
    import aiohttp

MAX_REPLY_BYTES = 1024 * 1024
_MAX_REDIRECTS = 5
_TOKENS_REDACTED = 1000  # The latest. One hook makes at most 700.
_HEADERS = {"Accept": "application/json", "Accept-Encoding": "identity"}


class ServiceFault(Exception):
    """The service's fault, or its address's. It never quotes a reply, which may be any local program's."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ServiceTimeout(ServiceFault):
    pass


class AllowedHosts:
    """Loopback, and the operator's entries: `host` for any of its ports, `host:port` or an address for one."""

    def __init__(self, entries: Iterable[str] = ()) -> None:
        self._allowed = {_host_and_port(entry.strip()) for entry in entries}

    def check(self, address: str | URL) -> URL:
        try:
            url = URL(address)
            host, port = url.raw_host, url.port
        except ValueError:
            raise ServiceFault("The address is not a URL") from None
        if url.scheme not in ("http", "https") or not host:
            raise ServiceFault("The address must start with http:// or https:// and a host")
        if url.user is not None or url.password is not None:
            raise ServiceFault("The address must hold no user name or password, since it is logged")
        if not (_is_loopback(host) or {(host, None), (host, port)} & self._allowed):
            raise ServiceFault(
                f"The host {host} is not allowed. Use loopback, or have the operator allow it at start-up"
            )
        return url


def _host_and_port(entry: str) -> tuple[str, int | None]:
    try:
        url = URL(entry if "://" in entry else f"//{entry}")
        if url.raw_host and "*" not in entry:
            return url.raw_host, url.port
    except ValueError:
        pass
    raise UsageError(f"{entry!r} is not a host to allow. Write it as cds.example.org or cds.example.org:8443")


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class ServiceClient:
    def __init__(self, allowed: AllowedHosts, timeout: float, issuer: str, access: ServiceAccess) -> None:
        self._issuer = issuer
        self._access = access
        self._allowed = allowed
        self._timeout = timeout
        self._tokens: deque[str] = deque(maxlen=_TOKENS_REDACTED)

    async def ask(self, address: str | URL, body: Json | None = None) -> tuple[URL, Any]:
        """As `send`, with the content read as JSON."""
        if body and (authorization := body.get("fhirAuthorization")):
            self._tokens.append(authorization["access_token"])
        url, content = await self.send(address, body)
        # A service may repeat a token in a card, which the agent is shown and the evidence keeps.
        for token in self._tokens:
            content = content.replace(token.encode(), b"REDACTED")
        try:
            return url, loads(content.decode("utf-8-sig"))
        except ValueError:
            raise ServiceFault("The answer is not JSON") from None

    async def send(self, address: str | URL, body: Json | None = None) -> tuple[URL, bytes]:
        """GET, or with a body, POST: the last address and its content. All but a timely 2xx raises `ServiceFault`."""
        import aiohttp  # Slow to import, and most sessions call no service.

        url = self._allowed.check(address)
        signing_key()  # Before the service's time starts to run.
        self._access.open()
        try:
            async with (
                asyncio.timeout(self._timeout),
                aiohttp.ClientSession(headers=_HEADERS, auto_decompress=False, json_serialize=dumps) as session,
            ):
                return await self._follow(session, url, body)
        except TimeoutError:
            raise ServiceTimeout(f"No answer within {self._timeout:g} s") from None
        except aiohttp.ClientConnectorError:
            raise ServiceFault("Could not connect. Check that the service is running") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise ServiceFault(f"The answer is not sound HTTP ({type(error).__name__})") from None

    async def _follow(self, session: "aiohttp.ClientSession", url: URL, body: Json | None) -> tuple[URL, bytes]:
        for _ in range(_MAX_REDIRECTS + 1):
            method = "GET" if body is None else "POST"
            headers = {"Authorization": f"Bearer {self._signed_for(url)}"}
            async with session.request(method, url, json=body, headers=headers, allow_redirects=False) as response:
                if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
                    url = self._allowed.check(url.join(URL(response.headers["Location"])))
                elif response.status // 100 == 2:
                    return url, await _content(response)
                else:
                    hint = ": it lacks data that it needs" if response.status == 412 else ""
                    raise ServiceFault(f"The service answered {response.status}{hint}", response.status)
        raise ServiceFault(f"The service redirected more than {_MAX_REDIRECTS} times")

    def _signed_for(self, url: URL) -> str:
        # The key set is on loopback, where a service on another machine would look for it in vain.
        key_set_url = self._access.key_set_url if _is_loopback(url.raw_host or "") else None
        token = signing_key().token(self._issuer, str(url.with_query(None).with_fragment(None)), key_set_url)
        self._tokens.append(token)
        return token


async def _content(response: "aiohttp.ClientResponse") -> bytes:
    content = bytearray()
    async for chunk in response.content.iter_any():
        content += chunk
        if len(content) > MAX_REPLY_BYTES:
            raise ServiceFault(f"The answer is over the limit of {MAX_REPLY_BYTES:,} bytes")
    return bytes(content)
