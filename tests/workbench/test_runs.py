import asyncio
import json

import pytest

from medagentbench.chat.reply import parse_reply
from tests.support.model_server import HANG, ModelServer, refusal
from tests.support.prior_auth import prior_auth_reply, tool_call
from tests.support.workbench import PATIENT, Refused, answer_is, workbench

AGENTS = [({}, 1, "Pass"), ({"diagnoses": ["M54.5"]}, 0.875, "Pass"), ({"cpt": "72141"}, 0.5, "Partial")]


async def answer(api, task_run, value):
    await api("task-runs", "start", id=task_run["id"])
    return await api("task-runs", "complete", id=task_run["id"], answer=value)


@pytest.mark.parametrize(("slip", "score", "verdict"), AGENTS)
async def test_the_example_with_a_model(tmp_path, slip, score, verdict):
    with ModelServer(lambda request: prior_auth_reply(request["messages"], **slip)) as model:
        async with workbench(tmp_path, model="m", base_url=model.url) as api:
            run, (task_run,) = await api.run(await api.example())
            assert run["status"] == "Running" and "token" not in run
            run = await api.ended(run)
            task_run = await api("task-runs", "get", id=task_run["id"])
            request = await api("eval-runs", "get", id=task_run["evalRuns"][1]["id"])
    assert (run["status"], run["score"], run["verdict"], run["sandboxes"]) == ("Completed", score, verdict, [])
    assert [event["simulator"] for event in task_run["evidence"]] == ["FHIR"] * 4 + ["Payer"] * 2
    assert task_run["transcript"][-1]["content"] == "Finished."
    assert [event["path"] for event in request["evidence"]] == ["/prior-auths"]
    assert ('cptCode is "72141", not "72148"' in request["reasoning"]) == ("cpt" in slip)


@pytest.mark.parametrize(("slip", "score", "verdict"), AGENTS)
async def test_the_example_with_an_outside_program(api, slip, score, verdict):
    run = await api("benchmark_runs", "create", benchmarkId=await api.example())
    assert "waits for an agent" in run["message"]
    program, urls = api.holding(run["token"]), run["urls"]
    assert (await program.request("GET", f"{urls['fhir']}Patient")).status_code == 409
    (task_run,) = (await program.request("GET", urls["taskRuns"])).json()["items"]
    started = await program("task-runs", "start", id=task_run["id"])
    assert started["sandboxes"] == (await api("benchmark_runs", "get", id=run["id"]))["sandboxes"] != []
    history = []
    while (call := parse_reply(prior_auth_reply(history, **slip), False).calls[0]).name != "finish":
        arguments = json.loads(call.arguments)
        if call.name == "fhir_search":
            reply = await program.request("GET", urls["fhir"] + arguments["query"])
            assert reply.json()["link"][0]["url"].startswith(urls["fhir"])
        else:
            path = "eligibility" if "eligibility" in call.name else "prior-auths"
            reply = await program.request("POST", urls["portal"] + path, json=arguments)
        history.append({"role": "tool", "content": reply.text})
    await program("task-runs", "complete", id=task_run["id"])
    run = await api("benchmark_runs", "get", id=run["id"])
    assert (run["status"], run["score"], run["verdict"]) == ("Completed", score, verdict)


@pytest.mark.parametrize(
    ("evals", "score", "verdict"),
    [
        ([answer_is(1, weight=0.6), answer_is(2, weight=0.4)], 0.6, "Pass"),
        ([answer_is(1, weight=0.5), answer_is(2, weight=0.5)], 0.5, "Partial"),
        ([answer_is(1, weight=0.3)] * 3 + [answer_is(2, weight=0.1)], 0.9, "Pass"),
        ([answer_is(1, weight=19), answer_is(2, weight=1)], 0.95, "Partial"),
        ([answer_is(1, weight=1), answer_is(2, weight=3, required=False)], 0.25, "Pass"),
        ([answer_is(1, weight=0.9), answer_is(2, weight=0.1, required=True)], 0.9, "Partial"),
        ([answer_is(1), answer_is(2, weight=0, required=True)], 1, "Partial"),
        ([answer_is(2, required=False), answer_is(1, weight=0, required=True)], 0, "Fail"),
        ([answer_is(2)], 0, "Fail"),
    ],
)
async def test_score_and_verdict_of_a_task(api, evals, score, verdict):
    _, (task_run,) = await api.run(await api.benchmark([evals]))
    task_run = await answer(api, task_run, 1)
    assert (task_run["score"], task_run["verdict"]) == (score, verdict)


