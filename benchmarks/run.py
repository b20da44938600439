"""What `medagentbench run` costs beside the model. Each figure is a ratio of two measurements made here.

python -m benchmarks.run [--tasks 300] [--repeats 5]

The model plays back the reference agent's replies. Every server and every measurement has a process of its own, and
times are taken both after imports and for the whole process. Peak memory is read from /proc, so it needs Linux.
"""

import argparse
import asyncio
import contextlib
import io
import json
import math
import multiprocessing
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

MODEL_WAIT, FHIR_WAIT = 0.2, 0.05
PROCESSES = multiprocessing.get_context("spawn")


class Cost(NamedTuple):
    seconds: float
    peak_kb: int
    process_seconds: float = 0.0


def against_the_waits(tasks=300, suite="builtin", remote=False, concurrency=32):
    """`run` and the bare client, each against the time that the model's and the FHIR server's waits allow."""
    with contextlib.ExitStack() as stack:
        flags = ["--suite", suite, "-n", tasks]
        if remote:
            flags += ["--fhir-api-base", stack.enter_context(_serving(_serve_charts, suite))]
        folder, url = stack.enter_context(_recorded_model(flags, MODEL_WAIT))
        episodes = list(_episodes_in(folder))
        waits = [len(each["replies"]) * MODEL_WAIT + remote * len(_reads_of(each)) * FHIR_WAIT for each in episodes]
        bound = math.ceil(len(waits) / concurrency) * fmean(waits)
        ours = _measured(_run, url, [*flags, "-c", concurrency])
        bare = _measured(_bare_client, url, folder, concurrency, remote)
    return {
        "run": ours.seconds / bound,
        "bare client": bare.seconds / bound,
        "run, whole process": ours.process_seconds / bound,
        "bare client, whole process": bare.process_seconds / bound,
    }


def against_the_bare_client(tasks=300, concurrency=256, repeats=5):
    """`run` against the openai client with its default transport, making the same calls."""
    flags = ["-n", tasks]
    with _recorded_model(flags, MODEL_WAIT) as (folder, url):
        pairs = [
            (
                _measured(_run, url, [*flags, "-c", concurrency]),
                _measured(_bare_client, url, folder, concurrency, False),
            )
            for _ in range(repeats)
        ]
    return {
        "run": median(ours.seconds / bare.seconds for ours, bare in pairs),
        "run, whole process": median(ours.process_seconds / bare.process_seconds for ours, bare in pairs),
    }


def memory_growth(tasks=300):
    """Peak memory of `run` with ten times the episodes: more rollouts of the same tasks, and more tasks."""
    growth = {}
    for name, suite, few, many in (
        ("ten rollouts", "builtin", ["-n", tasks], ["-n", tasks, "-r", 10]),
        ("ten times the train tasks", "train", ["-n", tasks], ["-n", tasks * 10]),
    ):
        with _recorded_model(["--suite", suite, *many[:2]], 0) as (_, url):
            small, large = (_measured(_run, url, ["--suite", suite, *size]) for size in (few, many))
        growth[name] = large.peak_kb / small.peak_kb
    return growth


def help_against_imports(repeats=21):
    def seconds(*arguments):
        started = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started

    ratios = (seconds("-m", "medagentbench", "--help") / seconds("-c", "import typer, rich") for _ in range(repeats))
    return {"--help": median(ratios)}


def _measured(function, *arguments):
    with ProcessPoolExecutor(1, PROCESSES) as pool:
        pool.submit(int).result()  # The interpreter's own start is no part of either side.
        started = time.perf_counter()
        return pool.submit(function, *arguments).result()._replace(process_seconds=time.perf_counter() - started)


def _cost_since(started):
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Cost(time.perf_counter() - started, int(peak[1]))


