import asyncio
import json
from asyncio import to_thread

import pytest

from medagentbench.agents.agent import play
from medagentbench.agents.outside import OutsideEpisode
from medagentbench.agents.scripted import scripted_agent
from medagentbench.benchmark import Benchmark
from medagentbench.errors import EhrError, UsageError
from medagentbench.options import Options
from medagentbench.serve.session_task import serve_task
from medagentbench.serve.sessions import MAX_BODY_BYTES, session_server
from medagentbench.simulators.ehr.simulator import EhrSimulator
from tests.support.outside_agent import FHIR_TOOLS, Client, calls_in
from tests.support.sweeps import sweep


@pytest.fixture(scope="module")
def benchmark():
    return Benchmark(Options(protocol="tools"))


async def in_chat(benchmark, task, agent="reference"):
    episode = benchmark.start(task)
    await play(episode, scripted_agent(agent, benchmark))
    return calls_in(episode.messages), await benchmark.grade(episode)


async def over_http(benchmark, task, routes, front, calls):
    episode = OutsideEpisode.start(benchmark.environment, task)
    with routes.serve(episode) as addresses:
        await to_thread(getattr(Client(*addresses[:3]), front), calls)
    await episode.end("invalid_action", None)
    return await benchmark.grade(episode.session)


@pytest.fixture
async def served(benchmark):
    """A client, and the episode that it reaches, which may make three calls."""
    episode = OutsideEpisode.start(benchmark.environment, benchmark.task("task2_1"), max_calls=3)
    async with session_server() as routes:
        with routes.serve(episode) as addresses:
            yield (client := Client(*addresses[:3])), episode
            client.close()


@pytest.mark.slow
@pytest.mark.parametrize(("suite", "sample"), [("builtin", 30), ("extended", 36), ("workflows", 16)])
async def test_the_same_acts_get_the_same_verdicts_through_chat_mcp_and_fhir(suite, sample):
    benchmark = Benchmark(Options(suite=suite, protocol="tools"))
    through_fhir = failed = 0
    async with session_server() as routes:
        tasks = sorted(benchmark.tasks, key=lambda task: task.params.get("level", 0))
        for task in sweep(sample=tasks[:sample] + tasks[-2:], whole=tasks):
            for agent in ("reference", benchmark.environment.scripted_agents[-1], "do-nothing"):
                calls, verdict = await in_chat(benchmark, task, agent)
                assert verdict.passed or agent != "reference"
                failed += not verdict.passed
                assert await over_http(benchmark, task, routes, "mcp", calls) == verdict, (task.id, agent)
                if all(name in FHIR_TOOLS for name, _ in calls):
                    assert await over_http(benchmark, task, routes, "fhir", calls) == verdict, (task.id, agent)
                    through_fhir += agent == "reference"
    assert through_fhir and failed


@pytest.mark.parametrize("mode", ["legacy", "auto", "2026-07-28"])
async def test_a_real_mcp_client_sees_the_tools_of_a_chat_and_solves_a_task(benchmark, mode):
    import mcp

    task = benchmark.task("task3_1")
    calls, verdict = await in_chat(benchmark, task)
    async with serve_task(benchmark, task) as served, mcp.Client(served.mcp_url, mode=mode) as client:
        listed = [(tool.name, tool.description, tool.input_schema) for tool in (await client.list_tools()).tools]
        assert listed == [(spec.name, spec.description, spec.parameters) for spec in benchmark.open(task).tools]
        assert (await client.call_tool("search", {})).is_error
        assert [(await client.call_tool(*call)).is_error for call in calls] == [False] * len(calls)
        assert (await client.call_tool(*calls[0])).is_error
    assert served.verdict == verdict
    assert task.instruction in served.prompt
    assert calls_in(served.messages)[1:] == calls


async def test_paging_links_lead_back_to_the_session(served):
    client, episode = served
    _, text = await to_thread(
        client.send, "GET", f"{client.fhir_url}Observation?patient={episode.task.patient}&_count=2"
    )
    [link] = [link["url"] for link in json.loads(text)["link"] if link["relation"] == "next"]
    status, following = await to_thread(client.send, "GET", link)
    assert (link.startswith(client.fhir_url.rstrip("/")), status) == (True, 200)
    assert json.loads(following)["entry"] != json.loads(text)["entry"]


async def test_an_address_reaches_one_front_of_one_session_while_it_lasts(benchmark):
    first, second = (OutsideEpisode.start(benchmark.environment, benchmark.task("task2_1")) for _ in range(2))
    async with session_server() as routes:
        with routes.serve(first) as addresses, routes.serve(second):
            client = Client(*addresses[:3])

            async def status_of(*request):
                return (await to_thread(client.send, *request))[0]

            assert await status_of("POST", client.mcp_url.replace("/mcp", "/finish"), {"answer": []}) == 404
            assert await status_of("POST", client.finish_url, {"answer": []}) == 200
            assert (first.session.status, second.session.log) == ("completed", [])
            assert await status_of("GET", f"{client.fhir_url}metadata") == 410
            assert await status_of("POST", client.finish_url, {"answer": [55]}) == 410
        assert [await status_of("POST", url, {}) for url in addresses[:3]] == [404] * 3
        client.close()


async def test_a_bad_request_is_explained_and_the_episode_goes_on(served):
    client, episode = served
    for url, body, status, cause in [
        (client.finish_url, b"55", 400, "JSON object"),
        (client.finish_url, b"\xff", 400, "not JSON"),
        (client.finish_url, {"result": []}, 422, "needs the argument answer"),
        (client.mcp_url, b"[" * 5000, 400, "not JSON"),
        (client.mcp_url, [], 400, "one JSON-RPC message"),
        (client.mcp_url, {"id": 1, "method": "tools/call", "params": {"name": 3}}, 200, "-32602"),
        (client.mcp_url, {"id": 1, "method": "resources/list"}, 200, "-32601"),
        (f"{client.fhir_url}Observation", b" " * (MAX_BODY_BYTES + 1), 413, "limit"),
    ]:
        got, text = await to_thread(client.send, "POST", url, body)
        assert (got, cause in text, episode.session.done) == (status, True, False), text


async def test_the_call_past_the_limit_is_not_run(served):
    client, episode = served
    await to_thread(client.fhir, [("search", {"query": "Patient?_count=1"})] * 3 + [("finish", {"answer": []})])
    assert (episode.session.status, len(episode.replies)) == ("turn_limit", 3)


async def test_an_outage_is_an_error_whose_words_the_agent_is_not_shown(served, benchmark, monkeypatch):
    async def down(*_):
        raise EhrError("The store is gone")

    client, episode = served
    monkeypatch.setattr(episode.session.simulator(EhrSimulator), "respond", down)
    status, text = await to_thread(client.send, "GET", f"{client.fhir_url}Patient")
    assert (status, "store" in text, (await benchmark.grade(episode.session)).reward) == (500, False, None)


async def test_how_an_agent_in_the_same_process_stops_decides_its_status(benchmark):
    task = benchmark.task("task2_1")
    async with serve_task(benchmark, task) as idle:
        pass
    async with serve_task(benchmark, task, timeout=0.01) as slow:
        await asyncio.Event().wait()
    with pytest.raises(TimeoutError):
        async with serve_task(benchmark, task) as crashed:
            raise TimeoutError("Its own")
    ends = [(each.verdict.status, each.verdict.reward) for each in (idle, slow, crashed)]
    assert ends == [("invalid_action", 0), ("turn_limit", 0), ("error", None)]
    with pytest.raises(UsageError, match="protocol=tools"):
        async with serve_task(Benchmark(), task):
            pass
