import shutil

import pytest

from medagentbench.runs.reader import read_episodes
from tests.support.commands import invoke, lines_of
from tests.support.saved_runs import json_of, output_of, refusal_of, rewrite


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    out = tmp_path_factory.mktemp("workflows")
    output_of("run", "--suite", "workflows", "--tasks", "electrolytes", "--level", 1, "--level", 2, "--out", out)
    return out


def test_figures_are_given_by_level_and_replay_picks_by_it(saved):
    by_level = json_of("report", saved)["by_level"]
    assert {level: (row["episodes"], row["reward"]) for level, row in by_level.items()} == {"1": (3, 1), "2": (3, 1)}
    replayed = {line["task_id"] for line in lines_of(invoke("replay", saved, "--level", 2).stdout)}
    assert replayed == {each.task_id for each in read_episodes(saved) if each.level == 2}


def test_held_out_families_are_told_apart(saved, tmp_path):
    assert json_of("report", saved)["by_split"] == {}
    flags = "--suite", "workflows", "--tasks", "electrolytes", "--tasks", "refills", "--level", 1, "--out", tmp_path
    by_split = json_of("run", *flags)["by_split"]
    assert {name: row["episodes"] for name, row in by_split.items()} == {"trainable": 3, "held_out": 3}
    assert " (held out)" in output_of("report", tmp_path)


def test_a_run_whose_package_is_missing_reports_from_its_saved_verdicts(saved, tmp_path):
    out = shutil.copytree(saved, tmp_path / "run")
    rewrite(out / "episodes.jsonl", lambda line: line["evidence"].update(named_suite="gone"))
    figures = json_of("report", out, "--html", tmp_path / "page.html")
    assert (figures["episodes"], figures["reward"], figures["do_nothing_floor"]) == (6, 1, None)
    assert json_of("compare", out, saved)["difference"] == 0
    assert "not installed" in refusal_of("report", out, "--rules", "clinical")
