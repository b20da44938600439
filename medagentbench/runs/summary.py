"""The figures of a run, as the one object that `run --json` and `report --json` print.

summary = Summary()
summary.add(Row(task, verdict))  # as each episode ends; only a few counts a task are kept
print(summary.to_json(Heading(setup, agent="reference")))
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from math import fsum
from statistics import fmean
from typing import Any

from medagentbench.checks.environment import Setup
from medagentbench.checks.verdict import Verdict
from medagentbench.episode.task import Kind, Task
from medagentbench.runs.statistics import Cluster, Estimate, clustered_mean, pass_at_k, pass_hat_k

PAPER_TASKS = 300
PAPER_RESULTS = (  # Jiang et al., arXiv 2501.14654
    {"model": "Claude 3.5 Sonnet v2", "reward": 0.6967, "query_success_rate": 0.8533, "action_success_rate": 0.54},
    {"model": "GPT-4o", "reward": 0.64, "query_success_rate": 0.72, "action_success_rate": 0.56},
)


@dataclass(frozen=True)
class Row:
    """What a summary needs of one episode. None is a figure that was not recorded."""

    task: Task
    verdict: Verdict
    input_tokens: int | None = None
    output_tokens: int | None = None
    seconds: float | None = None
    floor: float | None = None  # The reward that finishing at once with an empty answer gets on this task.


@dataclass(frozen=True)
class Heading:
    """Whose run it was, and of what. `caveats` are further reasons why it is not comparable to the paper."""

    setup: Setup
    agent: str | None = None
    temperature: float | None = None
    caveats: tuple[str, ...] = ()
    regraded: bool = False


@dataclass(slots=True)
class TaskScore:
    """One task's episodes, counted. `episodes` are those that were scored."""

    family: str
    kind: Kind | None
    episodes: int = 0
    errors: int = 0
    passes: int = 0
    reward: float = 0.0
    floor: float | None = None


