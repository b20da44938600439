import pytest

from medagentbench import Benchmark, Options, read_episodes
from tests.support.saved_runs import json_of, output_of, save_run


def test_a_score_by_branch_shows_which_cases_an_agent_fails(tmp_path):
    benchmark = Benchmark(Options(tasks=["task1"]))
    found, missing = ([task.id for task in benchmark.tasks if bool(task.patient) == exists] for exists in (True, False))
    save_run(tmp_path, {found[0]: "p", found[1]: "pe", missing[0]: "f"})

    rows = json_of("report", tmp_path)["by_branch"]["task1"]
    assert {name: (row["episodes"], row["errors"], row["reward"]) for name, row in rows.items()} == {
        "found": (2, 1, 1),
        "not_found": (1, 0, 0),
    }
    assert "task1, not_found" in output_of("report", tmp_path, "--branches")


@pytest.mark.slow
def test_workflows_have_mixed_groups_and_branches_by_level(tmp_path):
    outcomes = {"heparin_train0_1": "pf", "heparin_train0_6": "pp", "inbox_train0_2": "pp"}
    save_run(tmp_path, outcomes, suite="workflows-train")

    figures = json_of("report", tmp_path, "--html", tmp_path / "page.html")
    assert {name: row["share"] for name, row in figures["mixed_groups"].items()} == {"heparin": 0.5, "inbox": 0}
    assert {name: row["share"] for name, row in figures["mixed_groups_by_level"].items()} == {"1": 0.5, "2": 0}
    printed = [line.split() for line in output_of("report", tmp_path).splitlines()]
    assert ["Level", "1", "2", "50.0%"] in printed and ["Overall", "3", "33.3%"] in printed
    (branch,) = {each.branch for each in read_episodes(tmp_path) if each.family == "inbox"}
    assert list(figures["by_branch"]["inbox"]) == [f"level 2: {branch}"]
