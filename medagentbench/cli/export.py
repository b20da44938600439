"""`medagentbench export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from medagentbench.cli.flags import OPTION_FLAGS, NumTasks, option_flags

if TYPE_CHECKING:
    from medagentbench.options import Options


@option_flags(*(name for name in OPTION_FLAGS if not name.startswith(("benchmark", "judge_"))))
def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSONL file to write.")],
    options: "Options",
    num_tasks: NumTasks = None,
) -> None:
    """Write the reference agent's transcripts, for fine-tuning."""
    import asyncio

    asyncio.run(_export(options, num_tasks, out))


async def _export(options: "Options", limit: int | None, out: Path) -> None:
    from itertools import islice

    from medagentbench.benchmark import Benchmark
    from medagentbench.cli.startup import announce, closing, note
    from medagentbench.runs.export import export_transcripts
    from medagentbench.runs.jobs import count_tasks

    benchmark = Benchmark(options)
    async with closing(benchmark):
        announce(benchmark.setup)
        if not benchmark.setup.suite.endswith("train"):
            note(
                "Warning: these tasks are for evaluation. For data to train on, give --suite train or workflows-train."
            )
        count = count_tasks(benchmark, limit)
        await export_transcripts(benchmark, islice(benchmark.stream(), count), out)
    note(f"Wrote {count:,} transcripts to {out}.")
