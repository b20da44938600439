"""Every harness, by its real command."""

import json
from statistics import mean

import pytest

from medagentbench import Benchmark, Options
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.tasks.suites.charts import served_charts
from tests.support.fhir_server import HapiLookalike
from tests.support.harnesses import HARNESSES, KEY
from tests.support.known_subset import KnownSubset
from tests.support.model_server import ModelServer, refusal
from tests.support.prior_auth import EXAMPLE, prior_auth_reply

pytestmark = pytest.mark.slow

QUERIES = {"task1", "task2", "task4", "task6", "task7"}


@pytest.fixture(params=HARNESSES)
def harness(request):
    return HARNESSES[request.param]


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


@pytest.mark.parametrize("name", ["prime", "medarc", "0.4.0"])
def test_all_300_at_temperature_0_compare_with_the_paper(name, fhir, tmp_path):
    harness, benchmark = HARNESSES[name], Benchmark(Options(fhir_api_base=fhir.base))
    with ModelServer(script := KnownSubset(benchmark)) as model:
        saved = harness.run(tmp_path, model, f"-n 300 -r 1 {harness.temperature_0}", fhir_api_base=fhir.base)

    assert_scores(saved, implied_by(script, benchmark.tasks) | {"error": 0})
    report = report_of(harness, saved, model)
    assert (report["episodes"], report["comparable_to_paper"]) == (300, True)
    assert report["reward"] == pytest.approx(saved.means["reward"])


def test_one_family_has_only_its_own_rate(harness, fhir, tmp_path):
    benchmark = Benchmark(Options(fhir_api_base=fhir.base, tasks=["task10"]))
    with ModelServer(script := KnownSubset(benchmark)) as model:
        flags = f"-n 10 -r 1 {harness.temperature_0}"
        saved = harness.run(tmp_path, model, flags, fhir_api_base=fhir.base, tasks=["task10"])

    expected = implied_by(script, benchmark.tasks[:10])
    assert 0 < expected["action_success_rate"] < 1 and expected["query_success_rate"] is None
    assert_scores(saved, expected)
    assert {request["temperature"] for request in model.requests if script.task_of(request)} == {0}
    assert {rollout.record.temperature for rollout in saved.rollouts} == {0}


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


def test_tools_on_the_train_stream(harness, tmp_path):
    options = {"suite": "train", "protocol": "tools", "seed": 3, "train_size": 24}
    benchmark = Benchmark(Options(**options))
    with ModelServer(script := KnownSubset(benchmark)) as model:
        saved = harness.run(tmp_path, model, "-n 24 -r 1", **options)

    earned = {task.id: float(script.solves(task)) for task in benchmark.tasks}
    assert {rollout.record.task.id: rollout.reward for rollout in saved.rollouts} == earned
    assert set(earned.values()) == {0, 1}
    offered = {tool["function"]["name"] for tool in model.requests[-1]["tools"]}
    assert offered == {"search", "read", "create", "update", "finish"}
    assert report_of(harness, saved, model)["reward"] == pytest.approx(mean(earned.values()))


def test_what_models_really_send(harness, tmp_path):
    benchmark = Benchmark(Options(tasks="task1", max_turns=2))
    reference = KnownSubset(benchmark, lambda task: True)
    # After 0.1.11, verifiers' own client refuses content in parts before it reaches us.
    in_parts = ("completed", 1) if harness is HARNESSES["medarc"] else ("error", None)
    quirks = [
        (lambda reply: reply, "completed", 1),  # It finishes on its last turn.
        (lambda reply: f"Let me look.</think>{reply}", "completed", 1),
        (lambda reply: {"content": reply, "reasoning_content": "Let me look."}, "completed", 1),
        (lambda reply: {"content": [{"type": "text", "text": reply}]}, *in_parts),
        (lambda reply: {"content": None, "reasoning_content": reply}, "invalid_action", 0),
        (lambda reply: {"content": ""}, "invalid_action", 0),
        (lambda reply: {"content": "<think>Let me", "finish_reason": "length"}, "invalid_action", 0),
        (lambda reply: 'FINISH(["\\ud83d", 1e999, 123456789012345678901234567890])', "completed", 0),
        (lambda reply: "GET http://localhost:8080/fhir/Patient?_count=1", "turn_limit", 0),
        (lambda reply: refusal(400, "This model's maximum context length is 8 tokens"), "context_limit", 0),
        (lambda reply: refusal(400, "prompt is too long: 9 tokens > 8 maximum"), "context_limit", 0),
        (lambda reply: refusal(400, "The upstream machine fell over"), "error", None),
    ]
    plan = dict(zip((task.id for task in benchmark.tasks), quirks, strict=False))

    def script(request):
        task = reference.task_of(request)
        return plan[task.id][0](reference(request)) if task else "Ready."

    with ModelServer(script) as model:
        saved = harness.run(tmp_path, model, f"-n {len(plan)} -r 1", tasks="task1", max_turns=2)

    got = {
        each.record.task.id: (each.record.verdict.status, None if each.errored else each.reward)
        for each in saved.rollouts
    }
    assert got == {name: (status, reward) for name, (_, status, reward) in plan.items()}


@pytest.mark.parametrize("name", ["medarc", "0.3.1-v1", "0.4.0"])
def test_an_authored_benchmark(name, tmp_path):
    with ModelServer(lambda request: prior_auth_reply(request["messages"])) as model:
        saved = HARNESSES[name].run(tmp_path, model, "-n 1 -r 2", benchmark=str(EXAMPLE))

    assert [rollout.reward for rollout in saved.rollouts] == [1, 1]
    assert report_of(HARNESSES[name], saved, model)["reward"] == 1


@pytest.mark.parametrize("name", ["prime", "medarc", "0.4.0"])
def test_a_server_that_is_down_stops_the_run_before_any_task(name, fhir, tmp_path):
    fhir.stop()
    with ModelServer(lambda request: "Ready.") as model:
        done = HARNESSES[name].evaluate(tmp_path, model, "-n 5", fhir_api_base=fhir.base)

    assert done.returncode != 0
    assert "leave out fhir_api_base" in " ".join((done.stdout + done.stderr).split())
    assert not [request for request in model.requests if "FINISH" in str(request)]


def test_medarc_eval_has_a_flag_for_every_option(tmp_path):
    with ModelServer(lambda request: "Ready.") as model:
        done = HARNESSES["medarc"].call("medarc-eval medagentbench --help", tmp_path, model)

    assert done.returncode == 0
    assert [name for name in Options.model_fields if f"--{name.replace('_', '-')}" not in done.stdout] == []
