"""`medagentbench fetch`."""

from pathlib import Path
from typing import Annotated

import typer


def fetch(out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to put them in.")]) -> None:
    """Download the published files, for use offline."""
    from medagentbench.tasks.paper import files

    files.fetch(out)
    typer.echo(f"The published files are in {out}. To use them, set MEDAGENTBENCH_DATA={out.resolve()}")
