"""The class as `GRPOTrainer` uses it. `benchmarks/grpo.py` runs it under the trainer itself."""

import inspect
import json
from typing import get_type_hints

import pytest

from medagentbench import Benchmark, Options, UsageError, trl_environment
from medagentbench.agents.scripted import scripted_reply
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.tasks.suites.charts import served_charts
from tests.support.fhir_server import FhirServer
from tests.support.played_back import played_back
from tests.support.prior_auth import EXAMPLE, prior_auth_reply

pytestmark = pytest.mark.slow  # `datasets` takes seconds to import.


@pytest.fixture(scope="module")
def factory():
    return trl_environment(train_size=24)


def converse(rollout, row, reply_to):
    """As the trainer does: make each call, until the agent has finished."""
    rollout.reset(**row)
    messages = list(row["prompt"])
    while calls := (reply := reply_to(messages)).get("tool_calls"):
        messages.append(reply)
        for call in calls:
            result = getattr(rollout, call["function"]["name"])(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        if calls[-1]["function"]["name"] == "finish":
            break
    return rollout.get_reward()


def test_each_tool_is_a_typed_and_documented_method(factory):
    public = {name: method for name, method in inspect.getmembers(factory, inspect.isfunction) if name[0] != "_"}
    assert public.keys() == {"reset", "get_reward", "search", "read", "create", "update", "finish"}
    assert list(inspect.signature(factory().search).parameters) == ["query"]
    assert get_type_hints(factory.create) == {"resource": dict}
    assert get_type_hints(factory.finish) == {"answer": list[str | float]}
    assert "Args:\n    reference: Type and id" in factory.read.__doc__


def test_rows_follow_the_weights_and_have_the_level_and_branch():
    options = {"suite": "workflows-train", "tasks": "heparin", "level": [1, 2], "weights": {"level1": 3}}
    rows = trl_environment(**options, train_size=4).dataset
    assert list(rows["level"]) == [1, 1, 2, 1]
    assert list(rows["branch"]) == [task.params["branch"] for task in Benchmark(Options(**options)).tasks[:4]]


def test_one_instance_scores_rollout_after_rollout(factory):
    benchmark, rollout = Benchmark(Options(suite="train", protocol="tools")), factory()
    assert len(factory.dataset) == 24
    for row in factory.dataset:
        task = benchmark.task(row["task_id"])
        assert converse(rollout, row, lambda seen, task=task: scripted_reply("reference", benchmark, task, seen)) == 1
        assert converse(rollout, row, lambda seen: {"content": "I would rather not say."}) == 0


def test_a_bad_call_is_answered_and_calls_after_the_end_do_nothing(factory):
    rollout = factory()
    rollout.reset(**factory.dataset[0])
    assert "needs the argument query" in rollout.search()
    assert rollout.finish([]) == "Finished."
    assert "has ended" in rollout.search("Patient?_count=1")
    assert rollout.get_reward() == 0


@pytest.mark.slow
def test_an_outage_gives_no_number():
    source, tag = served_charts(Options())
    with FhirServer(LocalEhr(source), tag) as server:
        factory = trl_environment(fhir_api_base=server.base, tasks="task1")
        rollout = factory()
        rollout.reset(**factory.dataset[0])
        server.stop()
        rollout.search("Patient?_count=1")
        assert rollout.get_reward() is None


def test_an_authored_benchmark_brings_its_own_tools():
    factory = trl_environment(benchmark=EXAMPLE)
    assert converse(factory(), factory.dataset[0], prior_auth_reply) == 1


def test_workflows_get_the_tools_of_every_level():
    benchmark = Benchmark(Options(suite="workflows", tasks="electrolytes"))
    factory = trl_environment(suite="workflows", tasks="electrolytes")
    assert all(hasattr(factory, name) for name in ("search", "search_policies", "page", "wait"))
    task = next(task for task in benchmark.tasks if task.params["level"] == 3)
    script = played_back(benchmark, [task])
    row = {"task_id": task.id, "prompt": benchmark.prompt(task)}
    assert converse(factory(), row, lambda seen: script({"messages": seen})) == 1


def test_mistakes_are_named(factory):
    with pytest.raises(UsageError, match="task_id"):
        factory().reset(prompt=[])
    with pytest.raises(UsageError, match="protocol must be tools"):
        trl_environment(protocol="text")
