import asyncio
import contextlib
import json

import pytest

from medagentbench.agents.model import Endpoint, ModelAgent
from medagentbench.errors import ContextLimitError, ProviderError, UsageError
from tests.support.model_server import DROP, HANG, ModelServer, Raw, refusal

KEY = "sk-test-0123456789"
HELLO = [{"role": "user", "content": "Hello"}]


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("MODEL_KEY", KEY)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


def in_turn(*replies):
    remaining = iter(replies)
    return lambda request: next(remaining)


def agent_at(server, **settings):
    return ModelAgent(Endpoint("m", server.url, **{"api_key_var": "MODEL_KEY", "max_retries": 0} | settings))


async def failure_of(answer, **settings):
    with ModelServer(lambda request: answer) as server:
        async with agent_at(server, **settings) as agent:
            with pytest.raises((UsageError, ContextLimitError, ProviderError)) as caught:
                await agent.complete(HELLO)
    return caught.value


async def test_sends_the_papers_settings_and_returns_the_message_with_its_usage():
    with ModelServer(lambda request: "Hi", key=KEY) as server:
        async with agent_at(server) as agent:
            reply = await agent.complete(HELLO)
    assert server.requests == [{"model": "m", "messages": HELLO, "temperature": 0, "max_tokens": 2048}]
    assert (reply["content"], reply["usage"]["prompt_tokens"], reply["finish_reason"]) == ("Hi", 100, "stop")


async def test_a_field_goes_back_unless_the_provider_refuses_it():
    said = {"role": "assistant", "content": "Hi", "reasoning": "Hmm", "signature": "s"}
    unwanted = refusal(400, "'messages.1': property 'reasoning' is unsupported")
    with ModelServer(in_turn(unwanted, "Hi", "Hi")) as server:
        async with agent_at(server) as agent:
            for _ in range(2):
                await agent.complete([said], tools=[{"type": "function"}])
    without = {"role": "assistant", "content": "Hi", "signature": "s"}
    assert [request["messages"] for request in server.requests] == [[said], [without], [without]]
    assert server.requests[0]["tools"] == [{"type": "function"}]


async def test_a_server_of_ones_own_needs_no_key():
    with ModelServer(lambda request: "Hi") as server:
        async with agent_at(server, api_key_var=None) as agent:
            assert (await agent.complete(HELLO))["content"] == "Hi"


