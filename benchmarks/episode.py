"""What one episode costs in process, and how that scales to a second worker.

    python -m benchmarks.episode [--tasks 300] [--rounds 5]

CPU is the environment's alone: the reference agent's recorded replies are played, graded and turned into evidence.
Memory is what Python has allocated for episodes that wait for their last reply, with the charts that they read.
Workers run the reference agent itself on `train`, and share nothing but the options.
"""

import asyncio
import gc
import time
import tracemalloc
from collections.abc import Iterator
from multiprocessing.synchronize import Barrier
from statistics import fmean, median

from benchmarks.recording import PROCESSES, Conversation, record
from benchmarks.targets import Row, at_least, report, sized_parser
from medagentbench import Benchmark, Episode, Options, Task
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent


def rows(tasks: int, rounds: int) -> Iterator[Row]:
    speeds = [(_episodes_a_second(1, 10 * tasks), _episodes_a_second(2, 10 * tasks)) for _ in range(rounds)]
    yield at_least("Episodes a second, two workers / one", median(two / one for one, two in speeds), 1.7)
    yield Row("… episodes a second with one", median(one for one, _ in speeds))
    for suite in ("builtin", "train"):
        conversations = record(tasks, suite=suite)
        firsts, repeats = zip(*(asyncio.run(_cpu_seconds(suite, conversations)) for _ in range(rounds)), strict=True)
        yield Row(f"ms of CPU an episode on `{suite}`, the first of its task", median(firsts) * 1e3)
        yield Row("… each further rollout of that task", median(repeats) * 1e3)
        yield Row("… kB of memory while it is open", asyncio.run(_bytes_while_open(suite, conversations)) / 1e3)
        yield Row("… model calls", fmean(len(each.replies) for each in conversations))


async def _played(benchmark: Benchmark, task: Task, replies: list[dict]) -> Episode:
    episode = benchmark.start(task)
    for reply in replies:
        await episode.step(reply)
    return episode


async def _check(benchmark: Benchmark, episode: Episode) -> None:
    if not (await benchmark.grade(episode)).passed:
        raise RuntimeError(f"The reference agent failed {episode.task.id}, so the figure means nothing")


async def _cpu_seconds(suite: str, conversations: list[Conversation]) -> tuple[float, float]:
    benchmark, seconds = Benchmark(Options(suite=suite)), [0.0, 0.0]
    for position, conversation in enumerate(conversations):
        for rollout in (0, 1):
            started = time.process_time()
            episode = await _played(benchmark, benchmark.tasks[position], conversation.replies)
            await _check(benchmark, episode)
            await benchmark.evidence(episode)
            seconds[rollout] += time.process_time() - started
    return seconds[0] / len(conversations), seconds[1] / len(conversations)


async def _bytes_while_open(suite: str, conversations: list[Conversation]) -> float:
    benchmark = Benchmark(Options(suite=suite))
    tracemalloc.start()
    episodes = [
        await _played(benchmark, benchmark.tasks[at], each.replies[:-1]) for at, each in enumerate(conversations)
    ]
    gc.collect()
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / len(episodes)


def _episodes_a_second(workers: int, tasks: int) -> float:
    together = PROCESSES.Barrier(workers + 1)
    # Halves, since the stream takes the families in turn and they differ in cost.
    shares = [range(tasks * worker // workers, tasks * (worker + 1) // workers) for worker in range(workers)]
    processes = [PROCESSES.Process(target=_work, args=(share, together)) for share in shares]
    for process in processes:
        process.start()
    together.wait()
    start = time.perf_counter()
    together.wait()
    seconds = time.perf_counter() - start
    for process in processes:
        process.join()
    return tasks / seconds


def _work(share: range, together: Barrier) -> None:
    async def solve(benchmark: Benchmark, positions: range) -> None:
        agent = scripted_agent("reference", benchmark)
        for position in positions:
            await play(episode := benchmark.start(benchmark.tasks[position]), agent)
            await _check(benchmark, episode)

    try:
        asyncio.run(solve(Benchmark(Options(suite="train", seed=1)), range(30)))  # Imports made on first use.
        benchmark = Benchmark(Options(suite="train", train_size=share.stop))
        together.wait()
        asyncio.run(solve(benchmark, share))
        together.wait()
    except BaseException:
        together.abort()
        raise


if __name__ == "__main__":
    report(rows(**vars(sized_parser(__doc__).parse_args())))
