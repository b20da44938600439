"""Figures as text for a terminal. Names and messages come from files and models, so none is read as markup.

Console().print(score_table(figures))
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from medagentbench.printable import printable
from medagentbench.reports import wording
from medagentbench.reports.wording import Figures, counted, percent, points, span


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def table(headers: Sequence[str], *sections: Iterable[Sequence[str]]) -> Table:
    """Names in the first column, figures in the rest."""
    grid = Table(box=box.HORIZONTALS, show_edge=False, pad_edge=False)
    for number, header in enumerate(headers):
        heading = Text("\n").join(map(plain, header.split("\n")))
        grid.add_column(heading, justify="right" if number else "left", overflow="fold")
    for section in sections:
        for cells in section:
            grid.add_row(*map(plain, cells))
        grid.add_section()
    return grid


def score_table(figures: Figures) -> RenderableType:
    """The score of each family and of the whole, which is what a run ends with."""

    def cells(name: str, row: Figures) -> tuple[str, ...]:
        floor = percent(row["do_nothing_floor"])
        return name, f"{row['episodes']:,}", percent(row["reward"]), span(row["interval"]), floor

    families = [cells(wording.family_title(figures, name), row) for name, row in figures["by_family"].items()]
    levels = [cells(*each) for each in wording.levels(figures).items()]
    splits = [cells(*each) for each in wording.splits(figures).items()]
    floors = {"Overall": percent(figures["do_nothing_floor"])}
    totals = [
        (rate.label, f"{rate.episodes:,}", percent(rate.value), span(rate.interval), floors.get(rate.label, ""))
        for rate in wording.headline_rates(figures)
    ]
    columns = 4 if figures["do_nothing_floor"] is None else 5
    headers = ("Family", "Episodes", "Score", "95% interval", "Do-nothing\nfloor")[:columns]
    return Group(
        plain(f"{figures['agent'] or 'Run'} on {wording.subject(figures)}", "bold"),
        "",
        table(headers, *([row[:columns] for row in rows] for rows in (families, levels, splits, totals))),
        "",
        plain(wording.extent(figures), "red" if figures["errors"] or figures["missing"] else ""),
        plain(wording.comparability(figures)),
    )


def _branch_table(figures: Figures) -> RenderableType:
    if not figures["by_branch"]:
        return plain("No episode of this run has a branch.")
    sections = [
        [
            (f"{family}, {name}", f"{row['episodes']:,}", percent(row["reward"]), span(row["interval"]))
            for name, row in branches.items()
        ]
        for family, branches in figures["by_branch"].items()
    ]
    return table(("Branch", "Episodes", "Score", "95% interval"), *sections)


def full_report(figures: Figures, branches: bool = False) -> RenderableType:
    parts = [score_table(figures)]
    if branches:
        parts += ["", _branch_table(figures)]
    if figures["paper"]:
        keys = ("reward", "query_success_rate", "action_success_rate")
        ours = [("This run", *(percent(figures[key]) for key in keys))]
        theirs = [(row["model"], *(percent(row[key]) for key in keys)) for row in figures["paper"]]
        parts += ["", table(("Beside the paper", "Overall", "Query", "Action"), ours, theirs)]
    if figures["tasks_at_k"]:
        repeats = [
            (k, f"{tasks:,}", percent(figures["pass_at_k"][k]), percent(figures["pass_hat_k"][k]))
            for k, tasks in figures["tasks_at_k"].items()
        ]
        parts += ["", table(("k", "Tasks", "pass@k (any passes)", "pass^k (all pass)"), repeats)]
    if mixed := wording.mixed_groups(figures):
        families = len(figures["mixed_groups"])
        sections = mixed[:families], mixed[families:-1], mixed[-1:]
        parts += ["", table(("Family", "Groups", "With mixed rewards"), *sections)]
    if figures["failures_by_reason"]:
        failures = [(code, f"{count:,}") for code, count in figures["failures_by_reason"].items()]
        parts += ["", table(("Reason for failing", "Episodes"), failures)]
    notes = [f"Unsafe writes: {wording.unsafe_writes(figures)}", f"Tokens: {wording.tokens(figures)}"]
    notes += [f"Refused: {figures['refused']:.2f} an episode"] if figures["refused"] else []
    notes += wording.cautions(figures)
    return Group(*parts, "", *map(plain, notes))


def comparison_report(comparison: Mapping[str, Any]) -> RenderableType:
    def cells(name: str, row: Mapping[str, Any]) -> tuple[str, ...]:
        interval = " to ".join(map(points, row["interval"]))
        scores = percent(row["first"]), percent(row["second"])
        return name, f"{row['tasks']:,}", *scores, points(row["difference"]), interval

    families = [cells(name, row) for name, row in comparison["by_family"].items()]
    totals = [cells("Overall", comparison), *(cells(kind.title(), row) for kind, row in comparison["by_kind"].items())]
    regraded = " (regraded)" if comparison["runs"][0]["regraded"] else ""
    title = f"{comparison['suite']} (version {comparison['suite_version']}), {comparison['rules']} rules{regraded}"
    return Group(
        plain(f"Two runs on {title}", "bold"),
        *map(_describe_side, ("First", "Second"), comparison["runs"]),
        *map(plain, wording.differences(comparison["other_differences"])),
        "",
        table(("Family", "Tasks", "First", "Second", "Difference", "95% interval"), families, totals),
        "",
        plain(_conclusion(comparison), "bold"),
        *(_flipped(comparison["flipped"], change) for change in ("better", "worse")),
    )


def _describe_side(side: str, run: Mapping[str, Any]) -> Text:
    line = f"{side}: {run['agent']} in {run['folder']}, {counted(run['episodes'], 'episode')} scored"
    if run["errors"]:
        line += f", {counted(run['errors'], 'error')} left out"
    if run["unpaired_tasks"]:
        line += f"; left out as the other run has no score for them: {counted(run['unpaired_tasks'], 'task')}"
    return plain(line)


def _conclusion(comparison: Mapping[str, Any]) -> str:
    low, high = comparison["interval"]
    if low <= 0 <= high:
        return "The interval includes 0: these tasks don't show that either run is better."
    direction = "higher" if low > 0 else "lower"
    return (
        f"The second run scores {100 * abs(comparison['difference']):.1f} points {direction}; the interval excludes 0."
    )


def _flipped(flipped: Sequence[Mapping[str, Any]], change: str) -> Text:
    names = []
    for flip in flipped:
        if flip["change"] == change:
            counts = " to ".join("{passed}/{episodes}".format_map(flip[side]) for side in ("first", "second"))
            repeated = flip["first"]["episodes"] + flip["second"]["episodes"] > 2
            names.append(f"{flip['task_id']} ({counts})" if repeated else flip["task_id"])
    listed = f": {', '.join(names)}" if names else "."
    return plain(f"{change.title()} in the second run, {counted(len(names), 'task')}{listed}")
