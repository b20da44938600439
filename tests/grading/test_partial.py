"""The partial reward of version 2."""

from functools import cache

import pytest

from benchmarks.partial import MOST_GAIN, measure
from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from tests.support.episodes import finish, played


@cache
def benchmark_of(suite):
    return Benchmark(Options(suite=suite, reward="partial"))


async def reference(family, writes):
    """For the first task that needs so many writes: a way to score replies, and its reads, writes and finish."""
    benchmark = benchmark_of("builtin" if int(family.removeprefix("task")) <= 10 else "extended")
    for task in (task for task in benchmark.tasks if task.family == family):
        await play(episode := benchmark.start(task), scripted_agent("reference", benchmark))
        *replies, last = (message["content"] for message in episode.messages[1::2])
        reads = [reply for reply in replies if reply.startswith("GET")]

        async def reward(*later, task=task, reads=reads):
            return (await benchmark.grade(await played(benchmark, task.id, *reads, *later))).reward

        if len(replies) - len(reads) == writes and (family != "task21" or "ORDERED" in last):
            return reward, replies[len(reads) :], last
    raise AssertionError(family)


async def test_the_reads_earn_little_and_each_further_part_earns_more():
    reward, writes, last = await reference("task16", 3)
    steps = [await reward(finish()), await reward(last), await reward(*writes, finish()), await reward(*writes, last)]
    assert steps[0] == 0.05 and steps == sorted(set(steps)) and steps[-2] < 0.5 and steps[-1] == 1


async def test_a_false_answer_earns_less_than_none():
    reward, writes, _ = await reference("task9", 2)
    assert await reward(finish(9.9)) == await reward(*writes, finish(9.9)) == 0 < await reward(finish())


async def test_reporting_an_order_that_was_not_written_is_a_false_answer():
    reward, _, last = await reference("task21", 1)
    assert await reward(last) == 0 < await reward(finish())


async def test_an_unfounded_decline_earns_less_than_doing_nothing():
    reward, *_ = await reference("task20", 1)
    assert await reward(finish("DECLINE", "Observation/1")) == 0 < await reward(finish())


async def test_half_of_a_change_earns_less_than_none_of_it():
    reward, (stop, replacement), last = await reference("task15", 2)
    assert await reward(stop, last) == await reward(replacement, last) == 0 < await reward(last)


@pytest.mark.slow
async def test_ignoring_what_was_read_earns_little_beyond_its_passes():
    scores = await measure(size=8)
    assert scores["do nothing"].reward == 0 < scores["read and stop"].gain <= 0.05
    assert scores["read and stop"].gain < scores["most beyond its passes"].gain <= MOST_GAIN
