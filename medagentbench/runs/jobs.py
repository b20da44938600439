"""Play many episodes at once. A fixed pool of workers draws from one iterator, so memory does not grow with the run.

await run_episodes(benchmark, agent, jobs_for(benchmark.tasks, rollouts=3), print, concurrency=32)
"""

import asyncio
import time
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from medagentbench.agents.agent import Agent, play
from medagentbench.benchmark import Benchmark
from medagentbench.chat.episode import Episode
from medagentbench.chat.reply import Reply
from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.runs.records import SavedEpisode, Tokens


class Job(NamedTuple):
    task: Task
    rollout: int = 0


def count_tasks(benchmark: Benchmark, limit: int | None) -> int:
    """How many tasks the first `limit` come to. The train stream goes on past those that it lists."""
    listed, endless = len(benchmark.tasks), benchmark.environment.is_endless
    if limit is None:
        return listed
    return limit if endless else min(limit, listed)


def jobs_for(tasks: Iterable[Task], rollouts: int = 1, done: Container[tuple[str, int]] = ()) -> Iterator[Job]:
    """A task's rollouts are adjacent, so they share its cached chart and the provider's cached prompt."""
    return (Job(task, rollout) for task in tasks for rollout in range(rollouts) if (task.id, rollout) not in done)


async def run_episodes(
    environment: Benchmark,
    agent: Agent,
    jobs: Iterator[Job],
    save: Callable[[SavedEpisode], None],
    concurrency: int = 1,
) -> None:
    """Hand each episode to `save` as it ends. A `UsageError`, or an error from `save`, stops all of them."""

    async def work() -> None:
        for job in jobs:
            save(await _run_episode(environment, agent, job))
            await asyncio.sleep(0)  # A scripted agent never waits, and Ctrl-C is only heard at a wait.

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(concurrency):
                workers.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def _run_episode(benchmark: Benchmark, agent: Agent, job: Job) -> SavedEpisode:
    started = time.perf_counter()
    meter = _Meter(agent)
    episode = benchmark.start(job.task)
    try:
        await play(episode, meter)
    except UsageError:
        raise
    except Exception as bug:
        episode.fail(bug)
    verdict = await benchmark.grade(episode)
    return SavedEpisode.of(
        episode,
        verdict,
        await benchmark.evidence(episode),
        rollout=job.rollout,
        tokens=meter.tokens,
        cut_off=meter.cut_off,
        seconds=round(time.perf_counter() - started, 4),
    )


class _Meter:
    """An agent that adds up the `usage` and `finish_reason` on another's replies."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.tokens: Tokens | None = None
        self.cut_off = 0

    async def __call__(self, episode: Episode) -> Reply:
        reply = await self._agent(episode)
        if isinstance(reply, Mapping):
            self.cut_off += reply.get("finish_reason") == "length"
            if isinstance(usage := reply.get("usage"), Mapping):
                self.tokens = self.tokens or Tokens()
                self.tokens.input += _count(usage.get("prompt_tokens"))
                self.tokens.output += _count(usage.get("completion_tokens"))
        return reply


def _count(value: object) -> int:
    return value if isinstance(value, int) else 0
