"""The figures of a run, as the one object that `run --json` and `report --json` print.

summary = Summary()
summary.add(saved)  # as each episode ends; only a few counts a task are kept
print(summary.to_json(run))
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from math import fsum
from statistics import fmean
from typing import Any, Self

from medagentbench.core.environment import Setup
from medagentbench.core.task import Kind
from medagentbench.errors import MissingPackageError, UsageError
from medagentbench.reports.statistics import Cluster, Estimate, clustered_mean, pass_at_k, pass_hat_k
from medagentbench.runs.records import RunInfo, SavedEpisode
from medagentbench.runs.regrading import do_nothing_reward
from medagentbench.tasks.registry import find_suite

PAPER_TASKS = 300
PAPER_RESULTS = (  # Jiang et al., arXiv 2501.14654
    {"model": "Claude 3.5 Sonnet v2", "reward": 0.6967, "query_success_rate": 0.8533, "action_success_rate": 0.54},
    {"model": "GPT-4o", "reward": 0.64, "query_success_rate": 0.72, "action_success_rate": 0.56},
)
_LEFT_UNDONE = ("not_read", "missing_write", "missed")


@dataclass(slots=True)
class TaskScore:
    """One task's episodes, counted. `episodes` are those that were scored."""

    family: str
    kind: Kind | None
    level: int | None = None
    held_out: bool = False
    branch: str | None = None
    episodes: int = 0
    errors: int = 0
    passes: int = 0
    reward: float = 0.0
    rewards: set[float] = field(default_factory=set)  # The distinct ones.
    floor: float | None = None  # The reward for finishing at once with an empty answer.

    @classmethod
    def of(cls, saved: SavedEpisode, errors: int = 0) -> Self:
        return cls(saved.family, saved.kind, saved.level, saved.held_out, saved.branch, errors=errors)