async def test_a_run_is_the_mean_of_its_tasks_as_they_were_defined(api):
    run, task_runs = await api.run(await api.benchmark([[answer_is(1)], [answer_is(1)] * 3]))
    for each in await api.items("evals"):
        await api("evals", "update", id=each["id"], **answer_is(2))
    await api("tasks", "delete", id=task_runs[1]["taskId"])
    await answer(api, task_runs[0], 1)
    await answer(api, task_runs[1], 2)
    run = await api("benchmark_runs", "get", id=run["id"], snapshot=True)
    assert (run["score"], run["verdict"], run["taskRuns"]) == (0.5, "Partial", {"Completed": 2})
    assert run["snapshot"]["tasks"][1]["evals"][0]["criterion"]["expected"] == 1


async def test_a_task_run_is_started_once_and_completed_once(api):
    _, (first, _) = await api.run(await api.benchmark([[answer_is(1)]] * 2))
    for action, works in [("complete", False), ("start", True), ("start", False), ("complete", True), ("start", False)]:
        assert (await api.request("POST", f"/v1/task-runs/{first['id']}/{action}")).status_code == (
            200 if works else 409
        )


@pytest.mark.parametrize("how", [pytest.param("timeout", marks=pytest.mark.slow), "cancel"])
async def test_a_run_that_is_cut_short_fails_and_keeps_its_finished_tasks(api, how):
    run, (done, begun, _) = await api.run(
        await api.benchmark([[answer_is(1)]] * 3, timeout=6 if how == "timeout" else 99)
    )
    await answer(api, done, 1)
    url = (await api("task-runs", "start", id=begun["id"]))["sandboxes"][0]["url"]
    if how == "cancel":
        await api("benchmark_runs", "cancel", id=run["id"])
    run = await api.ended(run)
    assert (run["status"], run["score"], run["error"]) == ("Failed", None, "timeout" if how == "timeout" else None)
    assert how in run["reason"]
    task_runs = await api.items("task-runs", runId=run["id"])
    assert [(each["status"], each["score"]) for each in task_runs] == [("Completed", 1), *[("Failed", None)] * 2]
    assert (await api.request("GET", f"{url}Patient")).status_code == 404


async def test_cancelling_stops_a_model_that_hangs(tmp_path):
    with ModelServer(lambda _: HANG) as model:
        async with workbench(tmp_path, model="m", base_url=model.url) as api:
            run, _ = await api.run(await api.benchmark([[answer_is(1)]] * 3, concurrency=2))
            while len(model.requests) < 2:
                await asyncio.sleep(0.01)
            assert (await api("benchmark_runs", "cancel", id=run["id"]))["taskRuns"] == {"Failed": 3}
            assert [each["status"] for each in await api.items("playgrounds")] == ["Ended"] * 2
    assert len(model.requests) == 2


@pytest.mark.parametrize("status", [401, 500])
async def test_a_fault_of_the_provider_is_no_zero(tmp_path, status):
    def script(request):
        return "1" if request["messages"][1]["content"] == "Do 0" else refusal(status)

    with ModelServer(script) as model:
        async with workbench(tmp_path, model="m", base_url=model.url) as api:
            run, _ = await api.run(await api.benchmark([[answer_is(1)]] * 2))
            run = await api.ended(run)
            assert [each["score"] for each in await api.items("task-runs", runId=run["id"])] == [1, None]
    assert (run["status"], run["score"], run["verdict"]) == ("Failed", None, None)
    assert str(status) in run["reason"]


