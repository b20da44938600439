"""The `medagentbench` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import io
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from medagentbench.cli.check import check
from medagentbench.cli.export import export
from medagentbench.cli.fetch import fetch
from medagentbench.cli.importing import import_charts
from medagentbench.cli.openenv import openenv
from medagentbench.cli.play import play
from medagentbench.cli.replay import replay
from medagentbench.cli.report import compare, report
from medagentbench.cli.run import run
from medagentbench.cli.serve import serve
from medagentbench.cli.workbench import mcp, workbench
from medagentbench.errors import MedAgentBenchError, UsageError
from medagentbench.printable import printable


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """An error that was raised on purpose is one line and an exit code, with no traceback."""
        try:
            return super().invoke(ctx)
        except MedAgentBenchError as error:
            typer.echo("Error: " + printable(str(error), keep="\n"), err=True)
            raise typer.Exit(2 if isinstance(error, UsageError) else 1) from None


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
app.command()(run)
app.command()(play)
app.command()(check)
app.command()(report)
app.command()(compare)
app.command()(replay)
app.command()(export)
app.command()(serve)
app.command()(openenv)
app.command("import")(import_charts)
app.command()(fetch)
app.command()(mcp)
app.command()(workbench)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"medagentbench {version('medagentbench')}")
        raise typer.Exit


@app.callback()
def _describe(
    version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True, help="Show the version."),
) -> None:
    """Test and train language-model agents on clinical work in a FHIR health record."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A name outside the console's encoding must not end a run.
            stream.reconfigure(errors="backslashreplace")
    app(prog_name="medagentbench")
