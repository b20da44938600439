"""Every harness, by its real command."""

import json
from itertools import cycle
from statistics import mean

import pytest

from medagentbench import Benchmark, Options
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.tasks.suites.charts import served_charts
from tests.support.fhir_server import HapiLookalike
from tests.support.harnesses import HARNESSES, KEY
from tests.support.known_subset import KnownSubset
from tests.support.model_server import ModelServer
from tests.support.played_back import played_back
from tests.support.prior_auth import EXAMPLE, prior_auth_reply
from tests.support.provider_quirks import in_text, in_tools, script_for
from tests.support.sweeps import sweep

pytestmark = pytest.mark.slow

QUERIES = {"task1", "task2", "task4", "task6", "task7"}
GIVE_UP = {"id": "call_0", "type": "function", "function": {"name": "finish", "arguments": '{"answer": []}'}}


@pytest.fixture(params=HARNESSES)
def harness(request):
    return HARNESSES[request.param]


def under(*sample):
    """A launch costs many seconds, so a test runs under a harness or two of each API, unless sweeps are whole."""
    return pytest.mark.parametrize("harness", sweep(sample=sample, whole=HARNESSES), indirect=True)


def outcomes_in(saved):
    return {
        each.record.task.id: (each.record.verdict.status, None if each.errored else each.reward)
        for each in saved.rollouts
    }


@pytest.fixture
def fhir(published):
    """Like the paper's server, it names no suite."""
    source, _ = served_charts(Options(suite="official"))
    with HapiLookalike(LocalEhr(source)) as server:
        yield server


def implied_by(script, tasks):
    groups = {
        "medagent_bench_reward": tasks,
        "query_success_rate": [task for task in tasks if task.family in QUERIES],
        "action_success_rate": [task for task in tasks if task.family not in QUERIES],
    }
    return {name: mean(map(script.solves, group)) if group else None for name, group in groups.items()}


def assert_scores(saved, expected):
    assert {name: saved.means.get(name) for name in expected} == pytest.approx(expected)


def report_of(harness, saved, model, flags=""):
    done = harness.call(f"medagentbench report {saved.folder} --json {flags}", saved.folder, model)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@under("medarc", "0.4.0")
def test_weights_choose_the_tasks_and_report_shows_where_rewards_are_mixed(harness, tmp_path):
    weights = {"heparin": 3, "level1": 3}
    options = {"suite": "workflows-train", "tasks": ["heparin", "inbox"], "level": [1, 2], "train_size": 4}
    benchmark = Benchmark(Options(**options, weights=weights))
    script, gives_up = KnownSubset(benchmark, lambda task: True), cycle([True, False])

    def fail_inbox_once(request):
        task = script.task_of(request)
        if task and task.family == "inbox" and len(request["messages"]) == 1 and next(gives_up):
            return {"tool_calls": [GIVE_UP]}
        return script(request)

    with ModelServer(fail_inbox_once) as model:
        saved = harness.run(tmp_path, model, "-n 4 -r 2", **options, weights=weights)
        figures = report_of(harness, saved, model)

    assert {each.record.task.id: each.record.branch for each in saved.rollouts} == {
        task.id: task.params["branch"] for task in benchmark.tasks
    }
    counts = {
        name: (row["groups"], row["mixed"])
        for name, row in (figures["mixed_groups"] | figures["mixed_groups_by_level"]).items()
    }
    assert counts == {"heparin": (3, 0), "inbox": (1, 1), "1": (3, 1), "2": (1, 0)}
    assert sum(row["episodes"] for rows in figures["by_branch"].values() for row in rows.values()) == 8


