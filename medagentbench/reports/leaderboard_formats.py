"""A leaderboard for a terminal, as Markdown, as CSV and as a page. In each, a run's name stays text."""

import csv
import io
import re
from collections.abc import Mapping
from decimal import Decimal
from itertools import pairwise
from typing import Any

from rich.console import Group, RenderableType

from medagentbench.printable import printable
from medagentbench.reports import cost_plot, wording
from medagentbench.reports.output import render
from medagentbench.reports.terminal import plain, table
from medagentbench.reports.wording import counted, percent, points, span

Board = Mapping[str, Any]
"""What `leaderboard` returns."""

_RUNS_ACROSS = 3
_NAME_CHARS = 14  # A longer one is folded, which leaves room for the titles.
_FORMULA = re.compile(r"\s*[=+\-@]")


def for_terminal(board: Board) -> RenderableType:
    """The scores by family or level are too wide for a terminal, so they follow with a column for each run."""
    rows = [{"Run": f"{row['rank']}. {row['name']}"} | _cells(board, row) for row in board["runs"]]
    ranking = table(list(rows[0]), [list(row.values()) for row in rows])
    ranking.collapse_padding = True
    for column in ranking.columns[1:]:
        column.no_wrap = True
    parts: list[RenderableType] = [plain(_title(board), "bold"), "", ranking, ""]
    for start in range(0, len(rows), _RUNS_ACROSS):
        some = board["runs"][start : start + _RUNS_ACROSS]
        headers = [board["by"].title(), *(printable(row["name"]) for row in some)]
        scores = [[title, *(_score(row, name) for row in some)] for name, title in board["groups"].items()]
        breakdown = table(headers, scores)
        for column in breakdown.columns[1:]:
            column.max_width = _NAME_CHARS
        parts += [breakdown, ""]
    return Group(*parts, *map(plain, [*_neighbours(board), *_notes(board)]))


def as_markdown(board: Board) -> str:
    rows = _wide_rows(board)
    header, *body = (" | ".join(map(_escaped, cells)) for cells in [[name for name, _ in rows[0]], *map(_texts, rows)])
    rule = " | ".join("---" if name == "Run" else "---:" for name, _ in rows[0])
    lines = [f"**{_escaped(_title(board))}**", "", *(f"| {line} |" for line in (header, rule, *body)), ""]
    return "\n".join([*lines, *(f"- {_escaped(note)}" for note in [*_neighbours(board), *_notes(board)])])


def as_csv(board: Board) -> str:
    rows = [_csv_row(board, row) for row in board["runs"]]
    text = io.StringIO()
    csv.writer(text).writerows([map(_inert, rows[0]), *(map(_inert, row.values()) for row in rows)])
    return text.getvalue()


def as_html(board: Board) -> str:
    content = {"title": _title(board), "rows": _wide_rows(board), "notes": [*_neighbours(board), *_notes(board)]}
    return "".join(
        render("leaderboard", **content, plot=cost_plot.cost_plot(board["runs"]), frame=cost_plot, money=_money)
    )


def _title(board: Board) -> str:
    rules = f"{board['rules']} rules{' (regraded)' if board['regraded'] else ''}"
    return f"{counted(len(board['runs']), 'run')} on {board['suite']} (version {board['suite_version']}), {rules}"


def _cells(board: Board, row: Board) -> dict[str, str]:
    """A column that no run has a figure for is left out."""
    cells = {"Score": percent(row["reward"]), "95% interval": span(row["interval"])}
    if board["k"]:
        cells[f"pass^{board['k']}"] = percent(row["pass_hat_k"])
    if any(each["unsafe_writes"] is not None for each in board["runs"]):
        cells["Unsafe"] = "n/a" if row["unsafe_writes"] is None else f"{row['unsafe_writes']:,}"
    if any(map(_tokens, board["runs"])):
        cells["Tokens"] = _rounded(_tokens(row)) if _tokens(row) else "n/a"
    if any(each["cost"] is not None for each in board["runs"]):
        cells["Cost"] = _money(row["cost"])
    return cells


