import json

import pytest

from tests.support.episodes import conformance_benchmark, played, pressure

READ = ("read", {"reference": "Patient/V4279348"})
ANSWER = ("finish", {"answer": [85]})


def calling(*calls):
    functions = [{"name": name, "arguments": raw if isinstance(raw, str) else json.dumps(raw)} for name, raw in calls]
    return {"content": None, "tool_calls": [{"id": f"c{n}", "function": each} for n, each in enumerate(functions)]}


async def graded(task_id, *replies):
    benchmark = conformance_benchmark(rules="clinical", protocol="tools")
    episode = await played(benchmark, task_id, *replies)
    return episode, [reason.code for reason in (await benchmark.grade(episode)).reasons]


async def test_several_calls_in_one_reply_each_get_their_answer():
    episode, codes = await graded("task2_1", calling(("search", {"query": "Patient?name=zz"}), READ), calling(ANSWER))
    assert [message.get("tool_call_id") for message in episode.messages[2:4]] == ["c0", "c1"]
    assert [tool["function"]["name"] for tool in episode.tools] == ["search", "read", "create", "update", "finish"]
    assert codes == []


async def test_a_read_in_the_same_reply_as_the_answer_came_too_late():
    assert (await graded("task2_1", calling(READ, ANSWER)))[1] == ["not_read"]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (("delete", {}), "The tools are search, read"),
        (("search", "{oops"), "not valid JSON"),
        (("search", "[]"), "must be a JSON object"),
        (("search", {}), "needs the argument query"),
        (("search", {"query": 5}), "must be a string"),
        (("search", {"query": "../admin"}), "outside the FHIR server"),
        (("create", {"resource": [1]}), "must be a JSON object"),
        (("create", {"resource": {}}), "with a resourceType"),
        (("update", {"resource": {"resourceType": "Patient", "id": "new"}}), "Patient/new does not exist"),
    ],
)
async def test_a_bad_call_gets_an_error_and_the_episode_goes_on(call, told):
    episode, codes = await graded("task2_1", calling(call), calling(READ), calling(ANSWER))
    assert told in episode.messages[2]["content"]
    assert codes == []


async def test_nothing_runs_after_finish():
    write = ("create", {"resource": pressure(subject={"reference": "Patient/V7541208"})})
    assert (await graded("task3_1", calling(("finish", {"answer": []}), write)))[1] == ["missing_write"]
    assert (await graded("task3_1", calling(write, ("finish", {"answer": []}))))[1] == []


async def test_a_reply_with_no_call_is_an_invalid_action():
    assert (await graded("task2_1", "FINISH([85])"))[0].status == "invalid_action"


async def test_a_providers_signature_on_a_call_stays_in_the_history():
    reply = calling(READ)
    reply["tool_calls"][0]["extra_content"] = {"signature": "abc"}
    episode, _ = await graded("task2_1", reply, calling(ANSWER))
    assert episode.messages[1]["tool_calls"][0]["extra_content"] == {"signature": "abc"}
