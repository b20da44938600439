import shutil
from collections import Counter

import pytest

from medagentbench.runs.reader import read_episodes
from tests.support.model_server import INPUT_TOKENS, OUTPUT_TOKENS, ModelServer
from tests.support.prior_auth import EXAMPLE, prior_auth_reply
from tests.support.saved_runs import json_of, output_of, refusal_of, rewrite, save_run

UNEVEN = {"task1_1": "eppp", "task2_1": "ppff", "task3_1": "pfee", "task10_1": "ffff", "task8_1": "eeee"}


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    return save_run(tmp_path_factory.mktemp("uneven"), UNEVEN)


@pytest.fixture
def copy(uneven, tmp_path):
    return shutil.copytree(uneven, tmp_path / "run")


@pytest.fixture(scope="module")
def idle_on_official(published, tmp_path_factory):
    folder = tmp_path_factory.mktemp("idle")
    output_of("run", "--suite", "official", "--agent", "do-nothing", "--out", folder)
    return folder


def test_rates_are_proportions_of_the_scored_episodes(uneven):
    figures = json_of("report", uneven)
    assert (figures["episodes"], figures["errors"], figures["tasks"]) == (13, 7, 4)
    assert figures["reward"] == 6 / 13
    assert (figures["query_success_rate"], figures["action_success_rate"]) == (5 / 7, 1 / 6)
    assert [(name, row["episodes"], row["reward"]) for name, row in figures["by_family"].items()] == [
        ("task1", 3, 1),
        ("task2", 4, 0.5),
        ("task3", 2, 0.5),
        ("task8", 0, None),
        ("task10", 4, 0),
    ]
    assert figures["failures_by_reason"]["turn_limit"] == 7
    assert "error" not in figures["failures_by_reason"]


def test_pass_rates_use_the_tasks_with_enough_scored_repeats(uneven):
    figures = json_of("report", uneven)
    assert figures["tasks_at_k"] == {"1": 4, "2": 4, "3": 3, "4": 2}
    assert figures["pass_at_k"] == pytest.approx({"1": 1 / 2, "2": (1 + 5 / 6 + 1) / 4, "3": 2 / 3, "4": 1 / 2})
    assert figures["pass_hat_k"] == pytest.approx({"1": 1 / 2, "2": (1 + 1 / 6) / 4, "3": 1 / 3, "4": 0})


def test_groups_with_mixed_rewards_are_counted_by_family(uneven, tmp_path):
    shares = {name: (row["groups"], row["share"]) for name, row in json_of("report", uneven)["mixed_groups"].items()}
    assert shares == {"task1": (1, 0), "task2": (1, 1), "task3": (1, 1), "task10": (1, 0)}
    assert ["Overall", "4", "50.0%"] in [line.split() for line in output_of("report", uneven).splitlines()]

    folder = save_run(tmp_path, {"task1_1": "ff", "task1_2": "ff", "task1_3": "pe"})

    def earn_part(line):
        if (line["task_id"], line["rollout"]) == ("task1_1", 1):
            line["verdict"]["reward"] = 0.2

    rewrite(folder / "episodes.jsonl", earn_part)
    assert json_of("report", folder)["mixed_groups"] == {"task1": {"groups": 2, "mixed": 1, "share": 0.5}}


def test_an_overflow_counts_under_that_alone(tmp_path):
    folder = save_run(tmp_path, {"task10_1": "o", "task3_1": "o"})
    saved = {reason.code for each in read_episodes(folder) for reason in each.verdict.reasons}
    assert saved == {"context_limit", "not_read", "missing_write"}
    assert json_of("report", folder)["failures_by_reason"] == {"context_limit": 2}


