"""`report` and `compare`: read saved runs."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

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
    branches: Annotated[bool, typer.Option("--branches", help="Also show the score on each branch.")] = False,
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
    _show(figures, as_json, partial(full_report, branches=branches))
    if html is not None:
        typer.echo(f"Wrote {html}", err=True)


def compare(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="The runs. Of two, the first is the one to measure against.")
    ],
    as_json: _AsJson = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print the leaderboard as Markdown.")] = False,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the leaderboard as CSV.")] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it as a page, with score by cost.")] = None,
    by: Annotated[
        Literal["family", "level"] | None,
        typer.Option(help="Its columns of scores. Default: level, if tasks have one."),
    ] = None,
    price: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[RUN=]IN,OUT[,CACHED]",
            help="Prices of a million tokens, where the provider gave no cost. RUN is a model or a folder. Repeatable.",
        ),
    ] = None,
    rules: _Rules = None,
    benchmark: _File = None,
    judge_model: _JudgeModel = None,
    judge_base_url: _JudgeBaseUrl = None,
) -> None:
    """Show the paired difference between two runs, or a leaderboard of any number."""
    from medagentbench.reports import leaderboard_formats as formats
    from medagentbench.reports.comparison import compare_runs
    from medagentbench.reports.leaderboard import leaderboard
    from medagentbench.reports.output import write_file
    from medagentbench.reports.prices import prices_for
    from medagentbench.reports.terminal import comparison_report

    if as_json and markdown:
        raise UsageError("--json and --markdown both print the result. Give one of them.")
    if csv and html and csv.resolve() == html.resolve():
        raise UsageError(f"--csv and --html both name {csv}. Give each a file of its own.")
    grading = {"rules": rules, "benchmark": benchmark, "judge_model": judge_model, "judge_base_url": judge_base_url}
    runs = [_open(folder, **grading) for folder in folders]
    if len(runs) == 2 and not (markdown or csv or html or by or price):
        _show(compare_runs(*runs), as_json, comparison_report)
        return
    board = leaderboard(runs, prices_for(runs, price or []), by)
    for path, flag, render in ((csv, "--csv", formats.as_csv), (html, "--html", formats.as_html)):
        if path:
            write_file(path, flag, [render(board)])
            typer.echo(f"Wrote {path}", err=True)
    if markdown:
        typer.echo(formats.as_markdown(board))
    else:
        _show(board, as_json, formats.for_terminal)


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
