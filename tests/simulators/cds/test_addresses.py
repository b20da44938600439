"""No test here can connect outward: `watched` lets only 127.0.0.1 through, and other hosts have reserved names."""

import socket

import aiohttp
import pytest
from starlette.responses import RedirectResponse

from medagentbench.errors import UsageError
from medagentbench.simulators.cds.client import AllowedHosts, ServiceFault
from tests.support.cds_service import CdsService, card


@pytest.fixture(autouse=True)
def watched(monkeypatch):
    """The names that were looked up and the hosts that were connected to. `cds.invalid` is found at 127.0.0.1."""
    seen, look_up, connect = [], socket.getaddrinfo, socket.socket.connect

    def watched_look_up(host, *arguments, **options):
        seen.append(host)
        assert host in ("127.0.0.1", "localhost", "cds.invalid")
        return look_up("127.0.0.1", *arguments, **options)

    def watched_connect(self, address):
        seen.append(address[0])
        assert address[0] == "127.0.0.1"
        return connect(self, address)

    monkeypatch.setattr(socket, "getaddrinfo", watched_look_up)
    monkeypatch.setattr(socket.socket, "connect", watched_connect)
    monkeypatch.setattr("aiohttp.connector.DefaultResolver", aiohttp.ThreadedResolver)
    return seen


@pytest.mark.parametrize(
    "url",
    [
        "http://cds.invalid/cds-services",
        "https://localhost.cds.invalid/cds-services",
        "http://127.0.0.1.cds.invalid/cds-services",
        "http://localhost@cds.invalid/cds-services",
        "http://cds.invalid#@localhost/cds-services",
        "ftp://cds.invalid/cds-services",
        "cds.invalid/cds-services",
        "http://[cds.invalid",
        "",
    ],
)
async def test_an_address_is_refused_before_any_look_up_or_connection(clinic, watched, url):
    assert (await clinic().register(url)).body["error"] == "validation_error"
    assert watched == []


async def test_the_same_host_is_reached_once_it_is_allowed(clinic, service, watched):
    url = service.discovery_url.replace("127.0.0.1", "cds.invalid")
    assert "not allowed" in (await clinic().register(url)).body["message"]
    assert (service.received, watched) == ([], [])
    assert (await clinic(allowed_hosts=["CDS.invalid"]).register(url)).status == 200
    assert {"cds.invalid", "127.0.0.1"} == set(watched)


def test_a_host_allowed_with_a_port_is_allowed_on_that_port_alone():
    allowed = AllowedHosts(["cds.invalid:8443", "https://other.invalid/cds-services"])
    assert allowed.check("https://cds.invalid:8443/").port == 8443
    assert allowed.check("https://other.invalid/").port == 443
    for url in ("https://cds.invalid/", "http://other.invalid/"):
        with pytest.raises(ServiceFault, match="not allowed"):
            allowed.check(url)
    with pytest.raises(UsageError, match="not a host"):
        AllowedHosts(["*.invalid"])


async def test_redirects_are_checked_at_discovery_and_at_each_call(clinic, service, watched):
    cds = clinic()
    with CdsService() as elsewhere:
        away = RedirectResponse(elsewhere.discovery_url.replace("127.0.0.1", "cds.invalid"))
        service.answers["/moved"] = away
        service.offer("leaves", "patient-view", away)
        assert "not allowed" in (await cds.register(f"{service.address}/moved")).body["message"]
        await cds.register(service.discovery_url)
        assert "not allowed" in (await cds.fire()).body["errors"][0]["message"]
    assert elsewhere.received == []
    assert "cds.invalid" not in watched


async def test_a_redirect_on_loopback_is_followed_but_not_for_ever(clinic, service):
    cds = clinic()
    service.answers["/moved"] = RedirectResponse("/cds-services", 301)
    service.answers["/new-home"] = lambda request: {"cards": [card(request["hook"])]}
    service.offer("moved", "patient-view", RedirectResponse("/new-home"))
    service.offer("circles", "patient-view", RedirectResponse("/cds-services/circles"))
    await cds.register(f"{service.address}/moved".replace("127.0.0.1", "localhost"))
    body = (await cds.fire()).body
    assert [each["summary"] for each in body["cards"]] == ["patient-view"]
    assert "redirected more than" in body["errors"][0]["message"]