def _wide_rows(board: Board) -> list[list[tuple[str, str]]]:
    """For each run, each column's heading and text."""
    return [
        [
            ("Rank", str(row["rank"])),
            ("Run", row["name"]),
            *_cells(board, row).items(),
            ("Episodes", f"{row['episodes']:,}"),
            ("Differs from next", "" if row["lead"] is None else "yes" if row["lead"]["differs"] else "not shown"),
            *((title, _score(row, name)) for name, title in board["groups"].items()),
        ]
        for row in board["runs"]
    ]


def _texts(row: list[tuple[str, str]]) -> list[str]:
    return [text for _, text in row]


def _score(row: Board, group: str) -> str:
    return percent(row["scores"].get(group))


def _tokens(row: Board) -> int:
    return sum(filter(None, row["tokens"].values()))


def _rounded(count: int) -> str:
    size, letter = next(each for each in ((1e9, "B"), (1e6, "M"), (1e3, "k"), (0, "")) if count >= each[0])
    return f"{count / size:.1f}{letter}" if size else str(count)


def _money(cost: float | None) -> str:
    if cost is None:
        return "n/a"
    return f"{cost:,.2f}" if cost >= 1 else format(Decimal(f"{cost:.3g}"), "f")


def _neighbours(board: Board) -> list[str]:
    lines = []
    for row, below in pairwise(board["runs"]):
        if lead := row["lead"]:
            interval = " to ".join(map(points, lead["interval"]))
            finding = "they differ" if lead["differs"] else "no difference is shown"
            said = f"{points(lead['difference'])} points ({interval}) on {counted(lead['tasks'], 'task')}; {finding}"
        else:
            said = "no task was scored in both"
        lines.append(f"{row['name']} against {below['name']}: {said}.")
    return lines


def _notes(board: Board) -> list[str]:
    notes = [] if board["same_tasks"] else ["Warning: the runs were not all scored on the same tasks."]
    for row in board["runs"]:
        gaps = [f"{counted(row['errors'], 'error')} left out"] if row["errors"] else []
        gaps += [f"{counted(row['missing'], 'episode')} to go"] if row["missing"] else []
        gaps += ["no cost without --price"] if row["cost"] is None and _tokens(row) else []
        notes += [f"{row['name']}: {'; '.join(gaps)}."] if gaps else []
    return notes + wording.differences(board["other_differences"])


def _escaped(text: str) -> str:
    """Also of what would become a link, or begin a list or a heading."""
    return re.sub(r"[\\`*_\[\]<>|&~#$@]|:(?=//)|(?<=www)\.|^[-+](?= )", r"\\\g<0>", printable(text))


def _csv_row(board: Board, row: Board) -> dict[str, object]:
    lead = row["lead"] or {}
    low, high = row["interval"] or (None, None)
    lead_low, lead_high = lead.get("interval", (None, None))
    return {
        "rank": row["rank"],
        "run": row["name"],
        "score": row["reward"],
        "score_low": low,
        "score_high": high,
        **{key: row[key] for key in ("pass_rate", "tasks", "episodes", "errors", "missing")},
        "k": board["k"],
        **{key: row[key] for key in ("pass_hat_k", "unsafe_writes")},
        **{f"{part}_tokens": count for part, count in row["tokens"].items()},
        **{key: row[key] for key in ("cached_tokens", "reasoning_tokens", "cost", "cost_per_episode", "cost_from")},
        "lead": lead.get("difference"),
        "lead_low": lead_low,
        "lead_high": lead_high,
        "differs_from_next": lead.get("differs"),
        **{f"{board['by']}_{name}": row["scores"].get(name) for name in board["groups"]},
        "folder": row["folder"],
    }


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe comes first."""
    if not isinstance(cell, str):
        return cell
    # Some split a line at semicolons, whatever the quotes.
    text = re.sub(r"""(?<=;)(?=[\s"]*[=+\-@])""", "'", printable(cell))
    return f"'{text}" if _FORMULA.match(text) else text
