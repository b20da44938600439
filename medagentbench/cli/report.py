"""`report` and `compare`: read saved runs."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from medagentbench.errors import UsageError

if TYPE_CHECKING:
    from rich.console import RenderableType

    from medagentbench.runs.saved_run import SavedRun

_AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object in place of the tables.")]
_Rules = Annotated[
    str | None, typer.Option(metavar="paper|clinical", help="Grade again by these rules, with no model or server.")
]
_File = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Grade again by the evals that this benchmark file has now.")
]
_JudgeModel = Annotated[str | None, typer.Option(help="With --benchmark, the judge of a new or edited assert.")]
_JudgeBaseUrl = Annotated[str | None, typer.Option(help="Its endpoint, which is sent all evidence.")]


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="What run, medarc-eval, prime eval or vf-eval saved.")],
    as_json: _AsJson = False,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page with every transcript.")] = None,
    rules: _Rules = None,
    benchmark: _File = None,
    judge_model: _JudgeModel = None,
    judge_base_url: _JudgeBaseUrl = None,
) -> None:
    """Show the scores, intervals and failures of a saved run."""
    from medagentbench.reports.summary import Summary
    from medagentbench.reports.terminal import full_report

    run = _open(folder, rules=rules, benchmark=benchmark, judge_model=judge_model, judge_base_url=judge_base_url)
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
    benchmark: _File = None,
    judge_model: _JudgeModel = None,
    judge_base_url: _JudgeBaseUrl = None,
) -> None:
    """Show the paired difference between two runs."""
    from medagentbench.reports.comparison import compare_runs
    from medagentbench.reports.terminal import comparison_report

    grading = {"rules": rules, "benchmark": benchmark, "judge_model": judge_model, "judge_base_url": judge_base_url}
    _show(compare_runs(_open(first, **grading), _open(second, **grading)), as_json, comparison_report)


def _open(folder: Path, **grading: object) -> "SavedRun":
    from medagentbench.options import Options
    from medagentbench.runs.saved_run import graded_by_file, open_run

    options = Options(**grading)
    if options.benchmark and options.rules:
        raise UsageError("A benchmark file has its own checks. Leave out --rules.")
    if (options.judge_model and not options.benchmark) or (options.judge_base_url and not options.judge_model):
        raise UsageError("A judge is asked only about a file's asserts. Give --benchmark and --judge-model together.")
    run = open_run(folder, options.rules)
    return graded_by_file(run, options) if options.benchmark else run


def _show(result: dict[str, Any], as_json: bool, render: "Callable[[dict[str, Any]], RenderableType]") -> None:
    from rich.console import Console

    if as_json:
        typer.echo(json.dumps(result, indent=2))
    else:
        Console().print(render(result))
