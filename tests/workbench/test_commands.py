"""The commands as real processes."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from functools import partial

import jsonschema
import pytest
from typer.testing import CliRunner

from medagentbench.cli.main import app
from medagentbench.serve.workbench import serving
from medagentbench.workbench.settings import Settings
from tests.support.model_server import HANG, ModelServer
from tests.support.prior_auth import EXAMPLE, prior_auth_reply, tool_call
from tests.support.sweeps import sweep
from tests.support.venvs import venv_with
from tests.support.workbench import API_KEY, PATIENT, Client, answer_is, ended, workbench_process

TOOLS = ["simulators", "environments", "datasets", "benchmarks", "tasks", "evals"]
TOOLS += ["benchmark_runs", "task-runs", "eval-runs", "playgrounds", "sandboxes"]


async def call_tool(client, tool, action, /, **fields):
    result = await client.call_tool(tool, {"action": action, **fields})
    body = json.loads(result.content[0].text)
    assert body == result.structured_content
    assert result.is_error == (set(body) == {"error", "message"})
    return body


async def test_the_tools_have_plain_schemas_that_admit_the_example(tmp_path):
    import mcp

    from medagentbench.serve.mcp import mcp_server

    async with serving(tmp_path / "w.db", Settings(), API_KEY) as bench, mcp.Client(mcp_server(bench)) as client:
        schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        call = partial(call_tool, client)
        await call("benchmarks", "import", yaml=EXAMPLE.read_text(), id=None, name=None)
        assert list(schemas) == TOOLS
        for tool, schema in schemas.items():
            assert schema["type"] == "object" and not {"anyOf", "oneOf", "allOf"} & set(schema)
            assert "$ref" not in json.dumps(schema)
            for item in (await call(tool, "list"))["items"]:
                fields = await call(tool, "get", id=item["id"])
                arguments = {name: fields[name] for name in fields if not name.endswith(("At", "Ids"))}
                jsonschema.Draft202012Validator(schema).validate(arguments | {"action": "update"})
                assert (await call(tool, "update", **arguments))["id"] == item["id"]
        assert "addSimulator" in (await call("environments", "link"))["message"]


def test_without_the_extra_the_command_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    monkeypatch.delitem(sys.modules, "medagentbench.serve.mcp", raising=False)
    result = CliRunner().invoke(app, ["mcp", "--db", str(tmp_path / "w.db")])
    assert result.exit_code == 2 and "medagentbench[workbench]" in result.output


def agent_and_judge(request):
    if request["model"] == "judge":
        last = json.loads(request["messages"][1]["content"])["evidence"][-2]
        return json.dumps(
            {"result": "pass" if last["response"]["active"] else "fail", "reasoning": "Seen.", "evidence": [last["id"]]}
        )
    if request["model"] == "slow":
        return HANG
    steps = [tool_call("fhir_read", reference="Patient/p1"), tool_call("payer_check_eligibility", memberId="M1"), "PPO"]
    return steps[len(request["messages"]) // 2 - 1]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_whole_flow_over_stdio(tmp_path, mode):
    import mcp
    from mcp.client.stdio import StdioServerParameters, stdio_client

    with ModelServer(agent_and_judge) as model:
        flags = ["--model", "agent", "--base-url", model.url, "--judge-model", "judge", "--judge-base-url", model.url]
        server = StdioServerParameters(
            command=sys.executable,
            args=["-m", "medagentbench", "mcp", "--db", str(tmp_path / "w.db"), *flags],
            env={"MEDAGENTBENCH_API_KEY": API_KEY},
        )
        async with mcp.Client(stdio_client(server), mode=mode) as client:
            await whole_flow(partial(call_tool, client))
    assert not (tmp_path / "w.db-wal").exists(), "it did not close its database when the client left"


async def whole_flow(call):
    async def create(tool, **fields):
        return (await call(tool, "create", name="Test", **fields))["id"]

    environment = await create("environments")
    for simulator in (
        await create("simulators", type="FHIR"),
        await create("simulators", type="payer", config={"plans": [{"id": "a"}]}),
    ):
        await call("environments", "addSimulator", id=environment, simulatorId=simulator)
    dataset = await create("datasets", resources=[PATIENT], members=[{"memberId": "M1", "name": "Lee", "planId": "a"}])
    await call("environments", "addDataset", id=environment, datasetId=dataset)
    benchmark = await create("benchmarks", environmentId=environment, timeout=100)
    task = await create("tasks", benchmarkId=benchmark, instruction="What type of plan has Lee?")
    await create("evals", taskId=task, weight=3, **{"assert": "Lee's coverage was found to be active"})
    await create("evals", taskId=task, weight=1, required=False, **answer_is("HMO"))

    run = await call("benchmark_runs", "create", benchmarkId=benchmark)
    assert run["status"] == "Running"
    run = await ended(call, run)
    assert (run["status"], run["score"], run["verdict"]) == ("Completed", 0.75, "Pass")
    (task_run,) = (await call("task-runs", "list", runId=run["id"]))["items"]
    evidence = (await call("task-runs", "get", id=task_run["id"]))["evidence"]
    assert [event["path"] for event in evidence] == ["/Patient/p1", "/eligibility"]
    judged, missed = (await call("eval-runs", "list", taskRunId=task_run["id"]))["items"]
    assert (await call("eval-runs", "get", id=judged["id"]))["evidence"] == evidence[1:]
    assert missed["reasoning"] == 'Expected "HMO", and the answer was "PPO".'

    url = (await call("playgrounds", "create", environmentId=environment))["sandboxes"][0]["url"]
    http = Client(url)
    assert (await http.request("GET", "Patient/p1")).json()["id"] == "p1"
    await http.close()

    await call("benchmarks", "update", id=benchmark, timeout=0.2, agent={"model": "slow"})
    errors = [
        await call("tasks", "get", id="task_0"),
        await call("simulators", "create", type="Fax", name="Fax"),
        await call("environments", "addSimulator", id=environment, simulatorId=simulator),
        await ended(call, await call("benchmark_runs", "create", benchmarkId=benchmark)),
    ]
    assert [each["error"] for each in errors] == ["not_found", "validation_error", "conflict", "timeout"]
    assert all(each["message"] for each in errors)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "reason"), [(signal.SIGKILL, "killed"), (signal.SIGTERM, "stopped"), (signal.SIGINT, "stopped")]
)
async def test_all_that_was_acknowledged_outlives_the_process(tmp_path, stop, reason):
    acknowledged = []
    with workbench_process(tmp_path) as (process, address):
        api = Client(address)
        run, (done, begun) = await api.run(await api.benchmark([[answer_is(1)]] * 2))
        await api("task-runs", "start", id=done["id"])
        await api("task-runs", "complete", id=done["id"], answer=1)
        await api("task-runs", "start", id=begun["id"])
        await api.request("PUT", f"{run['urls']['fhir']}Patient/p1", json=PATIENT | {"gender": "other"})

        async def keep_writing():
            while len(acknowledged) < 400:
                acknowledged.append((await api("simulators", "create", type="FHIR", name="EHR"))["id"])
                if len(acknowledged) == 40:
                    process.send_signal(stop)

        await asyncio.gather(*(keep_writing() for _ in range(4)), return_exceptions=True)
        assert process.wait(30) == (-stop if stop == signal.SIGKILL else 0)
        assert "Traceback" not in process.stderr.read()
        await api.close()

    with workbench_process(tmp_path, api_key="") as (process, address):
        api = Client(address, process.stderr.readline().removeprefix("API key: ").strip())
        assert {each["id"] for each in await api.items("simulators", limit=500)} > set(acknowledged) != set()
        after = await api("benchmark_runs", "get", id=run["id"])
        assert (after["status"], after["score"], after["sandboxes"]) == ("Failed", None, [])
        assert reason in after["reason"]
        assert (await api("task-runs", "get", id=done["id"]))["evalRuns"][0]["result"] == "pass"
        assert (await api("task-runs", "get", id=begun["id"]))["evidence"][0]["request"]["gender"] == "other"
        assert (await api.holding(run["token"]).request("GET", "/v1/task-runs")).status_code == 401
        await api.close()


@pytest.mark.slow
@pytest.mark.parametrize(("slip", "reward", "code"), [({}, 1, 0), ({"cpt": "72141"}, 0.5, 1)])
def test_the_example_as_a_gate_in_ci(tmp_path, slip, reward, code):
    def command(*words):
        return subprocess.run([sys.executable, "-m", "medagentbench", *words], capture_output=True, text=True)

    with ModelServer(lambda request: prior_auth_reply(request["messages"], **slip)) as model:
        flags = ["--model", "m", "--base-url", model.url, "-r", "2", "--fail-under", "0.9", "--out", tmp_path / "run"]
        run = command("run", "--benchmark", EXAMPLE, *flags)
    assert run.returncode == code, run.stderr
    figures = json.loads(command("report", tmp_path / "run", "--json").stdout)
    assert (figures["episodes"], figures["reward"]) == (2, reward)
    assert command("compare", tmp_path / "run", tmp_path / "run").returncode == 0


@pytest.mark.slow
async def test_schemathesis_finds_no_fault(tmp_path):
    program = venv_with("schemathesis", "schemathesis") / "bin" / "schemathesis"
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance,ignored_auth"
    with workbench_process(tmp_path) as (_, address):
        api = Client(address)
        _, (task_run,) = await api.run(benchmark := await api.example())
        await api("task-runs", "start", id=task_run["id"])
        await api("task-runs", "complete", id=task_run["id"])
        await api.run(benchmark)
        await api.close()
        command = [
            program,
            "run",
            f"{address}/openapi.json",
            "-H",
            f"Authorization: Bearer {API_KEY}",
            "--checks",
            checks,
        ]
        command += ["--seed", "1", "--generation-database", "none"]
        command += ["--request-timeout", "120"]  # A run of `workflows` builds its 240 tasks before it answers.
        command += sweep(sample=["--max-examples", "4", "--phases", "fuzzing"], whole=["--max-examples", "10"])
        environment = os.environ | {"NO_PROXY": "127.0.0.1"}
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=1200)
    assert result.returncode == 0, result.stdout[-8000:]