@pytest.mark.slow
def test_repeats_that_agree_do_not_narrow_the_interval(tmp_path):
    outcomes = {"task1_1": "p", "task1_2": "p", "task2_1": "f"}
    once = json_of("report", save_run(tmp_path / "once", outcomes))
    often = json_of("report", save_run(tmp_path / "often", {name: each * 5 for name, each in outcomes.items()}))
    from scipy import stats

    expected = pytest.approx(list(stats.binomtest(2, 3).proportion_ci(method="exact")))
    assert once["intervals"]["reward"] == expected
    assert often["intervals"]["reward"] == expected
    assert once["pass_hat_k"] == {}
    assert (once["action_success_rate"], once["intervals"]["action_success_rate"]) == (None, None)


def test_a_run_with_nothing_scored_has_no_rates(tmp_path):
    folder = save_run(tmp_path / "run", {"task1_1": "ee"})
    figures = json_of("report", folder)
    assert [figures[key] for key in ("reward", "query_success_rate", "do_nothing_floor")] == [None] * 3
    assert "%" not in output_of("report", folder, "--html", tmp_path / "page.html").replace("95% interval", "")


def test_the_text_has_every_table(uneven):
    rows = [line.split() for line in output_of("report", uneven).splitlines()]
    assert ["Overall", "13", "46.2%"] in [row[:3] for row in rows]
    assert ["Referral", "0", "n/a", "n/a"] in rows
    assert ["3", "3", "66.7%", "33.3%"] in rows
    assert ["turn_limit", "7"] in rows


def test_report_prints_the_object_that_run_printed(tmp_path):
    with ModelServer(lambda request: "FINISH([])") as server:
        printed = json_of("run", "-m", "idle", "-b", server.url, "-n", 4, "-r", 2, "--out", tmp_path)
    assert json_of("report", tmp_path) == printed
    assert printed["tokens"] == {"input": 8 * INPUT_TOKENS, "output": 8 * OUTPUT_TOKENS}


def test_failures_and_unsafe_writes_are_those_of_the_saved_verdicts(tmp_path):
    figures = json_of("run", "--agent", "blind", "--tasks", "task5", "--tasks", "task10", "-n", 20, "--out", tmp_path)
    verdicts = [saved.verdict for saved in read_episodes(tmp_path)]
    codes = Counter(code for verdict in verdicts for code in {reason.code for reason in verdict.reasons})
    assert figures["failures_by_reason"] == codes
    assert figures["unsafe_writes"] == sum(verdict.unsafe_writes for verdict in verdicts) > 0


def test_the_floor_is_what_the_do_nothing_agent_scores(idle_on_official):
    idle = json_of("report", idle_on_official)
    reference = json_of("run", "--suite", "official", "--tasks", "task9")
    assert idle["do_nothing_floor"] == idle["reward"] > 0
    assert 0 < reference["do_nothing_floor"] == idle["by_family"]["task9"]["reward"] < reference["reward"]


def test_other_rules_grade_again_and_leave_the_folder_alone(idle_on_official):
    before = (idle_on_official / "episodes.jsonl").read_bytes()
    figures = json_of("report", idle_on_official, "--rules", "clinical")
    assert (figures["rules"], figures["regraded"], figures["episodes"]) == ("clinical", True, 300)
    assert (figures["reward"], figures["do_nothing_floor"]) == (0, 0)
    assert (idle_on_official / "episodes.jsonl").read_bytes() == before


def test_grading_again_keeps_errors_and_ignores_the_saved_verdict(uneven, copy):
    def pass_all(line):
        if line["status"] != "error":
            line["verdict"] |= {"passed": True, "reward": 1.0}

    rewrite(copy / "episodes.jsonl", pass_all)
    assert json_of("report", copy)["reward"] == 1
    assert json_of("report", copy, "--rules", "clinical")["by_family"] == json_of("report", uneven)["by_family"]


