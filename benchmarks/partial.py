"""What the partial reward pays on `train` for reading without thinking. The table in docs/scoring.md.

Each policy makes the reference's reads and ignores what they return. In each family it then acts on one fixed guess:
it imagines a chart for one branch of the rule, makes some or all of the new orders that this would call for, and gives
that answer or none. Every such guess is played, and the best of each family is kept, in hindsight.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from benchmarks.targets import Row, at_most, parser, report
from medagentbench import Benchmark, Options, Task
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.ehr.synthetic.source import GeneratedSource
from medagentbench.grading.orders.fields import OrderContext
from medagentbench.grading.outcome import Outcome
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import Case, TaskContext
from medagentbench.tasks.catalogue import FAMILIES
from medagentbench.tasks.suites.grading import load_facts
from medagentbench.tasks.suites.train import TrainSuite

BASE = "http://localhost:8080/fhir/"
READ_AND_STOP = "read and stop"
MOST_GAIN = 0.1


class Score(NamedTuple):
    reward: float
    pass_rate: float

    @property
    def gain(self) -> float:
        return self.reward - self.pass_rate


def mean(scores: Sequence[Score]) -> Score:
    return Score(fmean(each.reward for each in scores), fmean(each.pass_rate for each in scores))


async def imagined(task: Task, branch: str, suite: TrainSuite) -> Outcome:
    """What the request would call for on another chart of the same person, drawn for that branch."""
    family, person = FAMILIES[task.family], suite.scenario(task.id).plans[0].person
    context = TaskContext(person, task.now, "train", Rng("imagined", task.id, branch), int(suite.version))
    ehr = LocalEhr(GeneratedSource(family.build_chart(context, family.params(task), Case(branch))))
    facts = await load_facts(task, ehr, for_paper=False, generated=True)
    return family.expect(task, Chart(task.now, facts["patient"], facts["records"]))[0]


def guesses(task: Task, name: str, outcome: Outcome) -> Iterator[tuple[str, tuple[str, ...]]]:
    """An update needs a record that was read, and so does an order for a patient whom the request doesn't name."""
    context = OrderContext({"id": task.patient}, task.now)
    is_named = task.patient and not outcome.patient
    new = [each for each in outcome.writes if each.method == "POST" and is_named]
    for chosen in (each for size in range(len(new) + 1) for each in combinations(new, size)):
        posts = [f"POST {BASE}{each.resource_type}\n{json.dumps(each.example(context))}" for each in chosen]
        for says, answer in (("nothing", []), ("its answer", outcome.answer.example)):
            yield (
                f"{name}: {[each.resource_type for each in chosen]}, {says}",
                (*posts, f"FINISH({json.dumps(answer)})"),
            )


async def score(benchmark: Benchmark, task: Task, replies: Sequence[str]) -> Score:
    episode = benchmark.start(task)
    for reply in (*replies, "FINISH([])"):
        if not episode.done:
            await episode.step(reply)
    verdict = await benchmark.grade(episode)
    assert verdict.reward is not None, verdict.reasons
    return Score(verdict.reward, bool(verdict.passed))


async def policies(family: str, size: int, version: int) -> dict[str, Score]:
    benchmark = Benchmark(
        Options(suite="train", tasks=[family], train_size=size, reward="partial", suite_version=version)
    )
    suite, scores = TrainSuite(0, size, [family], version), defaultdict(list)
    for task in benchmark.tasks:
        await play(episode := benchmark.start(task), scripted_agent("reference", benchmark))
        reads = [each["content"] for each in episode.messages[1::2] if each["content"].startswith("GET")]
        plans = {READ_AND_STOP: ("FINISH([])",), **dict(guesses(task, "likeliest", FAMILIES[family].guess(task)))}
        for branch in FAMILIES[family].branches if "birth_date" not in task.params else ():
            plans |= dict(guesses(task, branch, await imagined(task, branch, suite)))
        played = {acts: await score(benchmark, task, [*reads, *acts]) for acts in set(plans.values())}
        for name, acts in plans.items():
            scores[name].append(played[acts])
        scores["do nothing"].append(await score(benchmark, task, []))
    return {name: mean(each) for name, each in scores.items() if len(each) == size}


async def measure(size: int, version: int = 2) -> dict[str, Score]:
    """Pooled over the families, with `size` tasks of each."""
    families = [await policies(family, size, version) for family in FAMILIES]

    def best(key: Callable[[Score], float]) -> Score:
        return mean([max(each.values(), key=key) for each in families])

    return {
        **{name: mean([each[name] for each in families]) for name in ("do nothing", READ_AND_STOP)},
        "most reward": best(lambda each: each.reward),
        "most beyond its passes": best(lambda each: each.gain),
    }


def rows(scores: dict[str, Score]) -> Iterator[Row]:
    for name, each in scores.items():
        yield Row(f"{name}: pass rate", each.pass_rate)
        yield at_most(f"{name}: partial reward", each.reward, each.pass_rate + MOST_GAIN)


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--tasks", type=int, default=30, help="of each family")
    arguments.add_argument("--suite-version", type=int, default=2)
    given = arguments.parse_args()
    report(rows(asyncio.run(measure(given.tasks, given.suite_version))))
