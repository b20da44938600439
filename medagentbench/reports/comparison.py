"""Two runs, task by task. Pairing takes out how hard each task is, so it finds smaller differences than two scores do.

comparison = compare_runs(open_run(before), open_run(after))
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from medagentbench.errors import UsageError
from medagentbench.reports.statistics import Estimate, cautious_difference, paired_difference
from medagentbench.reports.summary import Summary, TaskScore, natural_order
from medagentbench.runs.saved_run import SavedRun

_CONDITIONS = (
    "pages",
    "prompt",
    "max_turns",
    "protocol",
    "use_think",
    "max_observation_chars",
    "funcs_path",
    "seed",
    "judge_model",
)
_logger = logging.getLogger(__name__)


class _Pair(NamedTuple):
    task_id: str
    first: TaskScore
    second: TaskScore

    @property
    def gain(self) -> float:
        """The change in the share of the task's episodes that passed."""
        return self.second.passes / self.second.episodes - self.first.passes / self.first.episodes


def compare_runs(first: SavedRun, second: SavedRun) -> dict[str, Any]:
    """The object that `compare --json` prints. A difference is the second run's score less the first's."""
    refuse_unlike([first, second])
    summaries = Summary(first.episodes()), Summary(second.episodes())
    pairs = _pairs(*summaries)
    if not pairs:
        raise UsageError(f"No task was scored in both {first.folder} and {second.folder}. Run the same tasks in each.")
    families: defaultdict[str, list[_Pair]] = defaultdict(list)
    for pair in pairs:
        families[pair.first.family].append(pair)
    kinds = {kind: [pair for pair in pairs if pair.first.kind == kind] for kind in ("query", "action")}
    return {
        "suite": first.info.setup.suite,
        "suite_version": first.info.setup.suite_version,
        "rules": first.info.setup.rules,
        "runs": [
            _side(run, summary, len(summary.scored) - len(pairs))
            for run, summary in zip((first, second), summaries, strict=True)
        ],
        **_difference(pairs),
        "by_kind": {kind: _difference(some) for kind, some in kinds.items() if some},
        "by_family": {name: _difference(families[name]) for name in sorted(families, key=natural_order)},
        "flipped": [_flip(pair) for pair in sorted(pairs, key=lambda pair: pair.gain) if pair.gain],
        "other_differences": other_differences([first, second]),
    }


def difference_between(first: Summary, second: Summary) -> dict[str, Any] | None:
    """Over the tasks that both scored, if there are any."""
    pairs = _pairs(first, second)
    return _difference(pairs, cautious_difference) if pairs else None


def _pairs(first: Summary, second: Summary) -> list[_Pair]:
    before, after = first.scored, second.scored
    return [_Pair(name, before[name], after[name]) for name in sorted(before.keys() & after.keys(), key=natural_order)]


def refuse_unlike(runs: Sequence[SavedRun]) -> None:
    for other in runs[1:]:
        _refuse_unlike(runs[0], other)
    if len(versions := list(dict.fromkeys(run.info.setup.suite_version for run in runs))) > 1:
        _logger.warning(
            "Warning: the runs are of versions %s of the suite, whose prompts and grading differ. "
            "That may account for a difference in score.",
            " and ".join(versions),
        )


def _refuse_unlike(first: SavedRun, second: SavedRun) -> None:
    one, other = first.info, second.info
    again = "Run one of them again to match."
    # Numbered versions of a suite share their tasks. Two versions of a file need share nothing but their ids.
    numbered = one.numbered_version and other.numbered_version
    versions = ("", "") if numbered else (one.setup.suite_version, other.setup.suite_version)
    for what, ours, theirs, remedy in (
        ("suites", one.setup.suite, other.setup.suite, again),
        ("versions of the suite", *versions, again),
        ("rules", one.setup.rules, other.setup.rules, "Give --rules to grade both alike."),
        ("rewards", one.options.reward, other.options.reward, again),
    ):
        if ours != theirs:
            raise UsageError(
                f"The runs have different {what}, so their scores don't mean the same: "
                f"{ours} in {first.folder}, {theirs} in {second.folder}. {remedy}"
            )


def other_differences(runs: Sequence[SavedRun]) -> dict[str, list[Any]]:
    """What else, besides the agent, may account for a difference."""
    settings = [
        {"charts": run.info.setup.charts, "server": run.info.setup.server, "played_under": run.played_under}
        | {"suite_version": run.info.setup.suite_version}
        | {name: getattr(run.info.options, name) for name in _CONDITIONS}
        | run.info.player.model_dump(include={"timeout", "max_calls"})
        | run.info.player.sampling
        for run in runs
    ]
    values = {name: [each.get(name) for each in settings] for one in settings for name in one}
    return {name: each for name, each in values.items() if each.count(each[0]) < len(each)}


def _side(run: SavedRun, summary: Summary, unpaired: int) -> dict[str, Any]:
    return {
        "folder": str(run.folder),
        "agent": run.info.player.name,
        "episodes": summary.episodes,
        "errors": summary.errors,
        "unpaired_tasks": unpaired,
        "regraded": summary.regraded,
    }


def _difference(
    pairs: Sequence[_Pair], interval: Callable[[list[float]], Estimate] = paired_difference
) -> dict[str, Any]:
    before = [pair.first.reward / pair.first.episodes for pair in pairs]
    after = [pair.second.reward / pair.second.episodes for pair in pairs]
    estimate = interval([second - first for first, second in zip(before, after, strict=True)])
    return {
        "tasks": len(pairs),
        "first": fmean(before),
        "second": fmean(after),
        "difference": estimate.value,
        "interval": [estimate.low, estimate.high],
    }


def _flip(pair: _Pair) -> dict[str, Any]:
    counts = {
        side: {"passed": score.passes, "episodes": score.episodes}
        for side, score in (("first", pair.first), ("second", pair.second))
    }
    return {"task_id": pair.task_id, "change": "better" if pair.gain > 0 else "worse", **counts}