def test_the_documented_command_scores_what_the_model_earned(harness, fhir, tmp_path):
    count, more = (20, {"max_turns": 10}) if harness is HARNESSES["medarc"] else (5, {})
    benchmark = Benchmark(Options(fhir_api_base=fhir.base))
    script = KnownSubset(benchmark, lambda task: task.family in ("task1", "task4", "task5", "task9"))
    with ModelServer(script, key=KEY) as model:
        saved = harness.run(tmp_path, model, f"-n {count}", fhir_api_base=fhir.base, **more)

    expected = implied_by(script, benchmark.tasks[:count])
    assert len(saved.rollouts) == count * (1 if harness.is_v1 else 3)
    assert_scores(saved, expected | {"reward": expected["medagent_bench_reward"], "error": 0})
    assert saved.means["query_success"] / saved.means["is_query"] == pytest.approx(expected["query_success_rate"])
    assert saved.means["action_success"] / saved.means["is_action"] == pytest.approx(expected["action_success_rate"])
    assert saved.printed.count("Suite official") == 1
    assert all(request.startswith("GET") for request in fhir.requests)

    fhir.stop()
    report = report_of(harness, saved, model)
    assert (report["episodes"], report["rules"], report["comparable_to_paper"]) == (len(saved.rollouts), "paper", False)
    assert report["query_success_rate"] == pytest.approx(expected["query_success_rate"])
    assert report_of(harness, saved, model, "--rules clinical")["rules"] == "clinical"


@under("medarc", "0.4.0")
def test_all_300_at_temperature_0_compare_with_the_paper(harness, fhir, tmp_path):
    benchmark = Benchmark(Options(fhir_api_base=fhir.base))
    with ModelServer(script := KnownSubset(benchmark)) as model:
        saved = harness.run(tmp_path, model, f"-n 300 -r 1 {harness.temperature_0}", fhir_api_base=fhir.base)

    assert_scores(saved, implied_by(script, benchmark.tasks) | {"error": 0})
    report = report_of(harness, saved, model)
    assert (report["episodes"], report["comparable_to_paper"]) == (300, True)
    assert report["reward"] == pytest.approx(saved.means["reward"])


@under("prime", "0.4.0")
def test_a_server_that_stops_mid_run_gives_errors_and_no_zeros(harness, fhir, tmp_path):
    benchmark = Benchmark(Options(fhir_api_base=fhir.base))
    reference = KnownSubset(benchmark, lambda task: True)

    def script(request):
        if reference.task_of(request) == benchmark.tasks[3] and len(request["messages"]) == 1:
            fhir.stop()
        return reference(request)

    with ModelServer(script) as model:
        saved = harness.run(tmp_path, model, "-n 5 -r 1 -c 1", fhir_api_base=fhir.base)

    errors = [rollout for rollout in saved.rollouts if rollout.errored]
    assert {rollout.record.task.id for rollout in errors} == {task.id for task in benchmark.tasks[3:5]}
    for rollout in errors:
        assert rollout.reward == (None if harness.is_v1 else 0)
        assert rollout.metrics["is_error"] == 1
        assert not rollout.metrics.keys() & {"query_success_rate", "action_success_rate", "medagent_bench_reward"}
    rates = dict.fromkeys(["medagent_bench_reward", "query_success_rate", "action_success_rate"], 1)
    assert_scores(saved, rates | {"error": 0.4, "is_error": 0.4})
    report = report_of(harness, saved, model)
    assert (report["episodes"], report["errors"], report["reward"]) == (3, 2, 1)
    if harness is not HARNESSES["0.3.1-v1"]:  # There, only the workers run our code.
        assert "3 scored, reward 1.000" in saved.printed and "none of these: 2" in saved.printed


@under("prime", "0.3.1-v1", "0.4.0")
def test_tools_on_the_train_stream_and_what_providers_do_with_them(harness, tmp_path):
    options = {"suite": "train", "protocol": "tools", "seed": 3, "train_size": 24, "pages": "compact"}
    benchmark = Benchmark(Options(**options))
    reference, subset = KnownSubset(benchmark, lambda task: True), KnownSubset(benchmark)
    script, expected = script_for(in_tools(reference), reference, otherwise=subset)
    with ModelServer(script) as model:
        saved = harness.run(tmp_path, model, "-n 24 -r 1", **options)

    rest = {task.id: ("completed", 1) if subset.solves(task) else ("turn_limit", 0) for task in benchmark.tasks}
    assert outcomes_in(saved) == rest | expected
    offered = {tool["function"]["name"] for tool in model.requests[-1]["tools"]}
    assert offered == {"search", "read", "create", "update", "finish"}
    report = report_of(harness, saved, model)
    assert report["reward"] == pytest.approx(saved.means["reward"])
    assert report["notices"]["prompt_cut"]  # The scripted server counts the same few tokens for every prompt.


