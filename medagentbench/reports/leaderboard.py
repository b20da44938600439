"""Any number of runs, ranked. Each row has its run's own figures, and is paired task by task with the next.

board = leaderboard(runs, prices_for(runs, ["gpt-4o=2.5,10"]))
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from medagentbench.errors import UsageError
from medagentbench.reports import wording
from medagentbench.reports.comparison import difference_between, other_differences, refuse_unlike
from medagentbench.reports.prices import Price
from medagentbench.reports.summary import Summary, natural_order
from medagentbench.runs.saved_run import SavedRun

_AS_REPORTED = (
    *("agent", "tasks", "episodes", "errors", "missing", "reward", "pass_rate", "unsafe_writes"),
    *("tokens", "cached_tokens", "reasoning_tokens"),
)


class _Entry(NamedTuple):
    run: SavedRun
    price: Price | None
    summary: Summary
    figures: wording.Figures


def leaderboard(
    runs: Sequence[SavedRun], prices: Sequence[Price | None], by: Literal["family", "level"] | None = None
) -> dict[str, Any]:
    """The object that `compare --json` prints of it."""
    refuse_unlike(runs)
    entries = []
    for run, price in zip(runs, prices, strict=True):
        summary = Summary(run.episodes())
        entries.append(_Entry(run, price, summary, summary.to_json(run.info)))
    entries.sort(key=lambda entry: -_score(entry))
    has_levels = any(entry.figures["by_level"] for entry in entries)
    if by == "level" and not has_levels:
        raise UsageError("These tasks have no levels. Leave out --by, or give --by family.")
    by = by or ("level" if has_levels else "family")
    groups = {name: _title(entry.figures, by, name) for entry in entries for name in entry.figures[f"by_{by}"]}
    k = _common_k(entries)
    rows = [
        {
            "rank": 1 + sum(_score(other) > _score(entry) + 1e-9 for other in entries),
            "name": _name(entry, entries),
            "folder": str(entry.run.folder),
            **{key: entry.figures[key] for key in _AS_REPORTED},
            "interval": entry.figures["intervals"]["reward"],
            "scores": {name: row["reward"] for name, row in entry.figures[f"by_{by}"].items()},
            "pass_hat_k": entry.figures["pass_hat_k"].get(str(k)),
            **_cost(entry),
            "lead": below and _lead(entry, below),
        }
        for entry, below in zip(entries, [*entries[1:], None], strict=True)
    ]
    versions = dict.fromkeys(run.info.setup.suite_version for run in runs)
    return {
        "suite": runs[0].info.setup.suite,
        "suite_version": " and ".join(versions),
        "rules": runs[0].info.setup.rules,
        "regraded": any(entry.summary.regraded for entry in entries),
        "by": by,
        "groups": {name: groups[name] for name in sorted(groups, key=natural_order)},
        "k": k,
        "same_tasks": len({frozenset(entry.summary.scored) for entry in entries}) == 1,
        "runs": rows,
        "other_differences": other_differences([entry.run for entry in entries]),
    }


def _score(entry: _Entry) -> float:
    """A run with nothing scored comes last."""
    return -1.0 if entry.summary.reward is None else entry.summary.reward


def _title(figures: wording.Figures, by: str, name: str) -> str:
    return f"Level {name}" if by == "level" else wording.family_title(figures, name)


def _common_k(entries: Sequence[_Entry]) -> int | None:
    """The largest that every run with repeats has."""
    sizes = [set(entry.figures["pass_hat_k"]) for entry in entries if entry.figures["pass_hat_k"]]
    return max(map(int, set.intersection(*sizes))) if sizes else None


def _name(entry: _Entry, entries: Sequence[_Entry]) -> str:
    """Its agent, with as much of its folder as tells it from that agent's other runs."""
    agent, folder = entry.run.info.player.name, entry.run.folder
    namesakes = [other.run.folder for other in entries if other is not entry and other.run.info.player.name == agent]
    if not namesakes:
        return agent
    return f"{agent} ({folder if any(other.name == folder.name for other in namesakes) else folder.name})"


def _cost(entry: _Entry) -> dict[str, Any]:
    """A cost that covers only some episodes would flatter the run, so it is none."""
    cost, source = entry.figures["cost"], "provider"
    if (unpriced := entry.summary.tokens_without_cost).total():
        source = "prices" if cost is None else "provider and prices"
        cost = None if entry.price is None else (cost or 0) + entry.price.of(unpriced)
    episodes = entry.summary.episodes
    return {
        "cost": cost,
        "cost_per_episode": cost / episodes if cost is not None and episodes else None,
        "cost_from": None if cost is None else source,
    }


def _lead(entry: _Entry, below: _Entry) -> dict[str, Any] | None:
    if (paired := difference_between(below.summary, entry.summary)) is None:
        return None
    low, high = paired["interval"]
    return {key: paired[key] for key in ("tasks", "difference", "interval")} | {"differs": not low <= 0 <= high}