class Summary:
    def __init__(self, episodes: Iterable[SavedEpisode] = ()) -> None:
        self.tasks: dict[str, TaskScore] = {}
        self.episodes = 0
        self.errors = 0
        self._reward = 0.0
        self._statuses: Counter[str] = Counter()
        self._failures: Counter[str] = Counter()
        self._unsafe_writes = 0
        self._unsafe_episodes = 0
        self._cut_off = 0
        self.regraded = False
        self._tokens: Counter[str] = Counter()
        self._seconds: float | None = None
        self._costs: list[float] = []
        self.tokens_without_cost: Counter[str] = Counter()
        self._refused: list[int] = []
        self._notices: Counter[str] = Counter()
        for saved in episodes:
            self.add(saved)

    def add(self, saved: SavedEpisode) -> None:
        verdict = saved.verdict
        score = self.tasks.setdefault(saved.task_id, TaskScore.of(saved))
        self._statuses[verdict.status] += 1
        self.regraded |= verdict.regraded
        self._cut_off += saved.cut_off
        if saved.tokens:
            self._tokens.update(saved.tokens.model_dump(exclude_none=True))
        if saved.cost is not None:
            self._costs.append(saved.cost)
        elif saved.tokens:
            self.tokens_without_cost.update(saved.tokens.model_dump(exclude_none=True))
        self._notices.update(saved.notices)
        if saved.seconds is not None:
            self._seconds = (self._seconds or 0) + saved.seconds
        if verdict.reward is None:
            self.errors += 1
            score.errors += 1
            return
        if not score.episodes:  # An error may have been saved before its task was known.
            score = self.tasks[saved.task_id] = TaskScore.of(saved, score.errors)
            with suppress(MissingPackageError):  # The saved verdicts are enough for everything else.
                score.floor = do_nothing_reward(saved)
        if saved.refused is not None:
            self._refused.append(saved.refused)
        self.episodes += 1
        self._reward += verdict.reward
        score.episodes += 1
        score.passes += bool(verdict.passed)
        score.reward += verdict.reward
        score.rewards.add(round(verdict.reward, 9))
        self._failures.update(failure_codes(saved))
        self._unsafe_writes += verdict.unsafe_writes
        self._unsafe_episodes += verdict.unsafe_writes > 0

    @property
    def reward(self) -> float | None:
        """The running score, cheap enough to show after every episode."""
        return self._reward / self.episodes if self.episodes else None

    @property
    def scored(self) -> dict[str, TaskScore]:
        """The tasks that have a scored episode."""
        return {name: score for name, score in self.tasks.items() if score.episodes}

    def to_json(self, run: RunInfo) -> dict[str, Any]:
        scored = list(self.scored.values())
        kinds = {kind: [score for score in scored if score.kind == kind] for kind in ("query", "action")}
        rates = {"reward": _mean_reward(scored), "pass_rate": _pass_rate(scored)}
        rates |= {f"{kind}_success_rate": _pass_rate(scores) for kind, scores in kinds.items()}
        writes_judged = any(kinds.values())  # An authored task does not say which writes it calls for.
        objections = self._not_comparable_because(run, len(scored))
        return {
            "suite": run.setup.suite,
            "suite_version": run.setup.suite_version,
            "rules": run.setup.rules,
            "regraded": self.regraded,
            "charts": run.setup.charts,
            "server": run.setup.server,
            "agent": run.player.name,
            "tasks": len(scored),
            "episodes": self.episodes,
            "errors": self.errors,
            "missing": max(0, run.planned - self.episodes - self.errors),
            **{name: rate and rate.value for name, rate in rates.items()},
            "intervals": {name: _interval(rate) for name, rate in rates.items()},
            **{f"{kind}_episodes": sum(score.episodes for score in scores) for kind, scores in kinds.items()},
            "by_family": self._by_family(),
            "family_titles": _titles(run.setup, {score.family for score in self.tasks.values()}),
            "by_level": self._by_level(),
            "by_branch": self._by_branch(),
            "by_split": self._by_split(),
            **_repeats(scored),
            "mixed_groups": _mixed_groups(scored, lambda score: score.family),
            "mixed_groups_by_level": _mixed_groups(scored, lambda score: score.level),
            "do_nothing_floor": _floor(scored),
            "statuses": _most_first(self._statuses),
            "failures_by_reason": _most_first(self._failures),
            "unsafe_writes": self._unsafe_writes if writes_judged else None,
            "episodes_with_unsafe_writes": self._unsafe_episodes if writes_judged else None,
            "refused": fmean(self._refused) if self._refused else None,
            "tokens": {name: self._tokens.get(name) for name in ("input", "output")},
            "cached_tokens": self._tokens.get("cached"),
            "reasoning_tokens": self._tokens.get("reasoning"),
            "cost": fsum(self._costs) if self._costs else None,
            "episodes_with_cost": len(self._costs),
            "cut_off_replies": self._cut_off,
            "notices": _most_first(self._notices),
            "episode_seconds": self._seconds and round(self._seconds, 3),
            "comparable_to_paper": not objections,
            "not_comparable_because": objections,
            "paper": None if objections else list(PAPER_RESULTS),
        }

    def _not_comparable_because(self, run: RunInfo, scored_tasks: int) -> list[str]:
        reasons = list(run.setup.not_comparable_because)
        if not reasons and scored_tasks != PAPER_TASKS:
            reasons.append(f"{scored_tasks} of the {PAPER_TASKS} tasks were scored")
        if self.regraded:
            reasons.append(f"it was graded again under {run.setup.rules} rules")
        return reasons

    def _by_family(self) -> dict[str, dict[str, Any]]:
        families: defaultdict[str, list[TaskScore]] = defaultdict(list)
        for score in self.tasks.values():
            families[score.family].append(score)
        return {name: _family(families[name]) for name in sorted(families, key=natural_order)}

    def _by_level(self) -> dict[str, dict[str, Any]]:
        scores = self.tasks.values()
        levels = sorted({score.level for score in scores if score.level is not None})
        return {str(level): _group([score for score in scores if score.level == level]) for level in levels}

    def _by_branch(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By family, then by branch. Each level has branches of its own."""
        families: defaultdict[str, defaultdict[str, list[TaskScore]]] = defaultdict(lambda: defaultdict(list))
        for score in self.tasks.values():
            if score.branch is not None:
                name = score.branch if score.level is None else f"level {score.level}: {score.branch}"
                families[score.family][name].append(score)
        return {
            family: {name: _group(families[family][name]) for name in sorted(families[family], key=natural_order)}
            for family in sorted(families, key=natural_order)
        }

    def _by_split(self) -> dict[str, dict[str, Any]]:
        """The families that can be trained on, and those that are held out, if the run has any of the latter."""
        scores = self.tasks.values()
        if not (held_out := [score for score in scores if score.held_out]):
            return {}
        splits = {"trainable": [score for score in scores if not score.held_out], "held_out": held_out}
        return {name: _group(some) for name, some in splits.items() if some}


def failure_codes(saved: SavedEpisode) -> list[str]:
    """What a failed episode counts under. What it left undone because it overflowed is no further reason."""
    if saved.verdict.passed is not False:
        return []
    codes = list(dict.fromkeys(reason.code for reason in saved.verdict.reasons))
    if saved.status != "context_limit":
        return codes
    wrote = any(event.get("event") == "write" and not event.get("refusal") for event in saved.evidence.get("log", ()))
    return [code for code in codes if code not in _LEFT_UNDONE or (code == "not_read" and wrote)]


def natural_order(name: str) -> list[tuple[int, str]]:
    """A sort key that puts task2 before task10."""
    return [(len(part) if part.isdecimal() else 0, part) for part in re.split(r"(\d+)", name)]


def _titles(setup: Setup, families: Collection[str]) -> dict[str, str]:
    """A family with no title, as of a benchmark file or a package that is gone, goes by its name."""
    known: dict[str, str] = {}
    if setup.rules != "workbench":
        from medagentbench.tasks.catalogue import FAMILIES  # Slow to import.

        with suppress(UsageError):
            suite = find_suite(setup.suite)
            known = getattr(suite, "titles", {}) if suite else {name: each.title for name, each in FAMILIES.items()}
    return {name: known.get(name, name) for name in sorted(families, key=natural_order)}


def _family(scores: Collection[TaskScore]) -> dict[str, Any]:
    first = max(scores, key=lambda score: score.episodes > 0)
    return {"kind": first.kind, **({"held_out": True} if first.held_out else {}), **_group(scores)}


def _group(scores: Collection[TaskScore]) -> dict[str, Any]:
    scored = [score for score in scores if score.episodes]
    reward = _mean_reward(scored)
    return {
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


def _mixed_groups(
    scores: Collection[TaskScore], by: Callable[[TaskScore], str | int | None]
) -> dict[str, dict[str, float]]:
    """A group is a task's repeats. Only one whose rewards differ gives a method such as GRPO a gradient."""
    are_mixed: defaultdict[str, list[bool]] = defaultdict(list)
    for score in scores:
        if score.episodes > 1 and by(score) is not None:
            are_mixed[str(by(score))].append(len(score.rewards) > 1)
    return {
        name: {"groups": len(are_mixed[name]), "mixed": sum(are_mixed[name]), "share": fmean(are_mixed[name])}
        for name in sorted(are_mixed, key=natural_order)
    }


def _most_first(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
