"""The `import` command."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer


def import_charts(
    paths: Annotated[
        list[Path], typer.Argument(help="NDJSON (plain or .gz), Bundles, resources, or folders or zips of them.")
    ],
    out: Annotated[Path, typer.Option(help="The store to write. Pass it to --ehr.", metavar="FILE")],
) -> None:
    """Build a store from FHIR R4 files."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    from medagentbench.ehr.importer.build import import_files

    stages: dict[str, TaskID] = {}
    with _unwinding_on_sigterm(), Progress(console=Console(stderr=True)) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
                if not bars.console.is_terminal:
                    bars.console.print(f"{stage}...")
            bars.update(stages[stage], completed=done, total=total)

        report = import_files(paths, out, show)
    typer.echo(f"Imported {sum(report.counts.values()):,} resources into {out}")
    typer.echo("\n".join([*(f"{count:>12,}  {name}" for name, count in report.counts.items()), *report.notes()]))
    for warning in report.warnings():
        typer.echo(f"Warning: {warning}", err=True)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """So that the unfinished store is removed."""
    before = signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
