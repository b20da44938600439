"""Play many episodes at once. A fixed pool of workers draws from one iterator, so memory does not grow with the run.

await run_episodes(benchmark, agent, jobs_for(benchmark.tasks, rollouts=3), print, concurrency=32)
"""

import asyncio
import time
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from medagentbench.agents.agent import Agent, play
from medagentbench.agents.command import CommandAgent
from medagentbench.agents.outside import OutsideEpisode
from medagentbench.benchmark import Benchmark
from medagentbench.chat.episode import Episode
from medagentbench.core.session import Session
from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.runs.records import SavedEpisode
from medagentbench.runs.usage import Meter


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
    agent: Agent | CommandAgent,
    jobs: Iterator[Job],
    save: Callable[[SavedEpisode], None],
    concurrency: int = 1,
) -> None:
    """Hand each episode to `save` as it ends. A `UsageError`, or an error from `save`, stops all of them."""

    async def work() -> None:
        for task, rollout in jobs:
            if isinstance(agent, CommandAgent):
                save(await _run_command(environment, agent, task, rollout))
            else:
                save(await run_episode(environment, agent, environment.start(task), rollout))
            await asyncio.sleep(0)  # A scripted agent never waits, and Ctrl-C is only heard at a wait.

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in range(concurrency):
                workers.create_task(work())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def run_episode(benchmark: Benchmark, agent: Agent, episode: Episode, rollout: int = 0) -> SavedEpisode:
    """Play and grade an episode that has been started."""
    started, meter = time.perf_counter(), Meter(agent)
    with _ending_on_a_fault(episode.session):
        await play(episode, meter)
    return await graded(benchmark, episode, started, rollout=rollout, **meter.measures)


async def _run_command(benchmark: Benchmark, agent: CommandAgent, task: Task, rollout: int) -> SavedEpisode:
    started = time.perf_counter()
    episode = OutsideEpisode.start(benchmark.environment, task, agent.command.max_calls)
    with _ending_on_a_fault(episode.session):
        await agent.play(episode)
    return await graded(benchmark, episode, started, rollout=rollout)


async def graded(
    benchmark: Benchmark, episode: Episode | OutsideEpisode, started: float, **fields: Any
) -> SavedEpisode:
    """The record of an episode that has ended. It began when `time.perf_counter` read `started`."""
    verdict = await benchmark.grade(episode.session)
    evidence = await benchmark.evidence(episode.session)
    branch, seconds = benchmark.environment.branch(episode.task), round(time.perf_counter() - started, 4)
    return SavedEpisode.of(episode, verdict, evidence, branch=branch, seconds=seconds, **fields)


@contextmanager
def _ending_on_a_fault(session: Session) -> Iterator[None]:
    try:
        yield
    except UsageError:
        raise
    except Exception as fault:
        session.fail(fault)
