"""How often the 95 % intervals of `report` and `compare` hold the truth, in the worst of many cases.

python -m benchmarks.intervals

With one episode a task, the share is summed exactly over every outcome. With repeats it is simulated.
"""

import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from math import comb
from statistics import fmean

from benchmarks.targets import Row, at_least, parser, report
from medagentbench.reports.statistics import Cluster, Estimate, cautious_difference, clustered_mean, paired_difference

RUNS = 1000  # Simulated, for each case.
Skill = Callable[[random.Random], float]


def without_repeats(tasks: int) -> Iterator[float]:
    intervals = [clustered_mean([Cluster(1, 1)] * won + [Cluster(1, 0)] * (tasks - won)) for won in range(tasks + 1)]
    for truth in (step / 500 for step in range(1, 500)):
        holding = (won for won, each in enumerate(intervals) if each and each.low <= truth <= each.high)
        yield sum(comb(tasks, won) * truth**won * (1 - truth) ** (tasks - won) for won in holding)


def skills() -> Iterator[tuple[float, Skill]]:
    """True scores, each with a way to draw a task's chance of passing: spread smoothly, or of two sorts."""
    for truth, alike in product((0.03, 0.2, 0.5), (0.3, 3)):
        yield truth, partial(random.Random.betavariate, alpha=alike * truth, beta=alike * (1 - truth))
    for rare, usual in product((0.03, 0.1, 0.3), (0.02, 0.3)):
        yield rare + (1 - rare) * usual, lambda draw, rare=rare, usual=usual: 1 if draw.random() < rare else usual


def with_repeats(tasks: int, repeats: range) -> Iterator[float]:
    draw = random.Random(0)

    def holds(truth: float, skill: Skill) -> bool:
        drawn = [(draw.choice(repeats), skill(draw)) for _ in range(tasks)]
        estimate = clustered_mean([Cluster(n, sum(draw.random() < chance for _ in range(n))) for n, chance in drawn])
        return bool(estimate and estimate.low <= truth <= estimate.high)

    return (fmean(holds(truth, skill) for _ in range(RUNS)) for truth, skill in skills())


def paired(tasks: int, interval: Callable[[list[int]], Estimate]) -> Iterator[float]:
    counts = [(won, lost) for won in range(tasks + 1) for lost in range(tasks + 1 - won)]
    intervals = [interval([1] * won + [-1] * lost + [0] * (tasks - won - lost)) for won, lost in counts]
    for up, down in ((a / 40, b / 40) for a in range(41) for b in range(min(a, 40 - a) + 1)):
        yield sum(
            comb(tasks, won) * comb(tasks - won, lost) * up**won * down**lost * (1 - up - down) ** (tasks - won - lost)
            for (won, lost), each in zip(counts, intervals, strict=True)
            if each.low - 1e-12 <= up - down <= each.high + 1e-12
        )


def rows() -> Iterator[Row]:
    once = min(share for tasks in (1, 3, 5, 10, 30, 100, 300) for share in without_repeats(tasks))
    yield at_least("A score, 1 to 300 tasks, no repeats: worst % held", 100 * once, 95)
    sizes = product((5, 30, 100), (range(3, 4), range(16, 17), range(1, 9)))
    repeated = min(share for size in sizes for share in with_repeats(*size))
    yield at_least("A score, 5 to 100 tasks, up to 16 repeats: worst % held", 100 * repeated, 95)
    for tasks in (10, 30, 100):
        cautious = min(paired(tasks, cautious_difference))
        yield at_least(f"Neighbours on a leaderboard, {tasks} tasks: worst % held", 100 * cautious, 95)
        yield Row(f"Two runs compared, {tasks} tasks: worst % held", 100 * min(paired(tasks, paired_difference)))


if __name__ == "__main__":
    parser(__doc__).parse_args()
    report(rows())
