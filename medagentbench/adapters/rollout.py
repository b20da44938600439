"""What every adapter does around an episode: say what the benchmark is, and record the outcome."""

import multiprocessing
import sys
from collections.abc import Sequence
from dataclasses import replace

from medagentbench.benchmark import Benchmark
from medagentbench.core.environment import Setup
from medagentbench.core.session import Session
from medagentbench.core.task import Task
from medagentbench.core.verdict import Verdict
from medagentbench.printable import printable
from medagentbench.runs.harness_record import HarnessRecord
from medagentbench.runs.usage import Usage

CUT_SHORT = "The harness cut the rollout short"
PROMPT_CHANGED = "the harness changed the prompt"
LIMIT_REACHED = "a limit set in the harness ended episodes"


def tell(line: str) -> None:
    """Harnesses filter logs by their own name, so write to the terminal. Their workers would only repeat it."""
    if multiprocessing.parent_process() is None:
        print(f"medagentbench: {printable(line)}", file=sys.stderr)


def announce(setup: Setup) -> None:
    tell(setup.banner)
    for warning in setup.warnings:
        tell(f"Warning: {warning}")


async def record_of(
    benchmark: Benchmark,
    session: Session,
    temperature: float | None = None,
    caveats: Sequence[str] = (),
    usage: Usage | None = None,
) -> HarnessRecord:
    """Grade an ended session. `caveats` are the harness's own reasons that it is not comparable to the paper."""
    setup = benchmark.setup
    setup = replace(setup, not_comparable_because=(*setup.not_comparable_because, *caveats))
    try:
        verdict = await benchmark.grade(session)
        evidence = None if verdict.reward is None else await benchmark.evidence(session)
    except Exception as fault:  # Under v0 it would stop the whole run.
        session.fail(fault)
        verdict, evidence = Verdict.error(setup.rules, session.detail), None
    notices = usage.measures["notices"] if usage else {}
    branch = benchmark.environment.branch(session.task)
    return HarnessRecord(session.task, verdict, setup, evidence, temperature, session.refused, notices, branch)


def cause_of_error(record: HarnessRecord) -> str:
    return " ".join(reason.message for reason in record.verdict.reasons)


def unplayed(benchmark: Benchmark, task: Task) -> HarnessRecord:
    """What to save before a rollout, for a harness that may end it without telling us."""
    verdict = Verdict.error(benchmark.setup.rules, CUT_SHORT)
    return HarnessRecord(task, verdict, benchmark.setup, branch=benchmark.environment.branch(task))
