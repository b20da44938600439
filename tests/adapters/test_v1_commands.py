"""The other commands of verifiers 0.4.0: validate, replay and resume."""

import json

import pytest

from medagentbench import Benchmark, Options
from tests.support.harnesses import HARNESSES, read_v1
from tests.support.known_subset import KnownSubset
from tests.support.model_server import ModelServer, refusal

pytestmark = pytest.mark.slow

VERIFIERS = HARNESSES["0.4.0"]


def rewards(saved):
    return sorted((rollout.record.task.id, rollout.reward) for rollout in saved.rollouts)


def test_vf_validate_passes_the_reference_agent_and_no_untouched_trace(tmp_path):
    with ModelServer(lambda request: "Unused.") as model:
        done = VERIFIERS.call("vf-validate medagentbench --runtime.type subprocess", tmp_path, model)

    assert done.returncode == 0, done.stderr
    (results,) = tmp_path.rglob("results.jsonl")
    rows = [json.loads(line) for line in results.read_text().splitlines()]
    assert [(row["gold"]["valid"], row["noop"]["reward"]) for row in rows] == [(True, 0)] * 300
    assert json.loads((results.parent / "summary.json").read_text())["outcomes"]["valid"] == 300
    assert not model.requests


def test_resume_runs_only_the_errors_and_replay_needs_no_model(tmp_path):
    benchmark = Benchmark(Options())
    subset, down_for = KnownSubset(benchmark), {task.id for task in benchmark.tasks[:3]}
    expected = sorted((task.id, float(subset.solves(task))) for task in benchmark.tasks[:10])

    with ModelServer(
        lambda request: refusal(403) if subset.task_of(request).id in down_for else subset(request)
    ) as model:
        first = VERIFIERS.run(tmp_path, model, "-n 10")
        owed = {rollout.record.task.id for rollout in first.rollouts if rollout.errored}
        assert owed == down_for
        down_for.clear()
        model.requests.clear()
        done = VERIFIERS.call(f"vf-eval @ {first.folder}/configs/resolved/eval.json --resume", tmp_path, model)

    assert done.returncode == 0, done.stderr
    assert {subset.task_of(request).id for request in model.requests} == owed
    assert rewards(read_v1(first.folder)) == expected

    done = VERIFIERS.call(f"vf-replay {first.folder} --no-rich -o again", tmp_path, model)
    assert done.returncode == 0, done.stderr
    again = read_v1(tmp_path / "again")
    assert rewards(again) == expected
    assert again.means == pytest.approx(read_v1(first.folder).means)
