import json

import pytest

from medagentbench.runs.reader import read_episodes
from tests.support.commands import invoke, lines_of
from tests.support.saved_runs import json_of, save_run


def replay_of(tmp_path, text, *flags):
    path = tmp_path / "replies.jsonl"
    path.write_text(text, encoding="utf-8")
    return invoke("replay", path, *flags)


def line(task_id="task1_1", replies=("FINISH([])",)):
    return json.dumps({"task_id": task_id, "replies": replies}) + "\n"


def test_the_conformance_episodes_get_their_verdicts(conformance):
    episodes = conformance / "episodes.jsonl"
    result = invoke(
        "replay", episodes, "--test-data-path", conformance / "tasks.json", "--ehr", conformance / "charts.ndjson"
    )
    assert result.exit_code == 0
    for got, recorded in zip(lines_of(result.stdout), lines_of(episodes.read_text()), strict=True):
        expected = {name: value for name, value in recorded["expect"].items() if value is not None}
        assert {name: got[name] for name in expected} == expected, recorded["why"]
        assert {reason["rules"] for reason in got["reasons"]} == {
            rules for rules in ("paper", "clinical") if not got[rules]
        }


@pytest.mark.parametrize("protocol", ["text", "tools"])
def test_a_runs_lines_replay_as_they_are_with_the_options_beside_them(tmp_path, protocol):
    invoke("run", "--suite", "train", "--seed", 3, "-n", 4, "--protocol", protocol, "--out", tmp_path)
    replayed = lines_of(invoke("replay", tmp_path / "episodes.jsonl").stdout)
    assert len(replayed) == 4
    assert '"resourceType": "Patient"' in replayed[0]["observations"][0]
    for got, saved in zip(replayed, read_episodes(tmp_path), strict=True):
        assert (got["task_id"], got["paper"], got["clinical"], got["reasons"]) == (saved.task_id, None, True, [])
        assert len(got["observations"]) == len(saved.replies) - (protocol == "text")


def test_a_flag_overrides_the_runs_option(tmp_path):
    invoke("run", "-n", 2, "--out", tmp_path)
    [got] = lines_of(invoke("replay", tmp_path, "--max-turns", 1, "--tasks", "task2").stdout)
    assert (got["task_id"], got["status"]) == ("task2_1", "turn_limit")


@pytest.mark.parametrize("replies", [[], ["GET http://localhost:8080/fhir/Patient?_count=1"]])
def test_replies_that_run_out_fail(tmp_path, replies):
    got = json.loads(replay_of(tmp_path, line(replies=replies)).stdout)
    assert (got["status"], got["clinical"], len(got["observations"])) == ("turn_limit", False, len(replies))
    assert "ran out" in got["reasons"][0]["message"]


def test_a_file_from_another_editor_reads_the_same(tmp_path):
    clean = replay_of(tmp_path, line() * 2).stdout
    assert len(lines_of(clean)) == 2
    assert replay_of(tmp_path, f"\ufeff{line().strip()}\r\n\r\n{line().strip()}").stdout == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no episodes"),
        (line() + "{oops", "line 2: not JSON"),
        (line() + '{"task_id": "task1_1"}', "line 2: field replies"),
        (line() + line(replies="FINISH([])"), "line 2: field replies"),
        (line() + line(replies=[{"tool_calls": 3}]), "line 2: field replies"),
        (line(replies=[3]), "line 1: field replies: a reply must be text"),
        (line(replies=[{"Content": "FINISH([])"}]), "line 1: field replies: a reply must be text"),
        (line(replies=[{"role": "user", "content": "How old?"}]), "a user message is not a reply"),
        ('{"task_id": "task\n', "(Invalid control character at column 18)"),
        (line() + line("task99_1"), "Line 2"),
    ],
)
def test_a_bad_file_is_refused_before_any_verdict(tmp_path, text, cause):
    result = replay_of(tmp_path, text)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


@pytest.mark.parametrize(("typed", "status"), [("ERROR", "error"), ("Context limit ", "context_limit")])
def test_a_status_is_read_in_any_case(tmp_path, typed, status):
    result = replay_of(tmp_path, json.dumps({"task_id": "task1_1", "replies": [], "status": typed}))
    assert json.loads(result.stdout)["status"] == status


def test_a_selection_that_picks_no_line_is_refused(tmp_path):
    result = replay_of(tmp_path, line(), "--tasks", "task2")
    assert result.exit_code == 2
    assert "is for task2" in result.stderr


def test_refusals_are_counted_in_a_replay_a_saved_line_and_the_summary(tmp_path):
    unknown = {"resourceType": "Observation", "status": "final", "code": {}, "subject": {"reference": "Patient/nobody"}}
    write = f"POST http://localhost:8080/fhir/Observation\n{json.dumps(unknown)}"
    out = save_run(tmp_path, {"task3_1": "pf"}, failing_reply=write, max_turns=3)
    assert [saved.refused for saved in read_episodes(out)] == [0, 3]
    assert [got["refused"] for got in lines_of(invoke("replay", out).stdout)] == [0, 3]
    assert json_of("report", out)["refused"] == 1.5


@pytest.mark.slow
def test_a_line_past_the_limit_is_refused_without_being_read_whole(tmp_path):
    with (path := tmp_path / "replies.jsonl").open("wb") as file:
        file.truncate(2**32)
    assert "line 1: over the limit of 256 MB" in invoke("replay", path).stderr


def test_a_missing_file_is_named(tmp_path):
    result = invoke("replay", tmp_path / "absent.jsonl")
    assert result.exit_code == 2
    assert "absent.jsonl" in result.stderr
