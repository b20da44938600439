"""A key goes to its own endpoint, and to another only if the operator allowed it by name."""

import json

import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse

from tests.support.fhir_server import AppServer
from tests.support.workbench import Refused, workbench

PASS = json.dumps({"result": "pass", "reasoning": "Because."})


class Provider(AppServer):
    """It notes the key with which each model was asked."""

    def __init__(self):
        super().__init__(self._answer)
        self.keys = {}

    async def _answer(self, scope, receive, send):
        if scope["type"] == "http":
            request = Request(scope, receive)
            self.keys[(await request.json())["model"]] = request.headers["authorization"].removeprefix("Bearer ")
            await JSONResponse({"choices": [{"message": {"role": "assistant", "content": PASS}}]})(scope, receive, send)


@pytest.fixture
def keys_sent(tmp_path, monkeypatch):
    for name in ("OPENAI_API_KEY", "HOME_KEY"):
        monkeypatch.setenv(name, name.lower())
    with Provider() as provider:

        async def run(at, agent_key=None, **settings):
            urls = {name: f"{provider.address}/{name}" for name in ("home", "openai", "other")}
            monkeypatch.setenv("OPENAI_BASE_URL", urls["openai"])
            settings |= {"base_url": urls["home"], "judge_base_url": urls[at], "allowed_endpoints": [urls[at]]}
            async with workbench(tmp_path, judge_model="judge", **settings) as api:
                agent = {"model": "agent", "baseUrl": urls[at], "apiKeyVar": agent_key}
                created, _ = await api.run(await api.benchmark([[{"assert": "It is so"}]], agent=agent))
                assert (await api.ended(created))["score"] == 1
            return provider.keys["agent"], provider.keys["judge"]

        yield run


@pytest.mark.parametrize(
    ("at", "key_var", "key"),
    [
        ("home", None, "openai_api_key"),
        ("home", "HOME_KEY", "home_key"),
        ("openai", "HOME_KEY", "openai_api_key"),
        ("other", None, "-"),
        ("other", "HOME_KEY", "-"),
    ],
)
async def test_a_key_that_is_not_named_stays_at_its_own_endpoint(keys_sent, at, key_var, key):
    assert await keys_sent(at, api_key_var=key_var) == (key, key)


@pytest.mark.parametrize("name", ["HOME_KEY", "OPENAI_API_KEY"])
async def test_a_key_goes_elsewhere_only_if_it_is_allowed_by_name(keys_sent, name):
    with pytest.raises(Refused, match="--allow-key-var"):
        await keys_sent("other", name, api_key_var="HOME_KEY")
    assert await keys_sent("other", name, allowed_key_vars=[name]) == (name.lower(), "-")
