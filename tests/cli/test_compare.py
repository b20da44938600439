import shutil

import pytest

from tests.support.saved_runs import json_of, output_of, refusal_of, rewrite, save_run

BEFORE = {"task1_1": "pp", "task1_2": "ff", "task2_1": "pp", "task3_1": "ff", "task3_2": "pp", "task8_1": "pp"}
AFTER = {"task1_1": "p", "task1_2": "pp", "task2_1": "pf", "task3_1": "ep", "task3_2": "ee", "task10_1": "ff"}


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return save_run(tmp_path_factory.mktemp("before"), BEFORE)


@pytest.fixture(scope="module")
def after(tmp_path_factory):
    return save_run(tmp_path_factory.mktemp("after"), AFTER, max_turns=9)


def test_the_difference_is_over_tasks_scored_in_both(before, after):
    result = json_of("compare", before, after)
    assert [result[key] for key in ("tasks", "first", "second", "difference")] == [4, 0.5, 0.875, 0.375]
    # 0, 1, -0.5 and 1, with 1 and -1 added: the mean is 0.25 and its standard error 0.3281.
    assert result["interval"] == pytest.approx([-0.393, 0.893], abs=1e-3)
    assert [run["unpaired_tasks"] for run in result["runs"]] == [2, 1]
    assert {name: row["difference"] for name, row in result["by_kind"].items()} == {"query": 0.5 / 3, "action": 1}
    assert [(flip["task_id"], flip["change"]) for flip in result["flipped"]] == [
        ("task2_1", "worse"),
        ("task1_2", "better"),
        ("task3_1", "better"),
    ]
    assert result["other_differences"] == {"max_turns": [None, 9]}


def test_swapping_the_runs_mirrors_the_result(before, after):
    forward, backward = json_of("compare", before, after), json_of("compare", after, before)
    assert backward["difference"] == -forward["difference"]
    assert backward["interval"] == pytest.approx([-bound for bound in reversed(forward["interval"])])


def test_the_text_says_what_flipped_and_whether_the_difference_is_shown(before, after, tmp_path):
    text = " ".join(output_of("compare", before, after).split())
    assert "The interval includes 0" in text
    assert "Better in the second run, 2 tasks: task1_2 (0/2 to 2/2), task3_1 (0/2 to 1/1)" in text
    assert "Worse in the second run, 1 task: task2_1 (2/2 to 1/2)" in text
    good, bad = (save_run(tmp_path / each, {f"task1_{n}": each for n in range(1, 9)}) for each in "pf")
    assert "scores 100.0 points lower" in output_of("compare", good, bad)


@pytest.mark.parametrize(
    ("part", "change", "named"),
    [
        ("setup", {"suite": "extended"}, "different suites"),
        ("setup", {"suite_version": "123456789012"}, "different versions"),
        ("setup", {"rules": "paper"}, "different rules"),
        ("options", {"reward": "partial"}, "different rewards"),
    ],
)
def test_runs_whose_scores_mean_different_things_are_refused(before, tmp_path, part, change, named):
    other = shutil.copytree(before, tmp_path / "other")
    rewrite(other / "run.json", lambda run: run[part].update(change))
    message = refusal_of("compare", before, other)
    assert named in message and f"{next(iter(change.values()))} in {other}" in message


def test_numbered_versions_of_a_suite_are_compared_with_a_warning(before, tmp_path, caplog):
    result = json_of("compare", save_run(tmp_path, {"task1_1": "f"}, suite_version=1), before)
    assert (result["difference"], result["other_differences"]) == (1, {"suite_version": ["1", "2"]})
    assert "versions 1 and 2" in caplog.text


def test_runs_under_different_rules_can_be_graded_alike(published, tmp_path):
    paper, clinical = (
        save_run(tmp_path / rules, {"task2_1": "p"}, suite="official", rules=rules) for rules in ("paper", "clinical")
    )
    assert "--rules" in refusal_of("compare", paper, clinical)
    result = json_of("compare", paper, clinical, "--rules", "clinical")
    assert (result["rules"], result["first"], result["difference"]) == ("clinical", 1, 0)
    assert result["other_differences"] == {"played_under": ["paper", "clinical"]}


def test_runs_with_no_task_in_common_are_refused(before, tmp_path):
    assert "No task was scored in both" in refusal_of("compare", before, save_run(tmp_path, {"task1_1": "e"}))