@under("medarc", "0.3.1-v1", "0.4.0")
def test_what_models_really_send_in_text_on_one_family(harness, tmp_path):
    options = {"tasks": ["task1"], "max_turns": 2, "suite_version": 1}
    reference = KnownSubset(Benchmark(Options(**options)), lambda task: True)
    in_parts = (
        lambda request: {"content": [{"type": "text", "text": reference(request)}]},
        # After 0.1.11, verifiers' own client refuses content in parts before it reaches us.
        *(("completed", 1) if harness is HARNESSES["medarc"] else ("error", None)),
    )
    script, expected = script_for([*in_text(reference), in_parts], reference)
    with ModelServer(script) as model:
        saved = harness.run(tmp_path, model, f"-n {len(expected)} -r 1 {harness.temperature_0}", **options)

    assert outcomes_in(saved) == expected
    passed = mean(reward for _, reward in expected.values() if reward is not None)
    assert_scores(saved, {"query_success_rate": passed, "action_success_rate": None})
    causes = " ".join(reason.message for each in saved.rollouts for reason in each.record.verdict.reasons)
    assert all(remedy in causes for remedy in ("longer context", "Add credit", "content filter"))
    assert {request["temperature"] for request in model.requests if reference.task_of(request)} == {0}
    assert {rollout.record.temperature for rollout in saved.rollouts} == {0}


@under("medarc", "0.4.0")
def test_workflows_from_a_few_turns_to_very_many(harness, tmp_path):
    options = {"suite": "workflows", "level": [1, 5 if harness is HARNESSES["0.4.0"] else sweep(sample=3, whole=5)]}
    benchmark = Benchmark(Options(**options))
    short, long = (next(task for task in benchmark.tasks if task.params["level"] == n) for n in options["level"])
    with ModelServer(played_back(benchmark, [short, long]), record=False) as model:
        saved = harness.run(tmp_path, model, "-n 2 -r 1", **options, tasks=[short.id, long.id])

    assert outcomes_in(saved) == {short.id: ("completed", 1), long.id: ("completed", 1)}
    assert report_of(harness, saved, model)["reward"] == 1


@under("medarc", "0.4.0")
def test_an_authored_benchmark(harness, tmp_path):
    with ModelServer(lambda request: prior_auth_reply(request["messages"])) as model:
        saved = harness.run(tmp_path, model, "-n 1 -r 2", benchmark=str(EXAMPLE))

    assert [rollout.reward for rollout in saved.rollouts] == [1, 1]
    assert report_of(harness, saved, model)["reward"] == 1


@under("prime", "0.4.0")
def test_a_server_that_is_down_stops_the_run_before_any_task(harness, fhir, tmp_path):
    fhir.stop()
    with ModelServer(lambda request: "Ready.") as model:
        done = harness.evaluate(tmp_path, model, "-n 5", fhir_api_base=fhir.base)

    assert done.returncode != 0
    assert "leave out fhir_api_base" in " ".join((done.stdout + done.stderr).split())
    assert not [request for request in model.requests if "FINISH" in str(request)]


def test_medarc_eval_has_a_flag_for_every_option(tmp_path):
    with ModelServer(lambda request: "Ready.") as model:
        done = HARNESSES["medarc"].call("medarc-eval medagentbench --help", tmp_path, model)

    assert done.returncode == 0
    assert [name for name in Options.model_fields if f"--{name.replace('_', '-')}" not in done.stdout] == []
