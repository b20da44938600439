"""`medagentbench run`: what it does and says, from the start-up line to the score."""

import asyncio
import gc
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

import typer
from rich.console import Console

from medagentbench.benchmark import Benchmark
from medagentbench.cli.progress import RunProgress
from medagentbench.cli.run_agents import Choice, open_agent, options_for
from medagentbench.cli.startup import announce, closing, note
from medagentbench.fhir.validation import model_of
from medagentbench.options import Options
from medagentbench.reports.summary import Summary
from medagentbench.reports.terminal import score_table
from medagentbench.reports.wording import Figures, cautions
from medagentbench.runs.folder import RunFolder, version_to_resume
from medagentbench.runs.jobs import jobs_for, run_episodes
from medagentbench.runs.plan import plan_run
from medagentbench.runs.records import RunInfo, SavedEpisode
from medagentbench.starting import collector_paused

_OFTEN_WRITTEN = ("Observation", "MedicationRequest", "ServiceRequest")


class Schedule(NamedTuple):
    num_tasks: int | None
    rollouts: int
    concurrency: int
    out: Path | None


async def evaluate(options: Options, choice: Choice, schedule: Schedule) -> Figures:
    benchmark = await _benchmark(options_for(choice, options), schedule.out)
    async with closing(benchmark), open_agent(choice, benchmark) as (agent, described):
        run = plan_run(benchmark, described, schedule.num_tasks, schedule.rollouts)
        announce(run.setup)
        summary = Summary()
        with _saving(run, schedule.out, summary) as (folder, done), RunProgress(summary, run.planned) as progress:

            def save(saved: SavedEpisode) -> None:
                if folder:
                    folder.append(saved)
                summary.add(saved)
                progress.advance(saved)

            jobs = jobs_for(islice(benchmark.stream(), run.num_tasks), run.rollouts, done)
            with _fewer_pauses():
                await run_episodes(benchmark, agent, jobs, save, schedule.concurrency)
    return summary.to_json(run)


async def _benchmark(options: Options, out: Path | None) -> Benchmark:
    """A saved run goes on under its own version of the suite."""
    with collector_paused():  # It imports the suite.
        benchmark = Benchmark(options)
    if out and options.suite_version is None and (saved := version_to_resume(out)):
        suite, version = saved
        if suite == benchmark.setup.suite and str(version) != benchmark.setup.suite_version:
            await benchmark.close()
            return Benchmark(options.model_copy(update={"suite_version": version}))
    return benchmark


def show(figures: Figures, as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(figures, indent=2))
    else:
        Console().print(score_table(figures))
    for caution in cautions(figures):
        note(caution)


def shortfall(figures: Figures, fail_under: float | None) -> str | None:
    """Why the run should exit 1, if it should."""
    if figures["errors"]:
        return f"Episodes that ended in an error and are not scored: {figures['errors']:,}."
    # Rounded, since a mean of exactly 0.7 can come out a hair under it.
    if fail_under is not None and not round(figures["reward"], 9) >= fail_under:
        return f"The mean reward, {figures['reward']:g}, is under {fail_under:g}."
    return None


@contextmanager
def _fewer_pauses() -> Iterator[None]:
    """Whatever holds up the event loop holds up every episode."""
    # Full collections need not walk the libraries again and again.
    gc.freeze()
    # By then the first calls have been sent, and the model has yet to answer them.
    loading = asyncio.get_running_loop().call_later(0.08, lambda: list(map(model_of, _OFTEN_WRITTEN)))
    try:
        yield
    finally:
        loading.cancel()
        gc.unfreeze()


@contextmanager
def _saving(
    run: RunInfo, out: Path | None, summary: Summary
) -> Iterator[tuple[RunFolder | None, set[tuple[str, int]]]]:
    """The open folder, and what it holds already. Only a scripted agent's episodes cost nothing to lose."""
    if out is None and run.player.agent:
        yield None, set()
        return
    with RunFolder(out or _new_folder(run)) as folder:
        done = folder.resume(run, on_kept=summary.add)
        note(
            f"Resuming {folder.path}: {len(done):,} of {run.planned:,} are done."
            if done
            else f"Saving to {folder.path}."
        )
        try:
            yield folder, done
        finally:
            if 0 < summary.episodes < run.planned:
                note(f"To finish the run, repeat the command with --out {folder.path}")


def _new_folder(run: RunInfo) -> Path:
    name = re.sub(r"[^\w.-]+", "-", f"{run.setup.suite}-{run.player.name}")[:100]
    # Two runs may start within a second, and the later must not resume the earlier.
    return Path("outputs") / f"{datetime.now().astimezone():%Y%m%d-%H%M%S}-{name}-{token_hex(2)}"
