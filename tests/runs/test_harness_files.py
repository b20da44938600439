"""Odd and damaged harness output. tests/harness reports on what the real commands save."""

import json
from dataclasses import replace

import pytest

from medagentbench.core.task import Task
from medagentbench.runs.harness_record import HarnessRecord
from medagentbench.runs.reader import read_episodes, read_run
from medagentbench.runs.saved_run import open_run
from tests.support.saved_runs import json_of, refusal_of, save_run

CALL = {"id": "call_0", "name": "finish", "arguments": '{"answer": []}'}
PROMPT, REPLY = {"role": "user", "content": "Hello"}, {"role": "assistant", "content": None}


def v0_line(task_id, record, failed=False):
    return {
        "example_id": 0,
        "info": record.to_info() if record else {"task_id": task_id},
        "reward": 0.0,
        "error": {"error": "InfraError"} if failed else None,
        "prompt": [PROMPT],
        "completion": record and [REPLY | {"tool_calls": [json.dumps(CALL)]}],
        "token_usage": record and {"input_tokens": 100.0, "output_tokens": 10.0},
    }


def v1_line(task_id, record, failed=False):
    task = {"data": {"name": task_id, "options": {}}}
    trace = record and {
        "task": task,
        "info": record.to_info(),
        "nodes": [{"message": PROMPT}, {"message": REPLY | {"tool_calls": [CALL]}}],
        "calls": [{"usage": {"prompt_tokens": 60, "cached_input_tokens": 40, "completion_tokens": 10}}, {}],
    }
    return {"task": task, "ok": not failed, "traces": [trace] if trace else []}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    return save_run(tmp_path_factory.mktemp("own"), {"task1_1": "pf", "task3_1": "ep"})


@pytest.fixture(scope="module")
def records(own):
    setup = read_run(own).setup
    return [
        HarnessRecord(task, saved.verdict, setup, evidence, refused=saved.refused, branch=saved.branch)
        for saved in read_episodes(own)
        for task in [Task.from_json(saved.evidence["task"])]
        for evidence in [None if saved.status == "error" else saved.evidence]
    ]


@pytest.fixture(params=[("results.jsonl", v0_line), ("traces.jsonl", v1_line)], ids=["v0", "v1"])
def write(request, tmp_path):
    """Saves rollouts, each a record or the arguments of a line, and returns the file."""
    name, line = request.param

    def write(*rollouts):
        lines = [line(*each) if isinstance(each, tuple) else line(each.task.id, each) for each in rollouts]
        (tmp_path / name).write_text("".join(f"{json.dumps(each)}\n" for each in lines))
        return tmp_path / name

    return write


@pytest.mark.parametrize("flags", [(), ("--rules", "clinical")])
def test_the_figures_are_those_of_the_same_episodes_under_run(own, records, write, flags):
    theirs, ours = json_of("report", write(*records), *flags), json_of("report", own, *flags)
    assert theirs["tokens"] == {"input": 400, "output": 40}
    assert {key for key in ours if ours[key] != theirs[key] and "tokens" not in key} == {"agent", "episode_seconds"}


def test_a_rollout_that_the_harness_lost_or_failed_is_an_error(records, write, tmp_path):
    passed = records[0]
    path = write(("task1_1", None, True), ("task1_1", passed, True), passed)
    figures = json_of("report", path, "--html", tmp_path / "page.html")
    assert (figures["episodes"], figures["errors"], figures["query_success_rate"]) == (1, 2, 1)
    assert list(figures["by_family"]) == ["task1"]


def test_any_rollout_can_make_the_run_not_comparable(records, write):
    plain = replace(records[0], setup=replace(records[0].setup, not_comparable_because=()))
    limited = replace(plain, setup=replace(plain.setup, not_comparable_because=("a limit",)))
    figures = json_of("report", write(plain, limited, replace(plain, temperature=0.7)))
    assert figures["not_comparable_because"] == ["a limit", "the temperature is 0.7, not 0"]


def test_tool_calls_are_read_as_calls(records, write):
    (saved,) = open_run(write(records[0])).episodes()
    assert saved.transcript == [PROMPT, REPLY | {"tool_calls": [CALL]}]


def test_it_compares_with_a_run_of_our_own(own, records, write):
    result = json_of("compare", own, write(*records))
    assert (result["tasks"], result["difference"], result["flipped"]) == (2, 0, [])


def test_v0_metadata_names_the_model_and_the_plan(records, tmp_path):
    (tmp_path / "results.jsonl").write_text(json.dumps(v0_line("task1_1", records[0])))
    metadata = {"model": "m", "num_examples": 5, "rollouts_per_example": 3, "env_args": {"max_turns": 9, "other": 1}}
    (tmp_path / "metadata.json").write_text(json.dumps(metadata))
    assert [json_of("report", tmp_path)[key] for key in ("agent", "missing")] == ["m", 14]
    (tmp_path / "metadata.json").write_text("{")
    assert "metadata.json" in refusal_of("report", tmp_path)


def test_a_torn_last_line_is_left_out_and_other_damage_is_named(records, write, caplog):
    path = write(*records)
    whole = path.read_text()
    path.write_text(whole[:-30])
    assert json_of("report", path)["episodes"] == 2
    assert caplog.text.count("cut short") == 1
    for damage in ("{", "[]", '{"info": 3}'):
        path.write_text(f"{whole}{damage}\n{whole}")
        assert "line 5" in refusal_of("report", path)
    path.write_text(whole.replace(r"{\"format\": 1", r"{\"format\": 99", 1))
    assert "line 1: This rollout was saved in format 99" in refusal_of("report", path)


def test_two_runs_in_a_file_and_a_file_with_no_record_are_refused(records, write):
    other = replace(records[0], setup=replace(records[0].setup, suite="train"))
    assert "line 2 is of train" in refusal_of("report", write(records[0], other))
    assert "No rollout" in refusal_of("report", write(("task1_1", None, True)))
