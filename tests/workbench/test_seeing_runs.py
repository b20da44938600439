"""A run's failed evals, its folder and its pages."""

import asyncio
import json
import sqlite3

import pytest

from medagentbench.serve.workbench import serving
from medagentbench.workbench.settings import Settings
from tests.support.commands import invoke
from tests.support.model_server import ModelServer
from tests.support.prior_auth import EXAMPLE, prior_auth_reply
from tests.support.workbench import API_KEY, PATIENT, Client, Refused, answer_is, workbench

MARKUP = "<img src=x onerror=alert(1)>"


async def answered(api, benchmark, answer, **fields):
    run = await api("benchmark_runs", "create", benchmarkId=benchmark, **fields)
    for each in await api.items("task-runs", runId=run["id"]):
        await api("task-runs", "start", id=each["id"])
        await api("task-runs", "complete", id=each["id"], answer=answer)
    return await api.ended(run)


async def test_one_call_lists_the_failed_evals_of_a_run(api):
    benchmark = await api.benchmark([[answer_is(1), answer_is(2, name=None)], [answer_is(1)], [answer_is(3)]])
    run = await answered(api, benchmark, 1)
    await answered(api, benchmark, 2)
    failed = await api.items("eval-runs", runId=run["id"], result="fail")
    assert [(each["taskName"], each["name"]) for each in failed] == [("Task 0", "answer"), ("Task 2", "Check")]
    with pytest.raises(Refused, match="404"):
        await api.items("eval-runs", runId="run_0")


async def test_a_run_may_take_some_of_the_tasks(api):
    benchmark = await api.benchmark([[answer_is(1)], [{"assert": "It needs a judge"}], [answer_is(2)]])
    last = (await api.items("tasks"))[2]["id"]
    run = await answered(api, benchmark, 1, tasks=["task 0", last])
    assert (run["score"], run["taskRuns"]) == (0.5, {"Completed": 2})
    with pytest.raises(Refused, match=r"400.*no task Task 9"):
        await answered(api, benchmark, 1, tasks=["Task 9"])


async def test_runs_by_their_own_agents_export_as_folders_that_compare_with_a_run_of_the_file(tmp_path):
    def script(request):
        return prior_auth_reply(request["messages"], cpt="72141" if request["model"] == "worse" else None)

    with ModelServer(script) as model:
        async with workbench(tmp_path, model="better", base_url=model.url) as api:
            benchmark = await api.example()
            with pytest.raises(Refused, match=r"400.*not allowed"):
                await api("benchmark_runs", "create", benchmarkId=benchmark, agent={"model": "m", "apiKeyVar": "HOME"})
            run = await api.ended(
                await api("benchmark_runs", "create", benchmarkId=benchmark, agent={"model": "worse"})
            )
            folder = (await api("benchmark_runs", "export", id=run["id"]))["folder"]
            (tmp_path / "out.yaml").write_text((await api("benchmarks", "export", id=benchmark))["yaml"])
        ran = await asyncio.to_thread(
            invoke,
            "run",
            "--benchmark",
            EXAMPLE,
            "--model",
            "better",
            "--base-url",
            model.url,
            "--out",
            tmp_path / "cli",
        )
    assert ran.exit_code == 0, ran.output
    figures = json.loads(invoke("report", folder, "--json").stdout)
    assert (figures["agent"], figures["reward"], figures["tokens"]["input"]) == ("worse", run["score"], 700)
    compared = invoke("compare", folder, tmp_path / "cli", "--json")
    assert [each["agent"] for each in json.loads(compared.stdout)["runs"]] == ["worse", "better"]
    again = await asyncio.to_thread(invoke, "report", folder, "--json", "--benchmark", tmp_path / "out.yaml")
    assert (json.loads(again.stdout)["reward"], json.loads(again.stdout)["regraded"]) == (0.5, True)


async def test_the_pages_take_the_key_as_a_password_and_nothing_else_does(api):
    benchmark = await api.benchmark([[answer_is(1)]], name=MARKUP)
    run, waiting = await answered(api, benchmark, MARKUP), (await api.run(benchmark))[0]
    browser = api.holding(None)
    for path in ("/", "/runs", f"/runs/{run['id']}", f"/runs/{waiting['id']}"):
        refused = await browser.request("GET", path, auth=("me", "a guess"))
        assert (refused.status_code, refused.headers["WWW-Authenticate"][:5]) == (401, "Basic")
        assert (await api.holding(waiting["token"]).request("GET", path)).status_code == 403
        page = await browser.request("GET", path, auth=("me", API_KEY))
        assert page.status_code == 200 and "&lt;img" in page.text and MARKUP not in page.text
    for method, path in [("GET", "/v1/evals"), ("POST", f"/v1/benchmark-runs/{waiting['id']}/cancel")]:
        assert (await browser.request(method, path, auth=("me", API_KEY))).status_code == 401


@pytest.mark.parametrize("fills_at", ["start", "request", "complete", "cancel"])
async def test_a_full_disk_fails_the_run_and_that_is_saved_once_there_is_room(tmp_path, monkeypatch, fills_at):
    monkeypatch.setattr("medagentbench.workbench.store._RETRY_SECONDS", 0.01)
    async with serving(tmp_path / "workbench.db", Settings(), API_KEY) as bench:
        api, database = Client(bench.address), bench.store.database
        run, (task_run,) = await api.run(await api.benchmark([[answer_is(1)]]))
        steps = {
            "start": (f"/v1/task-runs/{task_run['id']}/start", None),
            "request": (f"{run['urls']['fhir']}Patient", PATIENT),
            "complete": (f"/v1/task-runs/{task_run['id']}/complete", None),
            "cancel": (f"/v1/benchmark-runs/{run['id']}/cancel", None),
        }
        if fills_at != "start":
            await api.request("POST", steps["start"][0])
        database._connection.execute("PRAGMA query_only = ON")  # Every write now fails, as on a full disk.
        with pytest.raises(sqlite3.OperationalError):
            database.delete("anything")
        await api.request("POST", steps[fills_at][0], json=steps[fills_at][1])
        ended = await api.ended(run)
        assert (ended["status"], ended["score"]) == ("Failed", None)
        assert ("cancelled" if fills_at == "cancel" else "could not be written") in ended["reason"]
        database._connection.execute("PRAGMA query_only = OFF")
        async with asyncio.timeout(30):
            while database.get("run", run["id"])["status"] == "Running":
                await asyncio.sleep(0.01)
        assert (await api("task-runs", "get", id=task_run["id"]))["status"] == "Failed"
        assert {each["status"] for each in await api.items("playgrounds")} <= {"Ended"}
        await api.close()
