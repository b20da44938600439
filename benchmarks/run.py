"""What `medagentbench run` costs beside the model. Each figure is a ratio of two measurements made here.

    python -m benchmarks.run [--tasks 300] [--rounds 5]

The model plays back the reference agent's replies. Every server and every measurement has a process of its own.
`run` is timed from its arguments to its printed score, with its start-up checks, grading and saving. The bare client
is `openai` with its default transport making the same calls, and `aiohttp` making the agent's reads. Both have
imported their libraries when the clock starts; "with imports" counts those too.

The bound is ⌈episodes ÷ 32⌉ times the mean waits of an episode: its model calls and the agent's own reads, but none
of the grader's. Peak memory is read from /proc, so it needs Linux.
"""

import asyncio
import contextlib
import io
import json
import math
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

from benchmarks.recording import PROCESSES, Conversation, recorded_model, slow_ehr
from benchmarks.targets import Row, at_most, report, sized_parser

MODEL_WAIT, FHIR_WAIT = 0.2, 0.05
FEW_AT_ONCE, MANY_AT_ONCE = 32, 256
GROWTH = 10


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    seconds_with_imports: float = 0.0


def rows(tasks: int, rounds: int) -> Iterator[Row]:
    yield from against_the_waits("`run`, 200 ms model, 32 at once", tasks, rounds)
    with slow_ehr("builtin", FHIR_WAIT) as base:
        yield from against_the_waits("The same, remote EHR at 50 ms", tasks, rounds, fhir_api_base=base)
    yield from against_the_bare_client(tasks, rounds)
    yield at_most("`--help` / importing `typer` and `rich`", help_against_imports(4 * rounds + 1), 2)
    yield from memory_growth(tasks)


def against_the_waits(title: str, tasks: int, rounds: int, **options: str) -> Iterator[Row]:
    with recorded_model(tasks, MODEL_WAIT, **options) as (url, conversations):
        if not options.get("fhir_api_base"):
            conversations = [each._replace(reads=[]) for each in conversations]
        ours, bare = zip(*_in_turn(url, conversations, FEW_AT_ONCE, rounds, options), strict=True)
    waits = [len(each.replies) * MODEL_WAIT + len(each.reads) * FHIR_WAIT for each in conversations]
    bound = math.ceil(len(waits) / FEW_AT_ONCE) * fmean(waits)
    our_ratio, bare_ratio = (median(cost.seconds for cost in costs) / bound for costs in (ours, bare))
    yield at_most(f"{title} / the bound of {bound:.1f} s", our_ratio, max(1.1, bare_ratio + 0.1))
    yield Row("… the bare client / the bound", bare_ratio)
    for name, costs in (("`run`", ours), ("the bare client", bare)):
        yield Row(f"… {name} with imports / the bound", median(cost.seconds_with_imports for cost in costs) / bound)


def against_the_bare_client(tasks: int, rounds: int) -> Iterator[Row]:
    with recorded_model(tasks, MODEL_WAIT) as (url, conversations):
        pairs = _in_turn(url, [each._replace(reads=[]) for each in conversations], MANY_AT_ONCE, rounds, {})
    yield at_most("`run`, 256 at once / the bare client", median(a.seconds / b.seconds for a, b in pairs), 1)
    yield Row("… both with imports", median(a.seconds_with_imports / b.seconds_with_imports for a, b in pairs))


def help_against_imports(rounds: int) -> float:
    def seconds(*arguments: str) -> float:
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    return median(seconds("-m", "medagentbench", "--help") / seconds("-c", "import typer, rich") for _ in range(rounds))


def memory_growth(tasks: int) -> Iterator[Row]:
    """Ten times the episodes, as more rollouts of the same tasks and as more tasks, with an instant model."""
    many = tasks * GROWTH
    for suite, distinct, rollouts in (("builtin", tasks, GROWTH), ("train", many, 1)):
        with recorded_model(distinct, 0, suite=suite) as (url, _):
            small = _measured(_run, url, {"suite": suite, "num_tasks": tasks})
            large = _measured(_run, url, {"suite": suite, "num_tasks": distinct, "rollouts": rollouts})
        title = f"Peak memory of `run` on `{suite}`, {many:,} episodes / {tasks:,}"
        yield at_most(title, large.peak_megabytes / small.peak_megabytes, 1.2)
        yield Row(f"… MB at {many:,}", large.peak_megabytes)
        yield Row("… ms of CPU an episode, model calls and saving included", large.cpu_seconds / many * 1e3)


def _in_turn(
    url: str, conversations: list[Conversation], at_once: int, rounds: int, options: dict[str, str]
) -> list[tuple[Cost, Cost]]:
    flags = {**options, "num_tasks": len(conversations), "concurrency": at_once}
    return [(_measured(_run, url, flags), _measured(_bare_client, url, conversations, at_once)) for _ in range(rounds)]


def _measured(prepare: Callable[..., Callable[[], object]], *arguments: Any) -> Cost:
    with ProcessPoolExecutor(1, PROCESSES) as pool:
        return pool.submit(_cost_of, prepare, *arguments).result()


def _cost_of(prepare: Callable[..., Callable[[], object]], *arguments: Any) -> Cost:
    """`prepare` makes the imports, and returns the work."""
    began = time.perf_counter()
    work = prepare(*arguments)
    started, cpu_before = time.perf_counter(), time.process_time()
    work()
    ended, cpu = time.perf_counter(), time.process_time() - cpu_before
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Cost(ended - started, cpu, int(peak[0]) / 1024, ended - began)


def _run(url: str, flags: dict[str, Any]) -> Callable[[], None]:
    for module in ("medagentbench.cli.evaluation", "medagentbench.ehr.remote.server", "medagentbench.agents.model"):
        import_module(module)
    from medagentbench.cli.main import app

    def run() -> None:
        with (
            tempfile.TemporaryDirectory() as out,
            contextlib.redirect_stdout(io.StringIO()) as printed,
            contextlib.redirect_stderr(io.StringIO()) as said,
        ):
            given = {"model": "m", "base_url": url, "out": out, **flags}
            words = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
            app(["run", "--json", *words], standalone_mode=False)
        figures = json.loads(printed.getvalue() or "{}")
        if (figures.get("reward"), figures.get("episodes")) != (1, flags["num_tasks"] * flags.get("rollouts", 1)):
            raise RuntimeError(f"The run that was measured did not pass every task:\n{said.getvalue()}")

    return run


def _bare_client(url: str, conversations: list[Conversation], at_once: int) -> Callable[[], None]:
    import aiohttp
    import openai
    import openai.resources.chat  # Else the first call would import it, on the clock.

    left = iter(conversations)

    async def work(client: openai.AsyncOpenAI, session: aiohttp.ClientSession) -> None:
        for messages, reads in left:
            for length in range(1, len(messages), 2):
                history = messages[:length]
                await client.chat.completions.create(model="m", messages=history, temperature=0, max_tokens=2048)
            for read in reads:
                async with session.get(read, raise_for_status=True) as response:
                    await response.read()

    async def play() -> None:
        async with openai.AsyncOpenAI(base_url=url, api_key="-") as client, aiohttp.ClientSession() as session:
            await asyncio.gather(*(work(client, session) for _ in range(at_once)))

    return lambda: asyncio.run(play())


if __name__ == "__main__":
    report(rows(**vars(sized_parser(__doc__).parse_args())))
