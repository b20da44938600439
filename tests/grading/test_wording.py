"""A reason in version 2 is a sentence that names drugs, tests and records."""

import re

from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from tests.support.episodes import played
from tests.support.sweeps import sweep


async def test_a_wrong_dose_shows_both_orders_in_words():
    benchmark = Benchmark(Options(suite="extended", tasks=["task12_4"]))
    await play(episode := benchmark.start(benchmark.tasks[0]), scripted_agent("reference", benchmark))
    replies = [message["content"].replace('"value": 5000,', '"value": 50000,') for message in episode.messages[1::2]]
    verdict = await benchmark.grade(await played(benchmark, "task12_4", *replies))
    right, wrong = (f"an order for heparin (63323-262-01): {n} units, subcutaneous, every 12 h" for n in (5000, 50000))
    assert verdict.reasons == (("wrong_dose", f"The dose is wrong. Expected {right}, but got {wrong}."),)
    assert (verdict.expected[1], verdict.actual[1]) == (f"Write {right}", f"Wrote {wrong}")


async def test_no_reason_has_a_bare_id_or_code():
    benchmark = Benchmark(Options(suite="extended"))
    for task in sweep(sample=benchmark.tasks[:36], whole=benchmark.tasks):
        for reason in (await benchmark.grade(await played(benchmark, task.id, "FINISH([])"))).reasons:
            if reason.code != "wrong_answer":
                bare = r"(?:see|;|or) [A-Z]\w+/\w|\b(?:dose of|request for|report on|result of|the code) \d|\ba [aeiou]"
                assert not re.search(bare, reason.message), reason.message
