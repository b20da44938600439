"""The endless stream: solvable, fresh, apart from the frozen suites, and the same wherever it is made."""

import asyncio
import hashlib
import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import islice

import pytest

from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.chat.text_protocol import page_in
from medagentbench.errors import UsageError
from medagentbench.tasks.catalogue import FAMILIES
from medagentbench.tasks.suites.frozen import FROZEN, read_frozen
from medagentbench.tasks.suites.train import TrainSuite
from tests.support.episodes import get
from tests.support.second_opinion import solve
from tests.support.sweeps import sweep

few_then_many = pytest.mark.parametrize(
    "size", [44, pytest.param(sweep(sample=330, whole=10_000), marks=pytest.mark.slow)]
)


def train(**options):
    return Benchmark(Options(suite="train", **options))


def scenarios(size):
    suite = TrainSuite(0, size, None)
    return [suite.scenario(task.id) for task in suite.tasks]


def frozen_scenarios():
    return [scenario for name in FROZEN for scenario in read_frozen(name)]


@few_then_many
@pytest.mark.parametrize("protocol", ["text", "tools"])
async def test_the_reference_passes_every_task(size, protocol):
    benchmark = train(protocol=protocol, train_size=size)
    agent = scripted_agent("reference", benchmark)
    for task in benchmark.tasks:
        await play(episode := benchmark.start(task), agent)
        verdict = await benchmark.grade(episode)
        assert verdict.passed, (task.id, verdict.reasons)
        assert episode.turns <= episode.max_turns - 2
        assert sum(len(each["content"]) for each in episode.messages[1:] if each["role"] != "assistant") < 64_000


@few_then_many
def test_no_patient_is_in_a_frozen_suite(size):
    frozen, drawn = (
        [plan.person for each in group for plan in each.plans] for group in (frozen_scenarios(), scenarios(size))
    )
    assert {person.mrn for person in frozen}.isdisjoint(person.mrn for person in drawn)
    assert {person.name for person in frozen}.isdisjoint(person.name for person in drawn)


def as_pattern(template):
    return ".+".join(map(re.escape, re.split(r"\{\w+\}", template)))


@few_then_many
def test_no_task_has_the_phrasing_of_a_frozen_one(size):
    instructions, contexts = (
        re.compile("|".join(as_pattern(each) for family in FAMILIES.values() for each in getattr(family, part).frozen))
        for part in ("instructions", "contexts")
    )
    for task in (each.task for each in frozen_scenarios()):
        assert instructions.fullmatch(task.instruction) and contexts.search(task.context), task.id
    for task in (each.task for each in scenarios(size)):
        assert not instructions.fullmatch(task.instruction) and not contexts.search(task.context), task.id


@few_then_many
def test_most_prompts_differ_in_more_than_the_patient_and_the_time(size):
    prompts = set()
    for scenario in scenarios(size):
        task, plans = scenario.task, scenario.plans
        text = re.sub(r"S\d{7,}", "", f"{task.context} {task.instruction}").replace(task.now.isoformat(), "")
        for name in (task.params.get("name", ""), *(plan.person.name for plan in plans)):
            text = text.replace(name, "")
        prompts.add(text)
    assert len(prompts) >= size / 2


@pytest.mark.slow
def test_each_branch_gets_about_its_share_and_each_variant_is_drawn():
    size, tolerance = sweep(sample=(150, 0.14), whole=(600, 0.08))
    drawn = scenarios(size * len(FAMILIES))
    branches = Counter((each.task.family, each.branch) for each in drawn)
    cases = {(each.task.family, each.branch, each.variant) for each in drawn}
    for family in FAMILIES.values():
        for branch, count in family.branches.items():
            assert branches[family.name, branch] / size == pytest.approx(count / 30, abs=tolerance)
        assert {(family.name, branch, each) for each in family.variants for branch in family.variants[each]} <= cases


def test_the_stream_goes_on_past_train_size_and_a_filter_changes_no_task():
    chosen = list(islice(train(tasks=["task12", "task5"], train_size=2).stream(), 6))
    assert [task.id for task in chosen] == [f"task{family}_train0_{n}" for n in (1, 2, 3) for family in (5, 12)]
    assert chosen == [task for task in train().tasks[: 3 * len(FAMILIES)] if task.family in ("task5", "task12")]


def test_another_seed_gives_other_patients():
    first, second = ({task.patient for task in train(seed=seed).tasks[:44]} - {None} for seed in (0, 1))
    assert first.isdisjoint(second)


@pytest.mark.parametrize("task_id", ["task99_train0_1", "task12_1", "task12_train0_0"])
def test_an_id_that_is_not_of_the_stream_is_refused(task_id):
    with pytest.raises(UsageError, match="task5_train0_1"):
        train().task(task_id)


REBUILD = """
import asyncio, hashlib, json, sys
from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
benchmark = Benchmark(Options(suite="train"))
for task_id in sys.argv[1:]:
    asyncio.run(play(episode := benchmark.start(benchmark.task(task_id)), scripted_agent("reference", benchmark)))
    print(hashlib.sha256(json.dumps(episode.messages).encode()).hexdigest())
"""


@pytest.mark.slow
async def test_another_process_rebuilds_a_task_and_its_chart_from_the_id_alone():
    benchmark, digests = train(seed=7), []
    tasks = benchmark.tasks[9000 : 9000 + len(FAMILIES)]
    for task in tasks:
        await play(episode := benchmark.start(task), scripted_agent("reference", benchmark))
        digests.append(hashlib.sha256(json.dumps(episode.messages).encode()).hexdigest())
    command = [sys.executable, "-c", REBUILD, *(task.id for task in tasks)]
    variables = os.environ | {"PYTHONHASHSEED": "99", "TZ": "Asia/Kathmandu"}
    assert subprocess.run(command, env=variables, capture_output=True, text=True, check=True).stdout.split() == digests


async def test_sixteen_rollouts_of_one_task_see_only_their_own_writes():
    benchmark = train(tasks=["task15"], suite_version=1)  # It takes a note that nobody asked for.
    for task in benchmark.tasks:
        if (solution := await solve(benchmark, task)).branch == "raise":
            break
    new_order, old_order = solution.writes
    everyone = asyncio.Barrier(16)

    async def rollout(number):
        """Each marks its new order, and only the even ones stop the old one."""
        writes = [new_order | {"note": [{"text": f"rollout {number}"}]}, *([] if number % 2 else [old_order])]
        *work, last = replace(solution, writes=writes).replies
        episode = benchmark.start(task)
        for reply in work:
            await episode.step(reply)
            await asyncio.sleep(0)
        await everyone.wait()
        (page,) = await episode.step(
            get(f"MedicationRequest?patient={task.patient}&status=active&code={task.params['ndc']}")
        )
        await episode.step(last)
        orders = [entry["resource"] for entry in json.loads(page_in(page["content"]))["entry"]]
        seen = {order["note"][0]["text"] if "note" in order else order["id"] for order in orders}
        assert len(orders) == len(seen)
        return seen, (await benchmark.grade(episode)).passed

    assert await asyncio.gather(*map(rollout, range(16))) == [
        ({f"rollout {number}", old_order["id"]}, False) if number % 2 else ({f"rollout {number}"}, True)
        for number in range(16)
    ]
