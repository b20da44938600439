"""In version 2, an action is found among prose and fences, and a reply with no one action is told the format."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medagentbench import Benchmark, Options
from medagentbench.chat.finding import actions_in
from tests.support.episodes import BASE, played

URL = f"{BASE}Patient?given=Mary Ann&family=de la Cruz&_count=5"
BODY = json.dumps({"resourceType": "Basic", "code": {"text": f"GET {BASE}x and FINISH([1]) {{"}}, indent=1)


@pytest.fixture(scope="module")
def benchmark():
    return Benchmark(Options(tasks=["task2"]))


@pytest.mark.parametrize(
    ("action", "found"),
    [
        (f"GET {URL}", ("GET", URL, "")),
        (f"GET {BASE}Patient?name=Mary Ann", ("GET", f"{BASE}Patient?name=Mary Ann", "")),
        (f"GET {BASE}Patient/S1", ("GET", f"{BASE}Patient/S1", "")),
        (f"POST {BASE}Basic\n{BODY}", ("POST", f"{BASE}Basic", BODY)),
        (f"POST {BASE}Basic {BODY}", ("POST", f"{BASE}Basic", BODY)),
        (f"PUT {BASE}Basic/1\nContent-Type: application/json\n\n```json\n{BODY}\n```", ("PUT", f"{BASE}Basic/1", BODY)),
        ('FINISH(["a) b", 2])', ("FINISH", "", '["a) b", 2]')),
        ("FINISH()", ("FINISH", "", "")),
    ],
)
def test_one_action_is_found_whatever_is_around_it(action, found):
    for around in (
        "{}",
        "```http\n{}\n```",
        "~~~\n{}\n~~~",
        "I will GET the chart first, and POST later.\n\n{}\n\nThen we shall see (I hope).",
        "Next: `{}` to find out.",
        "**{}**",
        "Action: {}.",
        "<action>{}</action>",
        "{}\r\n",
    ):
        assert list(actions_in(around.format(action))) == [found], around


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ("The patient is 63.", "it has no action"),
        (None, "it has no action"),
        ("<think>It may be FINISH([63])", "it has no action"),
        (f"GET {BASE}Patient/S1\nFINISH([63])", "it has more than one action"),
        (f"GET {BASE}Patient?name=A GET {BASE}Patient?name=B&x=1", "it has more than one action"),
        (f"POST {BASE}Basic\n{{}}\nPOST {BASE}Basic\n{{}}", "it has more than one action"),
        (f"DELETE {BASE}Patient/S1", "DELETE is not on offer"),
        (f"POST {BASE}Basic\n{{}}\n{{}}", "the body is not one JSON object"),
        (f'POST {BASE}Basic\n{{"code": {{}}}}, "id": "1"}}', "the body is not one JSON object"),
    ],
)
async def test_a_reply_with_no_one_action_costs_a_turn_and_does_nothing(benchmark, reply, problem):
    episode = await played(benchmark, "task2_1", reply)
    assert problem in episode.messages[-1]["content"]
    assert (episode.done, episode.turns, episode.session.refused) == (False, 1, 1)
    assert [type(event).__name__ for event in episode.log] == ["Said", "Refused"]


PIECES = ("GET ", "POST ", "PUT ", BASE, "Patient", "?name=", "&", "FINISH(", *'()[]{}`\n "', BODY, "63", "\ud83d")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
async def test_no_reply_is_an_error(benchmark, reply):
    episode = await played(benchmark, "task2_1", reply, "FINISH([])")
    assert (await benchmark.grade(episode)).status == "completed"


@pytest.mark.parametrize("protocol", ["text", "tools"])
async def test_prose_without_end_runs_out_of_turns_but_ends_version_1_at_once(protocol):
    endings = []
    for version in (1, 2):
        benchmark = Benchmark(Options(tasks=["task2"], protocol=protocol, suite_version=version, max_turns=3))
        episode = await played(benchmark, "task2_1", *["Hello."] * 5)
        endings.append((episode.status, episode.session.refused, (await benchmark.grade(episode)).reward))
    assert endings == [("invalid_action", 0, 0), ("turn_limit", 3, 0)]
    assert episode.messages[-1]["role"] == "user" and "finish" in episode.messages[-1]["content"].lower()
