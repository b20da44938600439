"""The payer's web pages, as a program would ask for them."""

import re
from urllib.parse import urlencode

import pytest

from medagentbench.core.simulator import Request
from medagentbench.serve.portal.app import Portal
from medagentbench.simulators.fields import parse
from medagentbench.simulators.payer.config import PayerConfig
from medagentbench.simulators.payer.simulator import PayerSimulator
from tests.simulators.sessions import session_of

MRI = {"memberId": "M1", "cptCode": "72148", "diagnosisCodes": "M54.5"}
CONFIG = {
    "members": [{"memberId": "M1", "name": "Ines Okafor"}],
    "rules": [{"decision": "need_more_info", "afterInfo": "denied", "afterAppeal": "approved", "delay": "1 day"}],
}


class Client:
    """It keeps the cookie, and posts a form with the hidden inputs of the page that it last got."""

    def __init__(self, **config):
        self.payer = PayerSimulator(parse(PayerConfig, CONFIG | config))
        self.session = session_of(self.payer)
        self.portal = Portal(self.payer, lambda request: self.session.send(self.payer, request))
        self.headers, self.hidden = {}, {}

    async def get(self, target):
        response = await self.portal(Request("GET", target, b"", self.headers, "http://127.0.0.1/secret/"))
        self.hidden = dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', response.text)) or self.hidden
        return response

    async def post(self, target, **typed):
        body = urlencode(self.hidden | typed).encode()
        response = await self.portal(Request("POST", target, body, self.headers, "http://127.0.0.1/secret/"))
        if cookie := response.headers.get("Set-Cookie"):
            self.headers = {"cookie": cookie.partition(";")[0]}
        return response

    async def sign_in(self, username="clerk", password="any"):
        await self.get("sign-in")
        return await self.post("sign-in", username=username, password=password)


@pytest.fixture
async def client():
    await (client := Client()).sign_in()
    return client


async def test_the_forms_leave_the_log_that_the_tools_leave(client):
    by_tools = Client().session
    for page, tool, typed in [
        ("eligibility", "check_eligibility", {"memberId": "M1"}),
        ("new-request", "submit_prior_auth", MRI),
        ("wait", "wait", {}),
        ("requests/pa_1/information", "add_information", {"information": "One\nTwo"}),
        ("wait", "wait", {}),
        ("requests/pa_1/appeal", "appeal", {"reason": "Needed"}),
        ("wait", "wait", {}),
    ]:
        await client.post(page, **{name: text.replace("\n", "\r\n") for name, text in typed.items()}, serviceDate=" ")
        await by_tools.call(f"payer_{tool}", typed | ({"id": "pa_1"} if "pa_1" in page else {}))
    assert client.session.log == by_tools.log
    assert client.payer.records()["prior_auth"][0]["status"] == "approved"


async def test_nothing_is_shown_or_done_until_one_has_signed_in():
    client = Client(portalLogin={"username": "Clerk", "password": "right"})
    assert "is wrong" in (await client.sign_in(password="wrong")).text
    assert "Fill this in" in (await client.sign_in(password="")).text
    for response in (await client.get("members?name="), await client.post("new-request", **MRI)):
        assert response.headers["Location"] == "/secret/sign-in"
    assert client.session.log == []
    await client.sign_in(password="right")
    assert "Ines Okafor" in (await client.get("members?name=")).text
    await client.post("sign-out")
    assert (await client.get("")).status == 303


@pytest.mark.parametrize("token", ["", "guess", "é"])
async def test_a_form_without_the_portals_token_does_nothing(client, token):
    assert (await client.post("new-request", **MRI, token=token)).status == 403
    assert client.session.log == []


async def test_a_double_click_files_one_request_and_a_new_form_files_another(client):
    for expected in ("pa_1", "pa_2"):
        await client.get("new-request")
        for _ in range(2):
            assert (await client.post("new-request", **MRI)).headers["Location"] == f"/secret/requests/{expected}"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"cptCode": ""}, "CPT code: Fill this in"),
        ({"cptCode": "MRI"}, "CPT code: A CPT or HCPCS code has five characters, such as 72148<"),
        ({"diagnosisCodes": "M54.5 Low back pain"}, "Diagnosis codes: Give an ICD-10 code alone"),
        ({"serviceDate": "03/04/2025"}, "as YYYY-MM-DD"),
        ({"memberId": "M9"}, "There is no member M9"),
    ],
)
async def test_a_refused_form_says_why_and_keeps_what_was_typed(client, typed, message):
    response = await client.post("new-request", **MRI | typed, notes="A long justification")
    assert response.status >= 400
    assert message in response.text
    assert "A long justification" in response.text
    assert client.payer.records()["prior_auth"] == []


@pytest.mark.parametrize(
    "target", ["claims", "requests/pa_9", "requests/%2F", "requests/%00/appeal/x", "requests//information", "wait/"]
)
async def test_any_address_gets_a_page(client, target):
    for response in (await client.get(target), await client.post(target, information="x")):
        assert response.status < 500
        assert "<h1>" in response.text
