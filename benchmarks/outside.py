"""What an outside agent's episode costs us, beside one in process.

    python -m benchmarks.outside [--tasks 300] [--rounds 5]

Each way makes the reference agent's recorded calls on `builtin`, from a new benchmark, and ends with the line that a
run would save. Over HTTP the client is another process, whose CPU is not counted. It opens a connection for each
episode, and over MCP it shakes hands and lists the tools. The last row is the cost of starting `true` as a command,
with its supervisor and its shell.
"""

import asyncio
import json
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from statistics import median

from benchmarks.recording import PROCESSES, record
from benchmarks.targets import Row, at_most, report, sized_parser
from medagentbench import Benchmark, Options
from medagentbench.agents.command import Addresses, Command, CommandAgent
from medagentbench.agents.outside import OutsideEpisode
from medagentbench.runs.jobs import graded
from medagentbench.serve.sessions import session_server
from tests.support.outside_agent import Client, calls_in

COMMANDS = 20


def rows(tasks: int, rounds: int) -> Iterator[Row]:
    replies = [each.replies for each in record(tasks, protocol="tools")]
    with ProcessPoolExecutor(1, PROCESSES) as client:
        costs = [
            {front: asyncio.run(_cpu_seconds(front, replies, client)) for front in ("chat", "mcp", "fhir")}
            for _ in range(rounds)
        ]
    for title, front in (("MCP", "mcp"), ("FHIR", "fhir")):
        firsts, repeats = ([cost[front][n] / cost["chat"][n] for cost in costs] for n in (0, 1))
        yield at_most(f"CPU of an episode over {title} / in process", median(firsts), 3)
        yield at_most("… of a further rollout of its task", median(repeats), 3)
    yield Row("… ms in process", median(cost["chat"][0] for cost in costs) * 1e3)
    yield Row("ms of CPU to start and end a command", asyncio.run(_command_seconds()) * 1e3)


async def _cpu_seconds(front: str, replies: list[list[dict]], client: ProcessPoolExecutor) -> list[float]:
    benchmark, seconds = Benchmark(Options(protocol="tools")), [0.0, 0.0]
    async with session_server() as routes:
        for task, said in zip(benchmark.tasks, replies, strict=False):
            calls = calls_in(said)
            for rollout in (0, 1):
                started = time.process_time()
                if front == "chat":
                    episode = benchmark.start(task)
                    for reply in said:
                        await episode.step(reply)
                else:
                    episode = OutsideEpisode.start(benchmark.environment, task)
                    with routes.serve(episode) as addresses:
                        await asyncio.wrap_future(client.submit(_make_calls, addresses, front, calls))
                saved = await graded(benchmark, episode, 0)
                json.dumps(saved.model_dump())
                seconds[rollout] += (time.process_time() - started) / len(replies)
                if not saved.verdict.passed:
                    raise RuntimeError(f"The reference agent failed {task.id}, so the figure means nothing")
    return seconds


def _make_calls(addresses: Addresses, front: str, calls: list[tuple[str, dict]]) -> None:
    getattr(Client(*addresses[:3]), front)(calls)


async def _command_seconds() -> float:
    def used() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    benchmark = Benchmark(Options(protocol="tools"))
    episodes = [OutsideEpisode.start(benchmark.environment, task) for task in benchmark.tasks[:COMMANDS]]
    async with session_server() as routes:
        agent, started = CommandAgent(Command("true"), routes.serve), used()
        for episode in episodes:
            await agent.play(episode)
        return (used() - started) / COMMANDS


if __name__ == "__main__":
    report(rows(**vars(sized_parser(__doc__).parse_args())))
