"""Other harnesses of verifiers v1."""

import pytest

from medagentbench import Benchmark, Options
from medagentbench.runs.harness_record import HarnessRecord
from tests.support.harnesses import HARNESSES
from tests.support.known_subset import KnownSubset
from tests.support.model_server import ModelServer, refusal
from tests.support.provider_quirks import OVERFLOW, later, script_for
from tests.support.verifiers_v1 import env_config, traces_of

NULL = {"harness": {"id": "null"}}


def test_a_harness_that_cannot_reach_the_tools_is_refused_with_its_config():
    with pytest.raises(ValueError, match="takes no MCP tools"):
        env_config({"harness": {"id": "mini-swe-agent"}})
    with pytest.raises(ValueError, match="can't reach"):
        env_config(NULL | {"runtime": {"type": "prime"}})
    assert env_config(NULL).taskset.options == {"protocol": "tools"}
    assert env_config({"harness": {"id": "medagentbench"}}).taskset.options == {}


async def test_in_another_env_any_other_harness_is_refused_before_the_model_is_called():
    from verifiers.v1.utils.loaders import resolve_env_config

    agent = NULL | {"runtime": {"type": "subprocess"}}
    config = resolve_env_config({"id": "best-of-n", "taskset": {"id": "medagentbench"}, "agent": agent})
    with ModelServer(lambda request: "Unused.") as model:
        traces = await traces_of(config, model, 1)

    assert traces and not model.requests
    assert all("Leave out --env.id" in trace.errors[-1].message for trace in traces)


@pytest.mark.slow
def test_the_command_then_fails_before_the_model_is_called(tmp_path):
    with ModelServer(lambda request: "Unused.") as model:
        done = HARNESSES["0.4.0"].evaluate(tmp_path, model, "-n 1 --env.agent.harness.id mini-swe-agent")

    assert done.returncode != 0 and not model.requests
    assert "takes no MCP tools" in done.stdout + done.stderr


@pytest.mark.slow
async def test_the_null_harness_gets_the_verdicts_of_ours():
    benchmark = Benchmark(Options(protocol="tools", pages="compact"))
    reference = KnownSubset(benchmark, lambda task: True)
    failing_once = [refusal(400, "The upstream machine fell over")]

    def fails_once_after_a_write(request):
        wrote = "create" in str(request["messages"][-2:-1])
        return failing_once.pop() if wrote and failing_once else reference(request)

    cases = [
        (reference, "completed", 1),
        (later(reference, "I would rather not say."), "invalid_action", 0),
        (fails_once_after_a_write, "completed", 1),  # The retry would fail if its session held the first write.
        (later(reference, OVERFLOW), "context_limit", 0),
        (lambda request: OVERFLOW, "error", None),
        (later(reference, refusal(403)), "error", None),
    ]
    script, _ = script_for(cases, reference)
    agent = NULL | {"retries": {"max_retries": 1}}
    with ModelServer(script) as model:
        traces = await traces_of(env_config(agent, pages="compact"), model, len(cases))

    got = [(HarnessRecord.from_info(each.info).verdict.status, each.reward if each.ok else None) for each in traces]
    assert got == [(status, reward) for _, status, reward in cases], [trace.errors for trace in traces]
    assert not failing_once
    assert traces[0].metrics["query_success_rate"] == 1
