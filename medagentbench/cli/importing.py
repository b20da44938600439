"""The `import` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from medagentbench.ehr.importer.build import ImportReport


def import_charts(
    paths: Annotated[list[Path], typer.Argument(help="NDJSON (plain or .gz), Bundles, resources, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The store to write. Pass it to --ehr.", metavar="FILE")],
) -> None:
    """Build a store from FHIR R4 files."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    from medagentbench.ehr.importer.build import import_files

    stages: dict[str, TaskID] = {}
    with Progress(console=Console(stderr=True)) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in stages:
                stages[stage] = bars.add_task(stage)
                if not bars.console.is_terminal:
                    bars.console.print(f"{stage}...")
            bars.update(stages[stage], completed=done, total=total)

        report = import_files(paths, out, show)
    typer.echo("\n".join(_summary(report, out)))


def _summary(report: "ImportReport", out: Path) -> list[str]:
    lines = [f"Imported {sum(report.counts.values()):,} resources into {out}"]
    lines += [f"{count:>12,}  {name}" for name, count in report.counts.items()]
    lines += [f"Skipped {line}" for line in report.skipped_files]
    if report.replaced:
        lines.append(f"{report.replaced:,} replaced by a later version with the same id")
    if report.ids_made:
        lines.append(f"{report.ids_made:,} had no id and were given one")
    if report.empty_entries:
        lines.append(f"{report.empty_entries:,} Bundle entries held no current record and were skipped")
    if report.unresolved:
        lines.append(
            f"{report.unresolved:,} references match no single resource and were left as they are, "
            f"such as {report.unresolved_example}"
        )
    return lines