class Summary:
    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.tasks: dict[str, TaskScore] = {}
        self.episodes = 0
        self.errors = 0
        self._reward = 0.0
        self._statuses: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._unsafe_writes = 0
        self._unsafe_episodes = 0
        self._spent: dict[str, float] = {}
        for row in rows:
            self.add(row)

    def add(self, row: Row) -> None:
        """Count an episode. An `error` that a later attempt replaced must not be added."""
        verdict = row.verdict
        score = self.tasks.setdefault(row.task.id, TaskScore(row.task.family, row.task.kind))
        self._statuses[verdict.status] += 1
        for name, amount in (("input", row.input_tokens), ("output", row.output_tokens), ("seconds", row.seconds)):
            if amount is not None:
                self._spent[name] = self._spent.get(name, 0) + amount
        if verdict.reward is None:
            self.errors += 1
            score.errors += 1
            return
        self.episodes += 1
        self._reward += verdict.reward
        score.episodes += 1
        score.passes += bool(verdict.passed)
        score.reward += verdict.reward
        if row.floor is not None:
            score.floor = row.floor
        if not verdict.passed:
            self._failures.update({reason.code for reason in verdict.reasons})
        self._unsafe_writes += verdict.unsafe_writes
        self._unsafe_episodes += verdict.unsafe_writes > 0

    @property
    def reward(self) -> float | None:
        """The running score, cheap enough to show after every episode."""
        return self._reward / self.episodes if self.episodes else None

    def to_json(self, heading: Heading) -> dict[str, Any]:
        scored = [score for score in self.tasks.values() if score.episodes]
        kinds = {kind: [score for score in scored if score.kind == kind] for kind in ("query", "action")}
        rates = {"reward": _mean_reward(scored), "pass_rate": _pass_rate(scored)}
        rates |= {f"{kind}_success_rate": _pass_rate(scores) for kind, scores in kinds.items()}
        objections = _not_comparable_because(heading, len(scored))
        return {
            "suite": heading.setup.suite,
            "suite_version": heading.setup.suite_version,
            "rules": heading.setup.rules,
            "regraded": heading.regraded,
            "charts": heading.setup.charts,
            "server": heading.setup.server,
            "agent": heading.agent,
            "tasks": len(scored),
            "episodes": self.episodes,
            "errors": self.errors,
            **{name: rate and rate.value for name, rate in rates.items()},
            "intervals": {name: _interval(rate) for name, rate in rates.items()},
            **{f"{kind}_episodes": sum(score.episodes for score in scores) for kind, scores in kinds.items()},
            "by_family": self._by_family(),
            **_repeats(scored),
            "do_nothing_floor": _floor(scored),
            "statuses": _most_first(self._statuses),
            "failures_by_reason": _most_first(self._failures),
            "unsafe_writes": self._unsafe_writes,
            "episodes_with_unsafe_writes": self._unsafe_episodes,
            "tokens": {name: self._spent.get(name) for name in ("input", "output")},
            "episode_seconds": round(self._spent["seconds"], 3) if "seconds" in self._spent else None,
            "comparable_to_paper": not objections,
            "not_comparable_because": objections,
            "paper": None if objections else list(PAPER_RESULTS),
        }

    def _by_family(self) -> dict[str, dict[str, Any]]:
        families: defaultdict[str, list[TaskScore]] = defaultdict(list)
        for score in self.tasks.values():
            families[score.family].append(score)
        return {name: _family(families[name]) for name in sorted(families, key=natural_order)}


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts task2 before task10."""
    return [(len(part) if part.isdecimal() else 0, part) for part in re.split(r"(\d+)", name)]


def _family(scores: Collection[TaskScore]) -> dict[str, Any]:
    scored = [score for score in scores if score.episodes]
    reward = _mean_reward(scored)
    return {
        "kind": next(iter(scores)).kind,
        "episodes": sum(score.episodes for score in scores),
        "errors": sum(score.errors for score in scores),
        "passed": sum(score.passes for score in scores),
        "reward": reward and reward.value,
        "interval": _interval(reward),
        "do_nothing_floor": _floor(scored),
    }


def _mean_reward(scores: Iterable[TaskScore]) -> Estimate | None:
    return clustered_mean([Cluster(score.episodes, score.reward) for score in scores])


def _pass_rate(scores: Iterable[TaskScore]) -> Estimate | None:
    return clustered_mean([Cluster(score.episodes, score.passes) for score in scores])


def _interval(estimate: Estimate | None) -> list[float] | None:
    return [estimate.low, estimate.high] if estimate else None


def _floor(scores: Collection[TaskScore]) -> float | None:
    """Weighted as the reward is, so that the two can be set side by side."""
    earned = [score.floor * score.episodes for score in scores if score.floor is not None]
    if not scores or len(earned) < len(scores):
        return None
    return fsum(earned) / sum(score.episodes for score in scores)


def _repeats(scores: Collection[TaskScore]) -> dict[str, dict[str, float]]:
    """For each k, the mean over the tasks that have at least k scored episodes."""
    most = max((score.episodes for score in scores), default=0)
    sizes = [k for k in range(1, most + 1) if k <= 10 or k.bit_count() == 1 or k == most] if most > 1 else []
    enough = {k: [score for score in scores if score.episodes >= k] for k in sizes}
    rates = {
        name: {str(k): fmean(chance(score.episodes, score.passes, k) for score in enough[k]) for k in sizes}
        for name, chance in (("pass_at_k", pass_at_k), ("pass_hat_k", pass_hat_k))
    }
    return rates | {"tasks_at_k": {str(k): len(enough[k]) for k in sizes}}


def _most_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _not_comparable_because(heading: Heading, scored_tasks: int) -> list[str]:
    reasons = list(heading.setup.not_comparable_because)
    if not reasons and scored_tasks != PAPER_TASKS:
        reasons.append(f"{scored_tasks} of the {PAPER_TASKS} tasks were scored")
    if heading.temperature:
        reasons.append(f"the temperature is {heading.temperature:g}, not 0")
    if heading.regraded:
        reasons.append(f"it was graded again under {heading.setup.rules} rules")
    return [*reasons, *heading.caveats]
