import json
import re

import pytest

from medagentbench.workbench.actions import ACTIONS
from tests.support.workbench import Refused, answer_is

SECRET = "the-expected-value"


@pytest.fixture
async def runs(api):
    """Two runs, each with its first task run under way."""
    benchmark = await api.benchmark([[answer_is(SECRET)]] * 2)
    made = []
    for _ in range(2):
        run, task_runs = await api.run(benchmark)
        started = await api("task-runs", "start", id=task_runs[0]["id"])
        made.append(run | {"tasks": [each["id"] for each in task_runs], "sandbox": started["sandboxes"][0]["url"]})
    return made


def addresses_of(run):
    task_run = f"/v1/task-runs/{run['tasks'][0]}"
    reads = [f"/v1/benchmark-runs/{run['id']}", run["urls"]["taskRuns"], task_run]
    reads += [f"{run['urls']['fhir']}Patient", f"{run['sandbox']}Patient"]
    writes = [f"/v1/task-runs/{run['tasks'][1]}/start", f"{task_run}/complete"]
    return [("GET", url) for url in reads] + [("POST", url) for url in writes]


async def statuses(client, addresses):
    return {(await client.request(*address)).status_code for address in addresses}


@pytest.mark.parametrize("token", [None, "not-the-key"])
async def test_no_route_answers_without_a_credential(api, runs, token):
    routes = [(action.method, re.sub(r"\{\w+\}", runs[0]["id"], action.path)) for action in ACTIONS]
    others = [
        ("GET", "/openapi.json"),
        ("GET", "/"),
        ("OPTIONS", "/v1/evals"),
        ("GET", f"{runs[0]['sandbox']}metadata"),
    ]
    assert await statuses(api.holding(token), [*routes, *others, *addresses_of(runs[0])]) == {401}


async def test_a_token_reaches_its_own_run_and_no_other(api, runs):
    program = api.holding(runs[0]["token"])
    assert await statuses(program, addresses_of(runs[1])) == {403}
    assert {each["runId"] for each in await program.items("task-runs")} == {runs[0]["id"]}
    playground = await api("playgrounds", "create", environmentId=(await api.items("environments"))[0]["id"])
    assert await statuses(program, [("GET", f"{playground['sandboxes'][0]['url']}Patient")]) == {403}
    assert await statuses(program, addresses_of(runs[0])) == {200}
    assert await statuses(program, [("GET", f"{runs[0]['sandbox']}Patient")]) == {403}


async def test_a_token_reads_no_eval_and_no_expected_value(api, runs):
    run, program = runs[0], api.holding(runs[0]["token"])
    closed = [each for each in ACTIONS if each.entity.tool != "task-runs" and each.path != "/v1/benchmark-runs/{id}"]
    assert await statuses(program, [(each.method, re.sub(r"\{\w+\}", run["id"], each.path)) for each in closed]) == {
        403
    }

    async def all_read_by(client):
        return json.dumps(
            [
                await client("task-runs", "get", id=run["tasks"][0]),
                await client("task-runs", "list", runId=run["id"]),
                await client("benchmark_runs", "get", id=run["id"], snapshot=True),
            ]
        )

    assert SECRET not in json.dumps(await program("task-runs", "complete", id=run["tasks"][0], answer="guess"))
    assert SECRET not in await all_read_by(program)
    assert SECRET in await all_read_by(api)


@pytest.mark.parametrize("how", ["complete", "cancel"])
async def test_a_token_reaches_nothing_once_its_run_has_ended(api, runs, how):
    run, program = runs[0], api.holding(runs[0]["token"])
    if how == "cancel":
        await api("benchmark_runs", "cancel", id=run["id"])
    else:
        await program("task-runs", "start", id=run["tasks"][1])
        for task_run in run["tasks"]:
            await program("task-runs", "complete", id=task_run)
    assert await statuses(program, [*addresses_of(run), ("GET", "/openapi.json")]) == {401}
    with pytest.raises(Refused, match=r"409.*has ended"):
        await api("benchmark_runs", "cancel", id=run["id"])


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"[]", 400),
        (b"\xff", 400),
        (b'{"name": NaN}', 400),
        (b"[" * 9999, 400),
        (b" " * 2**24 + b"1", 413),
    ],
    ids=range(6),
)
async def test_a_bad_body_is_a_validation_error(api, body, status):
    reply = await api.request("POST", "/v1/environments", content=body)
    assert (reply.status_code, reply.json()["error"]) == (status, "validation_error")
