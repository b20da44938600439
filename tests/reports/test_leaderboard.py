import csv
import shutil

import pytest

from tests.support.saved_runs import json_of, output_of, refusal_of, rewrite, save_run

TASKS = [f"task{family}_{number}" for family in (1, 2) for number in range(1, 7)]
TOKENS = {"input": 1000, "output": 100, "cached": 400, "reasoning": 50}
FORMULA = '=HYPERLINK("x")|[a](b) <i>\n;@c'


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Only the provider of `good` reports a cost."""
    outcomes = {"poor": ["ff"] * 12, "best": ["pp"] * 12, "good": ["pf"] + ["ppp"] * 11}
    folders = []
    for model, each in outcomes.items():
        folders.append(save_run(tmp_path_factory.mktemp(model), dict(zip(TASKS, each, strict=True)), model=model))
        measures = {"tokens": TOKENS, "cost": 0.5 if model == "good" else None}
        rewrite(folders[-1] / "episodes.jsonl", lambda line, measures=measures: line.update(measures))
    return folders


def renamed(run, folder, model):
    rewrite(shutil.copytree(run, folder) / "run.json", lambda info: info["player"].update(model=model))
    return folder


def test_runs_are_ranked_with_their_own_figures_and_paired_with_the_next(runs):
    board = json_of("compare", *runs)
    best, good, poor = board["runs"]
    assert [(row["rank"], row["name"]) for row in board["runs"]] == [(1, "best"), (2, "good"), (3, "poor")]
    reported = json_of("report", runs[2])
    assert (good["reward"], good["interval"]) == (reported["reward"], reported["intervals"]["reward"])
    assert (board["k"], good["pass_hat_k"], good["scores"]) == (2, 11 / 12, {"task1": 16 / 17, "task2": 1})
    assert (best["lead"]["differs"], good["lead"]["differs"], poor["lead"]) == (False, True, None)
    assert good["lead"]["difference"] == json_of("compare", runs[0], runs[2])["difference"]
    text = " ".join(output_of("compare", *runs).split())
    assert "Find a patient 100.0% 94.1% 0.0%" in text and "poor: no cost without --price" in text


def test_one_run_is_a_leaderboard_and_so_are_two_with_one_of_its_flags(runs):
    assert [row["name"] for row in json_of("compare", runs[0])["runs"]] == ["poor"]
    assert output_of("compare", *runs[:2]).startswith("Two runs on")
    assert output_of("compare", *runs[:2], "--by", "family").startswith("2 runs on")


def test_prices_apply_where_the_provider_gave_no_cost(runs, tmp_path):
    def costs(*arguments):
        return {row["name"]: row["cost_per_episode"] for row in json_of("compare", *arguments)["runs"]}

    assert costs(*runs) == {"best": None, "good": 0.5, "poor": None}
    expected = {"best": (600 * 2 + 400 * 0.5 + 100 * 10) / 1e6, "good": 0.5, "poor": 1200 / 1e6}
    assert costs(*runs, "--price", "best=2, $10, .5", "--price", "1,2") == pytest.approx(expected)
    assert costs(*runs, "--price", f"{runs[0]}/=0,0", "--price", "poor=1,2")["poor"] == 0

    partly = renamed(runs[2], tmp_path / "run", "partly")
    rewrite(partly / "episodes.jsonl", lambda line: line["rollout"] == 0 and line.update(cost=None))
    assert costs(partly) == {"partly": None}
    assert costs(partly, "--price", "1,2")["partly"] == pytest.approx((23 * 0.5 + 12 * 0.0012) / 35)


def test_names_stay_text_in_csv_and_markdown(runs, tmp_path):
    odd, path = renamed(runs[0], tmp_path / "run", FORMULA), tmp_path / "board.csv"
    lines = output_of("compare", runs[2], odd, "--csv", path, "--markdown").splitlines()
    good, formula = csv.DictReader(path.read_text().splitlines())
    assert formula["run"] == """'=HYPERLINK("x")|[a](b) <i>\\n;'@c"""
    assert (float(good["score"]), good["reasoning_tokens"], good["cost"]) == (34 / 35, "1750", "17.5")
    table = [line for line in lines if line.startswith("|")]
    assert len(table) == 4 and len({line.count(" | ") for line in table}) == 1
    assert r'| =HYPERLINK("x")\|\[a\](b) \<i\>\\n;\@c |' in table[-1]


def test_ties_namesakes_other_tasks_and_no_score(runs, tmp_path):
    others = renamed(runs[1], tmp_path / "again", "best"), save_run(tmp_path / "lost", {"task3_1": "e"})
    board = json_of("compare", others[1], runs[1], others[0], "--html", tmp_path / "board.html")
    names = [(1, f"best ({runs[1].name})"), (1, "best (again)"), (3, "scripted")]
    assert [(row["rank"], row["name"]) for row in board["runs"]] == names
    assert (board["same_tasks"], board["runs"][1]["lead"]) == (False, None)
    assert "not all scored on the same tasks" in (tmp_path / "board.html").read_text()


def test_tasks_with_levels_are_scored_by_them(tmp_path):
    output_of("run", "--suite", "workflows", "--tasks", "electrolytes", "--level", 1, "-n", 1, "--out", tmp_path)
    assert json_of("compare", tmp_path)["groups"] == {"1": "Level 1"}
    assert list(json_of("compare", tmp_path, "--by", "family")["groups"]) == ["electrolytes"]


def test_mistakes_are_named(runs, tmp_path):
    other = shutil.copytree(runs[0], tmp_path / "other")
    rewrite(other / "run.json", lambda run: run["setup"].update(suite="extended"))
    for flags, named in {
        (other,): "different suites",
        ("--price", "bets=1,2"): "no run's model or folder",
        ("--price", "best=1"): "Bad value for --price",
        ("--price", "nan,-1"): "Bad value for --price",
        ("--price", "1,2", "--price", "3,4"): "twice",
        ("--by", "level"): "no levels",
        ("--json", "--markdown"): "Give one",
        ("--csv", runs[0] / "run.json"): "write a table over",
        ("--csv", tmp_path): "Cannot write",
    }.items():
        assert named in refusal_of("compare", *runs, *flags)