def test_the_papers_table_stands_only_beside_a_whole_comparable_run(idle_on_official, tmp_path):
    folder = shutil.copytree(idle_on_official, tmp_path / "run")
    assert "GPT-4o" not in output_of("report", folder)
    rewrite(folder / "run.json", lambda run: run["setup"].update(not_comparable_because=[]))
    text = output_of("report", folder, "--html", tmp_path / "page.html")
    assert ["GPT-4o", "64.0%", "72.0%", "56.0%"] in [line.split() for line in text.splitlines()]
    assert "GPT-4o" in (tmp_path / "page.html").read_text()

    regraded = json_of("report", folder, "--rules", "paper")
    assert (regraded["comparable_to_paper"], regraded["paper"]) == (False, None)

    episodes = folder / "episodes.jsonl"
    episodes.write_bytes(episodes.read_bytes()[:-40])
    torn = json_of("report", folder)
    assert (torn["missing"], torn["not_comparable_because"]) == (1, ["299 of the 300 tasks were scored"])


def test_an_authored_benchmark_has_fractional_rewards_and_no_kinds(tmp_path):
    for cpt in ("72148", "70551"):
        with ModelServer(lambda request, cpt=cpt: prior_auth_reply(request["messages"], cpt)) as server:
            output_of("run", "--benchmark", EXAMPLE, "-m", cpt, "-b", server.url, "-r", 2, "--out", tmp_path / cpt)
    right, wrong = tmp_path / "72148", tmp_path / "70551"
    figures = json_of("report", wrong, "--html", tmp_path / "page.html")
    assert 0 == figures["pass_rate"] < figures["reward"] < 1
    assert [figures[key] for key in ("query_success_rate", "action_success_rate", "do_nothing_floor")] == [None] * 3
    text = output_of("report", wrong)
    assert "Query" not in text and "Unsafe writes: not measured" in text
    assert "authored task" in refusal_of("report", wrong, "--rules", "clinical")
    assert json_of("compare", right, wrong)["difference"] == pytest.approx(figures["reward"] - 1)


def test_names_stay_text_in_the_terminal(tmp_path):
    text = output_of("report", save_run(tmp_path, {"task1_1": "f"}, model="[/b][red]m\x1b[2J\u202e :smile:"))
    assert r"[/b][red]m\x1b[2J\u202e :smile:" in text


def test_a_run_is_found_from_its_file_or_from_above_it(copy):
    assert {json_of("report", path)["episodes"] for path in (copy / "episodes.jsonl", copy.parent)} == {13}
    second = shutil.copytree(copy, copy.with_name("second"))
    message = refusal_of("report", copy.parent)
    assert "holds 2 runs" in message and str(second) in message


def test_mistakes_are_named(copy, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "does not exist" in refusal_of("report", tmp_path / "nowhere")
    assert "holds no saved run" in refusal_of("report", tmp_path / "empty")
    assert "'paper' or 'clinical'" in refusal_of("report", copy, "--rules", "strict")
    assert "paper" in refusal_of("report", copy, "--rules", "paper")
    assert "Cannot write" in refusal_of("report", copy, "--html", tmp_path / "empty")
    assert "write a page over" in refusal_of("report", copy, "--html", copy / "episodes.jsonl")
    assert json_of("report", copy)["episodes"] == 13


def test_a_floor_that_the_evidence_cannot_give_is_null_with_a_warning(copy, caplog):
    rewrite(copy / "episodes.jsonl", lambda line: line["task_id"] == "task2_1" and line["evidence"].update(facts=None))
    figures = json_of("report", copy)
    assert (figures["do_nothing_floor"], figures["by_family"]["task1"]["do_nothing_floor"]) == (None, 0)
    assert "no do-nothing floor for 'task2_1'" in caplog.text


def test_damage_is_named_and_costs_no_earlier_page(copy):
    page = copy / "page.html"
    page.write_text("earlier")
    rewrite(copy / "episodes.jsonl", lambda line: line["evidence"].pop("task", None))
    assert "evidence of task1_1" in refusal_of("report", copy, "--html", page)
    assert page.read_text() == "earlier"