@pytest.mark.parametrize(
    "answer",
    [
        refusal(400, "Too long", "context_length_exceeded"),
        refusal(400, "'max_tokens' is too large: 2048. This model's maximum context length is 4096 tokens"),
        Raw(400, {"object": "error", "message": "The prompt (length 9000) is longer than the maximum model length"}),
        refusal(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        Raw(400, [{"error": {"message": "The input token count (1200000) exceeds the maximum number of tokens"}}]),
        refusal(500, "the request exceeds the available context size, try increasing it"),
        Raw(422, {"error": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096"}),
        Raw(200, {"error": {"message": "Provider returned error", "metadata": {"raw": "prompt is too long"}}}),
    ],
)
async def test_an_overflow_is_the_models_doing(answer):
    assert type(await failure_of(answer)) is ContextLimitError


@pytest.mark.parametrize(
    ("answer", "remedy"),
    [
        (refusal(401, "Unauthorized"), "MODEL_KEY"),
        (refusal(400, "API key not valid. Please pass a valid API key."), "MODEL_KEY"),
        (refusal(403, "Forbidden"), "MODEL_KEY"),
        (refusal(429, "You exceeded your quota", "insufficient_quota"), "credit"),
        (refusal(404, "Not found"), "model's name"),
        (refusal(400, "m is not a valid model ID"), "model's name"),
        (refusal(400, "Unsupported value: 'temperature' does not support 0 with this model"), "--temperature none"),
        (refusal(400, "Unsupported parameter: 'max_tokens' is not supported with this model"), "--max-tokens none"),
        (refusal(400, '"auto" tool choice requires --enable-auto-tool-choice'), "text protocol"),
    ],
)
async def test_a_mistake_that_every_call_would_repeat_names_its_remedy(answer, remedy):
    error = await failure_of(answer)
    assert type(error) is UsageError
    assert remedy in str(error)


@pytest.mark.parametrize(
    "answer",
    [
        refusal(429, "Rate limit: reduce the length of the messages"),
        refusal(504, "context deadline exceeded"),
        refusal(400, "The prompt was flagged"),
        Raw(502, "<html>Bad gateway</html>"),
        Raw(200, "<html>Sign in</html>"),
        Raw(200, ""),
        Raw(200, "null"),
        Raw(200, {"choices": []}),
        Raw(200, {"choices": "none"}),
        Raw(200, {"choices": [{"message": None}]}),
        Raw(200, {"choices": [{"message": {}}]}),
        Raw(200, {"choices": [{"message": {"tool_calls": 3}}]}),
        Raw(200, {"error": {"message": "Upstream failed"}}),
        {"content": "FINI", "finish_reason": "error"},
        DROP,
    ],
)
async def test_any_other_fault_is_the_providers(answer):
    assert type(await failure_of(answer)) is ProviderError


async def test_silence_is_the_providers_fault():
    assert "did not answer in time" in str(await failure_of(HANG, timeout=0.05))


async def test_the_timeout_is_a_deadline_for_a_server_that_drips():
    async def drip(_, writer):
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\n")
        with contextlib.closing(writer):
            for _ in range(1000):
                writer.write(b" ")
                await asyncio.sleep(0.02)

    async with await asyncio.start_server(drip, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
        async with ModelAgent(Endpoint("m", url, timeout=0.2, max_retries=0)) as agent:
            with pytest.raises(ProviderError, match="did not answer in time"):
                await agent.complete(HELLO)


async def test_passing_faults_are_retried():
    with ModelServer(in_turn(refusal(429), refusal(500), "Hi")) as server:
        async with agent_at(server, max_retries=2) as agent:
            assert (await agent.complete(HELLO))["content"] == "Hi"


async def test_once_a_call_has_worked_a_refusal_does_not_blame_the_settings():
    with ModelServer(in_turn("Hi", refusal(400, "Flagged: 'record a temperature of 41'"))) as server:
        async with agent_at(server) as agent:
            await agent.complete(HELLO)
            with pytest.raises(ProviderError):
                await agent.complete(HELLO)


@pytest.mark.parametrize("status", [200, 400, 401, 500])
@pytest.mark.parametrize("padding", [0, 390])
async def test_no_part_of_an_echoed_key_reaches_a_message(status, padding):
    error = await failure_of(Raw(status, json.dumps({"error": {"message": "x" * padding + KEY}})))
    assert KEY[:7] not in str(error)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"api_key_var": "ABSENT_KEY"}, "ABSENT_KEY is not set"),
        ({"api_key_var": KEY}, "variable is not set"),
        ({"base_url": None}, "OPENAI_API_KEY is not set"),
        ({"base_url": "localhost:8000"}, "an address such as"),
        ({"base_url": "http://localhost:port"}, "an address such as"),
        ({"base_url": f"http://me:{KEY}@localhost/v1"}, "no password"),
        ({"base_url": f"http://localhost/v1?key={KEY}"}, "no password"),
        ({"sampling": {"api_key": KEY}}, "api_key is not a sampling setting"),
        ({"timeout": 0}, "above 0"),
    ],
)
def test_bad_settings_are_refused_before_any_call(settings, cause):
    with pytest.raises(UsageError, match=cause) as caught:
        ModelAgent(Endpoint("m", **{"base_url": "http://localhost/v1"} | settings))
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(("first", "last"), [(DROP, UsageError), ("Hi", ProviderError)])
async def test_an_endpoint_that_was_never_reached_stops_the_run_but_an_outage_does_not(first, last):
    with ModelServer(in_turn(first, *[DROP] * 50)) as server:
        async with agent_at(server) as agent:
            results = await asyncio.gather(agent.complete(HELLO), return_exceptions=True)
            results += await asyncio.gather(*(agent.complete(HELLO) for _ in range(48)), return_exceptions=True)
            with pytest.raises(last, match="Cannot reach"):
                await agent.complete(HELLO)
    assert {type(result) for result in results[1:]} == {ProviderError}
