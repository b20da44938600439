"""`medagentbench check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from medagentbench.cli.flags import NumTasks, option_flags

if TYPE_CHECKING:
    from medagentbench.options import Options

_OF_AN_ENDLESS_SUITE = 100


@option_flags("tasks", "level", "seed", "suite_version")
def check(
    suite: Annotated[str, typer.Argument(metavar="SUITE|FILE", help="A suite's name, or a benchmark file.")],
    options: "Options",
    num_tasks: NumTasks = None,
) -> None:
    """Test a suite's reward, or look for mistakes in a benchmark file.

    The reference must pass, flawed agents must not, outcomes must vary, and tasks must rebuild from their ids.
    """
    import asyncio

    from medagentbench.printable import printable

    if Path(suite).is_file() or Path(suite).suffix in (".yaml", ".yml", ".json"):
        from medagentbench.tasks.files.check import check_file

        problems = asyncio.run(check_file(Path(suite)))
    else:
        from medagentbench.cli.suite_check import check_suite

        given = {"suite": suite, "train_size": num_tasks or _OF_AN_ENDLESS_SUITE, "reward": "partial"}
        findings = asyncio.run(check_suite(options.model_copy(update=given), num_tasks))
        for finding in findings:
            typer.echo(printable(f"{'ok  ' if finding.is_met else 'FAIL'}  {finding.family}: {finding.text}"))
        problems = [problem for finding in findings for problem in finding.problems]
    for problem in problems:
        typer.echo(printable(problem))
    typer.echo(f"{len(problems)} problem{'s' * (len(problems) != 1)} found.")
    if problems:
        raise typer.Exit(1)
