import itertools
import json

import pytest

import medagentbench
from medagentbench import Benchmark, Options, UsageError
from medagentbench.runs.harness_record import HarnessRecord
from tests.support.known_subset import KnownSubset
from tests.support.model_server import HANG, ModelServer, refusal
from tests.support.verifiers_v1 import env_config, taskset_for, traces_of

pytestmark = pytest.mark.slow  # Verifiers takes seconds to import.


@pytest.fixture(scope="module")
def reference():
    return KnownSubset(Benchmark(Options()), lambda task: True)


def record_in(trace):
    return HarnessRecord.from_info(trace.info)


def test_the_defaults_need_no_sandbox():
    config = env_config()
    assert config.agent.runtime.type == "subprocess"
    assert config.agent_harnesses()["agent"].id == "medagentbench"


def test_options_are_checked_and_read_as_everywhere_else():
    assert env_config(tasks="task1", rules="None").taskset.options == {"tasks": ["task1"]}
    with pytest.raises(ValueError, match="Bad value for max_turns"):
        env_config(max_turns=0)
    with pytest.raises(UsageError, match="task99"):
        list(taskset_for(tasks="task99"))


@pytest.mark.parametrize(
    ("options", "size"),
    [({}, 300), ({"suite": "train", "train_size": 3}, 3), ({"suite": "train", "tasks": "task1_train0_5"}, 1)],
)
def test_a_trainer_can_list_a_taskset_whose_class_is_finite(options, size):
    taskset = taskset_for(**options)
    assert type(taskset).INFINITE is medagentbench.MedAgentBenchTaskset.INFINITE is False
    assert len(list(taskset)) == size


def test_the_stream_is_endless_unless_a_size_is_given_even_in_a_config_that_was_written_out():
    def rewritten(**options):
        return taskset_for(**env_config(suite="train", **options).taskset.model_dump(mode="json"))

    assert type(rewritten()).INFINITE and not rewritten().bounded
    assert len({task.key for task in rewritten().take(5)}) == 5
    assert not type(rewritten(train_size=10_000)).INFINITE


async def test_each_rollout_has_only_its_own_rate(reference):
    with ModelServer(reference) as model:
        query, _, action = await traces_of(env_config(), model, 3)
        (dense,) = await traces_of(env_config(sparse_metrics=False), model, 1)

    always = {"is_error": 0, "is_query": 1, "query_success": 1, "is_action": 0, "action_success": 0}
    assert (query.reward, query.metrics) == (1, always | {"query_success_rate": 1})
    assert action.metrics["action_success_rate"] == 1 and "query_success_rate" not in action.metrics
    assert dense.metrics == always


@pytest.mark.parametrize("reasoning", ["reasoning_content", "reasoning"])
async def test_the_history_only_grows(reference, reasoning):
    with ModelServer(lambda request: {"content": f" {reference(request)}\n", reasoning: "Let me see."}) as model:
        (trace,) = await traces_of(env_config(), model, 1)

    assert (trace.reward, trace.num_branches) == (1, 1)
    assert trace.num_turns > 1
    for earlier, later in itertools.pairwise(request["messages"] for request in model.requests):
        assert later[: len(earlier)] == earlier


async def test_a_passing_fault_of_the_provider_is_retried(reference):
    faults = [refusal(500)]
    with ModelServer(lambda request: faults.pop() if faults else reference(request)) as model:
        (trace,) = await traces_of(env_config(), model, 1)

    assert (trace.ok, trace.reward, faults) == (True, 1, [])


@pytest.mark.parametrize(
    ("reply", "agent"),
    [(refusal(401), {}), (HANG, {"timeout": {"rollout": 0.2}})],
    ids=["refused", "timed out"],
)
async def test_a_fault_is_an_error_with_no_reward(reply, agent):
    with ModelServer(lambda request: reply) as model:
        (trace,) = await traces_of(env_config(agent), model, 1)

    assert (trace.ok, trace.rewards, trace.metrics["is_error"]) == (False, {}, 1)
    assert record_in(trace).verdict.status == "error"


async def test_a_limit_of_the_harness_is_scored_and_noted(reference):
    with ModelServer(reference) as model:
        (trace,) = await traces_of(env_config({"max_turns": 1}), model, 1)

    assert (trace.ok, trace.reward, record_in(trace).verdict.status) == (True, 0, "turn_limit")
    assert "limit set in the harness" in record_in(trace).setup.banner


async def test_a_system_prompt_reaches_the_model_and_is_noted(tmp_path):
    (tmp_path / "system.txt").write_text("Be brief.")
    with ModelServer(lambda request: "FINISH([])") as model:
        (trace,) = await traces_of(env_config(system_prompt=tmp_path / "system.txt"), model, 1)

    assert model.requests[0]["messages"][0] == {"role": "system", "content": "Be brief."}
    assert "changed the prompt" in record_in(trace).setup.banner


async def test_scoring_again_grades_the_evidence_and_not_the_saved_verdict(reference):
    with ModelServer(reference) as model:
        (trace,) = await traces_of(env_config(), model, 1)
    saved = json.loads(trace.info["medagentbench"])
    saved["evidence"]["log"][-1]["answer"] = '["S0000000"]'
    trace.info["medagentbench"], trace.rewards, trace.metrics = json.dumps(saved), {}, {}

    await next(iter(taskset_for())).score(trace)

    assert (trace.reward, trace.metrics["query_success_rate"]) == (0, 0)


def test_a_record_from_a_newer_version_is_refused():
    with pytest.raises(UsageError, match="format 2"):
        HarnessRecord.from_info({"medagentbench": '{"format": 2}'})
