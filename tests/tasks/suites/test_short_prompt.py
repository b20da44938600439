import json
import re
from itertools import islice

import pytest

from medagentbench import Benchmark, Options, UsageError
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent

CHEAP = {"prompt": "short", "pages": "compact"}


async def reference_episodes(count, **options):
    benchmark = Benchmark(Options(suite="train", **options))
    episodes = [benchmark.start(task) for task in islice(benchmark.stream(), count)]
    for episode in episodes:
        await play(episode, scripted_agent("reference", benchmark))
        assert (await benchmark.grade(episode)).passed
    return episodes


def replies(episodes, verb):
    said = [message["content"] for each in episodes for message in each.messages if message["role"] == "assistant"]
    return [reply for reply in said if reply.startswith(verb)]


@pytest.mark.parametrize("protocol", ["text", "tools"])
async def test_it_holds_the_task_and_every_system_and_move_that_the_reference_uses(protocol):
    for episode in await reference_episodes(44, protocol=protocol, **CHEAP):
        prompt = episode.messages[0]["content"]
        said = json.dumps([message for message in episode.messages if message["role"] == "assistant"])
        used = re.findall(r"http://(?!localhost)[\w./-]+|DECLINE|AMBIGUOUS|periodUnit|durationUnit|authoredOn", said)
        assert [each for each in (episode.task.context, episode.task.instruction, *used) if each not in prompt] == []


def test_it_offers_only_the_moves_of_its_suite():
    benchmark = Benchmark(Options(suite="builtin", prompt="short"))
    prompt = benchmark.prompt(benchmark.tasks[0])[0]["content"]
    assert "FINISH" in prompt
    assert not re.search("PUT|DECLINE|AMBIGUOUS", prompt)


async def test_under_compact_pages_the_reference_updates_with_nothing_that_it_was_not_shown():
    updates = replies(await reference_episodes(6, tasks=["task16"], **CHEAP), "PUT")
    assert {tuple(json.loads(each.partition("\n")[2])) for each in updates} == {("resourceType", "id", "status")}


@pytest.mark.parametrize(
    "options",
    [
        {"suite": "workflows"},
        {"benchmark": "examples/prior-auth.yaml"},
        {"funcs_path": "data/functions.json"},
    ],
)
def test_it_is_refused_where_it_would_do_nothing_or_drop_a_catalogue(options):
    with pytest.raises(UsageError, match="prompt"):
        Benchmark(Options(prompt="short", **options))
