"""Agents and authors on MCP over HTTP, with the real client; and the built-in suites."""

import json

import pytest

from medagentbench import Benchmark, Options
from medagentbench.chat.actions import tool_call
from medagentbench.ehr.protocol import EMBEDDED_BASE
from tests.support.commands import invoke, model_playing
from tests.support.model_server import ModelServer
from tests.support.workbench import API_KEY, Refused, answer_is, workbench

SECRET = "the-expected-value"
TASKS = ["task4_1", "task9_1"]


def mcp_client(url, key=None):
    import mcp
    from mcp.client.streamable_http import streamable_http_client
    from mcp.shared._httpx_utils import create_mcp_http_client

    if key is None:
        return mcp.Client(url)
    return mcp.Client(
        streamable_http_client(url, http_client=create_mcp_http_client({"Authorization": f"Bearer {key}"}))
    )


async def test_a_task_run_has_its_own_address_which_shows_no_eval_and_ends_with_it(api, tmp_path):
    run, task_runs = await api.run(await api.benchmark([[answer_is(SECRET)], [answer_is("Lee")]]))
    first, second = [await api.holding(run["token"])("task-runs", "start", id=each["id"]) for each in task_runs]
    assert first["mcpUrl"] != second["mcpUrl"] and second["prompt"].endswith("Do 1")
    async with mcp_client(second["mcpUrl"]) as agent:
        tools = (await agent.list_tools()).tools
        assert [tool.name for tool in tools] == ["fhir_search", "fhir_read", "fhir_create", "fhir_update", "finish"]
        assert (await agent.call_tool("evals", {"action": "list"})).is_error
        patient = json.loads((await agent.call_tool("fhir_read", {"reference": "Patient/p1"})).content[0].text)
        await agent.call_tool("finish", {"answer": patient["name"][0]["family"]})
    await api("task-runs", "complete", id=first["id"])
    assert (await api.ended(run))["score"] == 0.5
    ended = await api("task-runs", "get", id=second["id"])
    assert (ended["answer"], len(ended["evidence"]), "mcpUrl" in ended) == ("Lee", 1, False)
    assert (await api.holding(None).request("POST", second["mcpUrl"], json={})).status_code == 404
    secret = second["mcpUrl"].split("/")[-2].encode()
    assert not any(secret in file.read_bytes() for file in tmp_path.glob("workbench.db*"))


async def test_the_eleven_tools_are_served_to_the_holder_of_the_key_alone(api):
    run, _ = await api.run(await api.benchmark([[answer_is(SECRET)]]))
    async with mcp_client(f"{api.address}/mcp", API_KEY) as author:
        assert len((await author.list_tools()).tools) == 11
        assert SECRET in (await author.call_tool("evals", {"action": "list"})).content[0].text
        assert (await author.call_tool("evals", {"action": "get", "id": "eval_0"})).is_error
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    for token, status in [(None, 401), (run["token"], 403)]:
        assert (await api.holding(token).request("POST", "/mcp", json=listing)).status_code == status


async def test_the_payers_pages_need_no_key_and_end_with_their_playground(api):
    run, (task_run,) = await api.run(benchmark := await api.example())
    environment = (await api("benchmarks", "get", id=benchmark))["environmentId"]
    playground = await api("playgrounds", "create", environmentId=environment)
    urls = [playground["portalUrl"], (await api("task-runs", "start", id=task_run["id"]))["portalUrl"]]
    for url in urls:
        assert "Harbor Health" in (await api.holding(None).request("GET", url, follow_redirects=True)).text
    await api("playgrounds", "teardown", id=playground["id"])
    await api("benchmark_runs", "cancel", id=run["id"])
    assert [(await api.holding(None).request("GET", url)).status_code for url in urls] == [404, 404]


@pytest.mark.parametrize(("agent", "score"), [("reference", 1), ("do-nothing", 0)])
async def test_a_model_plays_a_built_in_suite(tmp_path, agent, score):
    suite = Benchmark(Options(suite="builtin", tasks=TASKS, protocol="tools"))
    with ModelServer(model_playing(suite, lambda task: agent)) as model:
        async with workbench(tmp_path, model="m", base_url=model.url) as api:
            run = await api.ended(await api("benchmark_runs", "create", suite="builtin", tasks=TASKS))
            failed = await api.items("eval-runs", runId=run["id"], result="fail")
            folder = (await api("benchmark_runs", "export", id=run["id"]))["folder"]
    assert (run["score"], run["suite"], run["benchmarkId"]) == (score, "builtin", None)
    assert {each["taskName"] for each in failed} == (set() if score else set(TASKS))
    figures = json.loads(invoke("report", folder, "--json", "--rules", "clinical").stdout)
    assert (figures["suite"], figures["reward"], figures["episodes"]) == ("builtin", score, 2)


async def test_an_agent_on_mcp_plays_a_built_in_suite(api):
    suite = Benchmark(Options(suite="builtin", tasks=TASKS, protocol="tools"))
    run = await api("benchmark_runs", "create", suite="builtin", tasks=TASKS)
    for task_run in await api.items("task-runs", runId=run["id"]):
        started = await api.holding(run["token"])("task-runs", "start", id=task_run["id"])
        assert started["instruction"] in started["prompt"]
        script, shown = suite.environment.script("reference", suite.task(task_run["name"])), None
        async with mcp_client(started["mcpUrl"]) as agent:
            while shown != "Finished.":
                call = tool_call(script.send(shown), EMBEDDED_BASE)
                shown = (await agent.call_tool(call["name"], json.loads(call["arguments"]))).content[0].text
    assert (await api.ended(run))["verdict"] == "Pass"


async def test_a_program_completes_a_task_of_a_suite_and_a_run_has_one_source(api):
    run = await api("benchmark_runs", "create", suite="builtin", tasks=["task4_1"])
    (task_run,) = await api.items("task-runs", runId=run["id"])
    await api("task-runs", "start", id=task_run["id"])
    assert (await api.request("GET", f"{run['urls']['fhir']}metadata")).status_code == 200
    with pytest.raises(Refused, match=r"400.*not finished"):
        await api("task-runs", "complete", id=task_run["id"], answer="It is about 2, or perhaps 3")
    assert (await api("task-runs", "complete", id=task_run["id"]))["verdict"] == "Fail"
    for fields in ({}, {"suite": "builtin", "benchmarkId": "bm_0"}, {"suite": "builtin", "tasks": ["task99"]}):
        with pytest.raises(Refused, match="400"):
            await api("benchmark_runs", "create", **fields)
