"""How a service knows its caller, and what its token lets it read."""

import json

import aiohttp
import jwt
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from starlette.responses import RedirectResponse

from medagentbench.core.events import Read
from medagentbench.errors import UsageError
from medagentbench.simulators.cds.signing import KEY_VAR
from tests.support.cds_service import card, order


async def http(method, url, token=None, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with aiohttp.request(method, url, headers=headers, **options) as response:
        return response.status, json.loads(await response.text())


def claims_of(request, key_set, audience):
    key = jwt.PyJWKSet.from_dict(key_set)[jwt.get_unverified_header(request.token)["kid"]]
    required = {"require": ["iss", "aud", "exp", "iat", "jti"]}
    return jwt.decode(request.token, key, ["ES384", "RS384"], required, audience=audience)


async def test_every_request_has_a_jwt_for_its_own_address(clinic, service):
    cds = clinic(issuer="https://ehr.invalid")
    service.offer("moved", "patient-view", RedirectResponse("/new-home"))
    service.answers["/new-home"] = {"cards": [card(uuid="c")]}
    await cds.register(service.discovery_url)
    await cds.fire()
    await cds.feedback("c", "overridden")
    header = jwt.get_unverified_header(service.received[0].token)
    assert (header["alg"], header["typ"]) == ("ES384", "JWT")
    _, key_set = await http("GET", header["jku"])
    assert key_set == (await cds.send("GET", "jwks")).body
    assert "d" not in key_set["keys"][0]
    claims = [claims_of(each, key_set, service.address + each.path) for each in service.received]
    assert len({each["jti"] for each in claims}) == 4
    assert {each["iss"] for each in claims} == {"https://ehr.invalid"}


async def test_a_jwt_that_a_service_repeats_is_not_kept(clinic, service):
    cds = clinic()
    service.offer("echo", "patient-view", lambda _: {"cards": [card(detail=service.received[-1].token)]})
    await cds.register(service.discovery_url)
    assert (await cds.fire()).body["cards"][0]["detail"] == "REDACTED"


def pem_file(folder, key):
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (path := folder / "cds.pem").write_bytes(key.private_bytes(*form))
    return str(path)


@pytest.mark.parametrize(
    ("make", "algorithm"),
    [
        (lambda: ec.generate_private_key(ec.SECP384R1()), "ES384"),
        (lambda: rsa.generate_private_key(65537, 2048), "RS384"),
    ],
)
async def test_the_operators_key_signs(clinic, service, tmp_path, monkeypatch, make, algorithm):
    monkeypatch.setenv(KEY_VAR, pem_file(tmp_path, key := make()))
    await clinic().register(service.discovery_url)
    assert jwt.decode(service.received[0].token, key.public_key(), [algorithm], audience=service.discovery_url)


@pytest.mark.parametrize("key", [None, ec.generate_private_key(ec.SECP256R1())])
async def test_a_key_that_will_not_do_is_an_error_of_the_session(clinic, service, tmp_path, monkeypatch, key):
    monkeypatch.setenv(KEY_VAR, pem_file(tmp_path, key) if key else str(tmp_path / "missing.pem"))
    cds = clinic()
    with pytest.raises(UsageError, match=KEY_VAR):
        await cds.register(service.discovery_url)
    assert cds.session.status == "error"


@pytest.fixture
def granted(clinic, service):
    async def grant():
        cds = clinic()
        service.offer("reader", "patient-view", {"cards": []})
        await cds.register(service.discovery_url)
        await cds.fire()
        request = service.bodies("reader")[-1]
        service.services.clear()
        return cds, request["fhirServer"], request["fhirAuthorization"]["access_token"]

    return grant


async def test_a_token_reads_its_own_chart_and_the_agent_has_not_seen_it(granted):
    cds, server, token = await granted()
    _, other_server, _ = await granted()
    assert (await http("GET", f"{server}/Patient/p1", token))[1]["id"] == "p1"
    assert (await http("POST", f"{server}/Patient/_search", token, data={"_id": "p1"}))[1]["total"] == 1
    assert (await http("POST", f"{server}/MedicationRequest", token, json=order()))[0] == 403
    assert (await http("GET", f"{server}/Patient/p1"))[0] == 401
    assert (await http("GET", f"{other_server}/Patient/p1", token))[0] == 401
    assert [each.actor for each in cds.session.log if each.simulator == "FHIR"] == ["service"] * 2
    assert not any(isinstance(each, Read) for each in cds.session.log)


async def test_a_token_expires(granted, monkeypatch):
    monkeypatch.setattr("medagentbench.simulators.cds.access.TOKEN_SECONDS", 0)
    _, server, token = await granted()
    with pytest.raises(aiohttp.ClientConnectionError):
        await http("GET", f"{server}/Patient/p1", token)


async def test_the_port_closes_with_the_session(granted):
    cds, server, token = await granted()
    await cds.session.settle()
    with pytest.raises(aiohttp.ClientConnectionError):
        await http("GET", f"{server}/Patient/p1", token)
