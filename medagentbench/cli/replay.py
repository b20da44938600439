"""`medagentbench replay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from medagentbench.cli.flags import option_flags

if TYPE_CHECKING:
    from medagentbench.options import Options


@option_flags()
def replay(
    file: Annotated[Path, typer.Argument(help="Lines of {task_id, replies}, or a run's folder.")], options: "Options"
) -> None:
    """Play recorded replies and print their verdicts.

    A run.json beside the file supplies the options that no flag gives.
    """
    import asyncio

    if asyncio.run(_count_errors_in_replay(file, options)):
        raise typer.Exit(1)


async def _count_errors_in_replay(file: Path, given: "Options") -> int:
    import asyncio
    import json

    from medagentbench.benchmark import Benchmark
    from medagentbench.cli.startup import announce, closing, note
    from medagentbench.errors import UsageError
    from medagentbench.runs.reader import EPISODES_FILE, RUN_FILE
    from medagentbench.runs.replay import options_for, read_recordings, replay_one, run_beside, with_tasks

    path = file / EPISODES_FILE if file.is_dir() else file
    run = run_beside(path)
    recordings = read_recordings(path, may_be_torn=run is not None and path.name == EPISODES_FILE)
    if run:
        note(f"Using the options in {path.parent / RUN_FILE}.")
    errors = 0
    options = options_for(run, given)
    benchmark = Benchmark(options, _prompted=False)
    async with closing(benchmark):
        announce(benchmark.setup)
        if run and benchmark.options.fhir_api_base != run.options.fhir_api_base:
            note("Warning: the replies were made for another FHIR base. Addresses in them that name it will fail.")
        if run and benchmark.setup.suite_version != run.setup.suite_version:
            note(f"Warning: the replies were made on version {run.setup.suite_version} of suite {run.setup.suite}.")
        if not (selected := list(with_tasks(benchmark, recordings))):
            raise UsageError(f"No line of {path} is for {', '.join(options.tasks or ())}. Give other --tasks.")
        for task, recording in selected:
            result = await replay_one(benchmark, task, recording)
            errors += result["status"] == "error"
            typer.echo(json.dumps(result))
            await asyncio.sleep(0)  # Ctrl-C is only heard at a wait.
    return errors