def _run(url, flags):
    import medagentbench.cli.evaluation
    import medagentbench.runs.model  # noqa: F401
    from medagentbench.cli.main import app

    with tempfile.TemporaryDirectory() as out:
        command = ["run", "--model", "m", "--base-url", url, "--json", "--out", out, *map(str, flags)]
        started = time.perf_counter()
        with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(io.StringIO()) as said:
            app(command, standalone_mode=False)
        cost = _cost_since(started)
    figures = json.loads(printed.getvalue() or "{}")
    if figures.get("reward") != 1 or figures["errors"]:
        raise RuntimeError(f"The run that was measured did not pass every task:\n{said.getvalue()}")
    return cost


def _bare_client(url, folder, concurrency, remote):
    import aiohttp
    import openai

    episodes = iter([(each["transcript"], _reads_of(each) if remote else []) for each in _episodes_in(folder)])

    async def work(client, session):
        for transcript, reads in episodes:
            for length, message in enumerate(transcript):
                if message["role"] == "assistant":
                    history = transcript[:length]
                    await client.chat.completions.create(model="m", messages=history, temperature=0, max_tokens=2048)
            for read in reads:
                async with session.get(read) as response:
                    await response.read()

    async def play():
        async with openai.AsyncOpenAI(base_url=url, api_key="-") as client, aiohttp.ClientSession() as session:
            await asyncio.gather(*(work(client, session) for _ in range(concurrency)))

    started = time.perf_counter()
    asyncio.run(play())
    return _cost_since(started)


@contextlib.contextmanager
def _recorded_model(flags, delay):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "medagentbench", "run", "--agent", "reference", "--out", folder]
        subprocess.run([*command, *map(str, flags)], check=True, capture_output=True)
        with _serving(_serve_recording, folder, delay) as url:
            yield folder, url


@contextlib.contextmanager
def _serving(function, *arguments):
    """The address of a server that lives in another process until its pipe is closed."""
    ours, theirs = PROCESSES.Pipe()
    process = PROCESSES.Process(target=function, args=(theirs, *arguments))
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        ours.close()
        process.join()


def _serve_recording(pipe, folder, delay):
    from tests.support.model_server import ModelServer

    replies = {each["transcript"][0]["content"]: each["replies"] for each in _episodes_in(folder)}

    def script(request):
        messages = request["messages"]
        return replies[messages[0]["content"]][len(messages) // 2]

    with ModelServer(script, delay, record=False) as server:
        pipe.send(server.url)
        pipe.poll(None)


def _serve_charts(pipe, suite):
    from medagentbench.ehr.local import LocalEhr
    from medagentbench.options import Options
    from medagentbench.suites.charts import served_charts
    from tests.support.fhir_server import FhirServer

    source, tag = served_charts(Options(suite=suite))
    with FhirServer(LocalEhr(source), tag, FHIR_WAIT) as server:
        pipe.send(server.base)
        pipe.poll(None)


def _episodes_in(folder):
    with (Path(folder) / "episodes.jsonl").open() as lines:
        yield from map(json.loads, lines)


def _reads_of(episode):
    return [event["url"] for event in episode["evidence"]["log"] if event["event"] == "read"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tasks", type=int, default=300)
    parser.add_argument("--repeats", type=int, default=5)
    size = parser.parse_args()
    for title, measure in {
        "32 at once, against the waits": lambda: against_the_waits(size.tasks),
        "The same, remote at 50 ms": lambda: against_the_waits(size.tasks, remote=True),
        "The same, remote, official suite": lambda: against_the_waits(size.tasks, "official", remote=True),
        "256 at once, against the bare client": lambda: against_the_bare_client(size.tasks, repeats=size.repeats),
        "Against importing typer and rich": help_against_imports,
        "Peak memory at ten times the episodes": lambda: memory_growth(size.tasks),
    }.items():
        print(f"{title}: {'; '.join(f'{name} {ratio:.2f}' for name, ratio in measure().items())}", flush=True)


if __name__ == "__main__":
    main()
