"""One task, served to an agent in the same process.

async with serve_task(benchmark, task) as served:
    await my_agent(served.prompt, served.mcp_url)
print(served.verdict.reward)
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from medagentbench.agents.command import Addresses, check_limits
from medagentbench.agents.outside import DEFAULT_SECONDS, OutsideEpisode
from medagentbench.benchmark import Benchmark
from medagentbench.core.task import Task
from medagentbench.core.verdict import Verdict
from medagentbench.serve.sessions import session_server


class ServedTask:
    """`verdict` is set when the block is left, and `messages` is then the whole transcript."""

    verdict: Verdict

    def __init__(self, episode: OutsideEpisode, addresses: Addresses) -> None:
        self.prompt = episode.prompt
        self.mcp_url, self.fhir_url, self.finish_url, self.portal_url = addresses
        self.messages = episode.messages


@asynccontextmanager
async def serve_task(
    benchmark: Benchmark, task: Task, *, timeout: float = DEFAULT_SECONDS, max_calls: int | None = None
) -> AsyncIterator[ServedTask]:
    """At the timeout the block is cancelled, and scored. An exception in it is raised, and the verdict is `error`."""
    check_limits(timeout, max_calls)
    episode = OutsideEpisode.start(benchmark.environment, task, max_calls)
    async with session_server() as routes:
        with routes.serve(episode) as addresses:
            served = ServedTask(episode, addresses)
            try:
                async with asyncio.timeout(timeout) as deadline:
                    yield served
            except Exception as crash:
                if deadline.expired():
                    await episode.run_out_of_time(timeout)
                elif episode.session.status != "turn_limit":  # Past the limit, clients raise at the refusal.
                    await episode.end("error", f"{type(crash).__name__}: {crash}")
                    served.verdict = await benchmark.grade(episode.session)
                    raise
            await episode.end("invalid_action", "The agent stopped without finishing the task")
    served.verdict = await benchmark.grade(episode.session)