async def test_only_allowed_endpoints_and_keys_are_named_and_no_secret_is_stored(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "sk-very-secret")
    with ModelServer(lambda _: "1", key="sk-very-secret") as model:
        async with workbench(tmp_path, allowed_endpoints=[model.url], allowed_key_vars=["TEAM_KEY"]) as api:
            agent = {"model": "m", "baseUrl": f"{model.url}/", "apiKeyVar": "TEAM_KEY", "sampling": {"seed": 7}}
            for change in ({"baseUrl": f"{model.origin}/other"}, {"apiKeyVar": "OTHER_KEY"}):
                with pytest.raises(Refused, match=r"400.*is not allowed"):
                    await api.benchmark([[answer_is(1)]], agent=agent | change)
            with pytest.raises(Refused, match=r"400.*never stored"):
                await api.benchmark([[answer_is(1)]], agent=agent | {"sampling": {"api_key": "sk-very-secret"}})
            assert await api.items("environments", cursor="") == []
            benchmark = await api.benchmark([[answer_is(1)]], agent=agent)
            assert (await api.ended((await api.run(benchmark))[0]))["score"] == 1
            assert model.requests[0]["seed"] == 7 and "temperature" not in model.requests[0]
            with pytest.raises(Refused, match=r"400.*has no endpoint"):
                await api.run(await api.benchmark([[answer_is(1)]], agent={"model": "m"}))
            token = (await api("benchmark_runs", "create", benchmarkId=benchmark, external=True))["token"]
        async with workbench(tmp_path) as api:
            with pytest.raises(Refused, match=r"400.*is not allowed"):
                await api.run(benchmark)
    stored = (tmp_path / "workbench.db").read_bytes()
    assert b"TEAM_KEY" in stored and b"sk-very-secret" not in stored and token.encode() not in stored


@pytest.mark.parametrize(
    ("tasks", "message"),
    [
        ([], "has no tasks"),
        ([[]], "has no evals"),
        ([[answer_is(1, weight=0)]], "all weigh 0"),
        ([[{"assert": "It is so"}]], "needs a judge"),
        ([[{"criterion": {"type": "portal-state-match", "resource_type": "prior_auth"}}]], "needs a Payer simulator"),
    ],
)
async def test_a_run_that_could_not_be_scored_is_refused(api, tasks, message):
    with pytest.raises(Refused, match=f"400.*{message}"):
        await api.run(await api.benchmark(tasks))


def wrote_only(number):
    state = {"type": "fhir-resource-state", "resource_type": "Patient", "count": 1}
    return [{"criterion": state}, {"criterion": state | {"search": {"family": f"N{number}x"}}}, answer_is(number)]


def renamed(number):
    return PATIENT | {"name": [{"family": f"N{number}x"}]}


@pytest.mark.slow
async def test_fifty_programs_at_once_stay_isolated(api):
    run, task_runs = await api.run(await api.benchmark([wrote_only(number) for number in range(50)]))
    program, together = api.holding(run["token"]), asyncio.Barrier(50)

    async def work(number, task_run):
        url = (await program("task-runs", "start", id=task_run["id"]))["sandboxes"][0]["url"]
        await program.request("PUT", f"{url}Patient/p1", json=renamed(number))
        if await together.wait() == 0:
            assert (await program.request("GET", f"{run['urls']['fhir']}Patient")).status_code == 409
        await together.wait()
        seen = (await program.request("GET", f"{url}Patient/p1")).json()["name"][0]["family"]
        await program("task-runs", "complete", id=task_run["id"], answer=seen[1:-1])

    await asyncio.gather(*map(work, range(50), task_runs))
    assert (await api.ended(run))["score"] == 1
    assert len((await api("task-runs", "get", id=task_runs[7]["id"]))["evidence"]) == 2


@pytest.mark.slow
async def test_fifty_model_tasks_at_once_stay_isolated(tmp_path):
    together = asyncio.Barrier(50)

    async def script(request):
        _, asked, *history = request["messages"]
        await together.wait()
        if not history:
            return tool_call("fhir_update", resource=renamed(asked["content"].removeprefix("Do ")))
        if len(history) == 2:
            return tool_call("fhir_read", reference="Patient/p1")
        return json.loads(history[-1]["content"])["name"][0]["family"][1:-1]

    with ModelServer(script) as model:
        async with workbench(tmp_path, model="m", base_url=model.url) as api:
            run, _ = await api.run(await api.benchmark([wrote_only(number) for number in range(50)], concurrency=50))
            run = await api.ended(run)
    assert (run["score"], run["taskRuns"]) == (1, {"Completed": 50})
