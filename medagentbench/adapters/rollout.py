"""What every adapter does around an episode: say what the benchmark is, and record the outcome."""

import multiprocessing
import sys
from collections.abc import Sequence
from dataclasses import replace

from medagentbench.benchmark import Benchmark
from medagentbench.chat.episode import Episode
from medagentbench.core.environment import Setup
from medagentbench.core.verdict import Verdict
from medagentbench.runs.harness_record import HarnessRecord

CUT_SHORT = "The harness cut the rollout short"
PROMPT_CHANGED = "the harness changed the prompt"
LIMIT_REACHED = "a limit set in the harness ended episodes"


def tell(line: str) -> None:
    """Harnesses filter logs by their own name, so write to the terminal. Their workers would only repeat it."""
    if multiprocessing.parent_process() is None:
        print(f"medagentbench: {line}", file=sys.stderr)


def announce(setup: Setup) -> None:
    tell(setup.banner)
    for warning in setup.warnings:
        tell(f"Warning: {warning}")


async def record_of(
    benchmark: Benchmark, episode: Episode, temperature: float | None = None, caveats: Sequence[str] = ()
) -> HarnessRecord:
    """Grade a finished episode. `caveats` are the harness's own reasons that it is not comparable to the paper."""
    setup = benchmark.setup
    setup = replace(setup, not_comparable_because=(*setup.not_comparable_because, *caveats))
    try:
        verdict = await benchmark.grade(episode)
        evidence = None if verdict.reward is None else await benchmark.evidence(episode)
    except Exception as fault:  # Under v0 it would stop the whole run.
        episode.fail(fault)
        verdict, evidence = Verdict.error(setup.rules, episode.detail), None
    return HarnessRecord(episode.task, verdict, setup, evidence, temperature)


def cause_of_error(record: HarnessRecord) -> str:
    return " ".join(reason.message for reason in record.verdict.reasons)
