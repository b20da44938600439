"""`report` and `compare`: read saved runs."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from rich.console import RenderableType

    from medagentbench.runs.saved_run import SavedRun

_AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of the tables.")]
_Rules = Annotated[
    str | None, typer.Option(metavar="paper|clinical", help="Grade again by these rules, with no model or server.")
]


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What run, medarc-eval, prime eval or vf-eval saved.")],
    as_json: _AsJson = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page with every transcript.")] = None,
    rules: _Rules = None,
) -> None:
    """Show the scores, intervals and failures of a saved run."""
    from medagentbench.reports.summary import Summary
    from medagentbench.reports.terminal import full_report

    run = _open(folder, rules)
    if html is None:
        figures = Summary(run.episodes()).to_json(run.info)
    else:
        from medagentbench.reports.html_report import write_html_report

        figures = write_html_report(run, html)
    _show(figures, as_json, full_report)
    if html is not None:
        typer.echo(f"Wrote {html}", err=True)


def compare(
    first: Annotated[Path, typer.Argument(metavar="FIRST", help="The folder of the run to measure against.")],
    second: Annotated[Path, typer.Argument(metavar="SECOND", help="The folder of the other run.")],
    as_json: _AsJson = False,
    rules: _Rules = None,
) -> None:
    """Show the paired difference between two runs."""
    from medagentbench.reports.comparison import compare_runs
    from medagentbench.reports.terminal import comparison_report

    _show(compare_runs(_open(first, rules), _open(second, rules)), as_json, comparison_report)


def _open(folder: Path, rules: str | None) -> "SavedRun":
    from medagentbench.options import Options
    from medagentbench.runs.saved_run import open_run

    return open_run(folder, Options(rules=rules).rules)


def _show(result: dict[str, Any], as_json: bool, render: "Callable[[dict[str, Any]], RenderableType]") -> None:
    from rich.console import Console

    if as_json:
        typer.echo(json.dumps(result, indent=2))
    else:
        Console().print(render(result))
