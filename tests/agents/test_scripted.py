"""The scripted agents are the reward's own test."""

from collections import Counter

import pytest

from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.tasks.authoring.times import DAY
from tests.support.episodes import played
from tests.support.sweeps import sweep

EACH = sweep(sample=6, whole=30)  # Tasks of each family.
NEED_NO_READ = {"task3": EACH, "task8": EACH}
ON_ONE_TEST = ("task4", "task5", "task6", "task7", "task9", "task10")


async def episodes_of(name, benchmark, count=10 * EACH):
    agent, episodes = scripted_agent(name, benchmark), []
    for task in benchmark.tasks[:count]:
        await play(episode := benchmark.start(task), agent)
        episodes.append((episode, await benchmark.grade(episode)))
    assert [episode.task.id for episode, _ in episodes if episode.status != "completed"] == []
    return episodes


async def passes_of(name, **options):
    episodes = await episodes_of(name, Benchmark(Options(**options)))
    return Counter(episode.task.family for episode, verdict in episodes if verdict.passed)


@pytest.mark.parametrize("count", [30, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("protocol", ["text", "tools"])
async def test_the_reference_passes_the_builtin_suite_with_room_to_spare(protocol, count):
    episodes = await episodes_of("reference", Benchmark(Options(protocol=protocol)), count)
    assert sum(verdict.passed for _, verdict in episodes) == count
    assert max(episode.turns for episode, _ in episodes) <= 6
    assert max(sum(len(each["content"].encode()) for each in episode.messages[1:]) for episode, _ in episodes) < 64_000


@pytest.mark.parametrize("count", [22, pytest.param(sweep(sample=150, whole=2200), marks=pytest.mark.slow)])
@pytest.mark.parametrize(("suite", "protocol"), [("builtin", "tools"), ("extended", "text"), ("train", "tools")])
async def test_the_reference_passes_with_compact_pages(suite, protocol, count):
    episodes = await episodes_of(
        "reference", Benchmark(Options(suite=suite, protocol=protocol, pages="compact")), count
    )
    assert [episode.task.id for episode, verdict in episodes if not verdict.passed] == []
    assert any("matches." in each["content"] for episode, _ in episodes for each in episode.messages[2::2])


@pytest.mark.slow
@pytest.mark.parametrize("rules", ["paper", "clinical"])
async def test_the_reference_passes_the_official_suite(published, rules):
    episodes = await episodes_of("reference", Benchmark(Options(suite="official", rules=rules)), 300)
    assert sum(verdict.passed for _, verdict in episodes) == 300


async def test_doing_nothing_earns_nothing():
    assert await passes_of("do-nothing") == {}


async def test_guessing_passes_only_what_needs_no_read():
    assert await passes_of("blind") == NEED_NO_READ


async def test_the_first_page_is_not_enough():
    passes = await passes_of("first-page")
    assert 0 < sum(passes[family] for family in ON_ONE_TEST) <= 3 * EACH


@pytest.mark.parametrize("family", ["task1", "task2", *ON_ONE_TEST])
@pytest.mark.slow
async def test_no_fixed_action_after_the_right_reads_passes_over_half(family):
    """The candidates are each task's own right action, with its answer and with none."""
    benchmark = Benchmark(Options(tasks=family))
    solved = [(episode.task, episode.messages[1::2]) for episode, _ in await episodes_of("reference", benchmark)]

    def moved(reply, source, task):
        """The same action, with what the wording states of patient, time and codes made right."""
        for name in ("drug", "test"):
            reply = reply.replace(source.params.get(name, "\0"), task.params.get(name, ""))
        tomorrow = ((each.now.replace(hour=each.params.get("test_hour", 0), minute=0) + DAY) for each in (source, task))
        reply = reply.replace(*(each.isoformat() for each in tomorrow)) if family == "task9" else reply
        reply = reply.replace(source.now.isoformat(), task.now.isoformat())
        return reply.replace(f"Patient/{source.patient}", f"Patient/{task.patient}")

    best = 0
    for source, said in sweep(sample=solved[::5], whole=solved):
        *writes, answer = (each["content"] for each in said if not each["content"].startswith("GET"))
        for ending in (answer, "FINISH([])"):
            passes = 0
            for task, own in solved:
                reads = [each["content"] for each in own if each["content"].startswith("GET")]
                episode = await played(benchmark, task.id, *reads, *(moved(w, source, task) for w in writes), ending)
                passes += (await benchmark.grade(episode)).passed
            best = max(best, passes)
    assert 1 <= best <= 15
