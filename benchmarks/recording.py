"""The reference agent's conversations, and servers in processes of their own that stand in for a model and an EHR.

The package is imported inside functions, so that a process which is being measured loads only what it uses.
"""

import asyncio
import multiprocessing
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

PROCESSES = multiprocessing.get_context("spawn")


class Conversation(NamedTuple):
    messages: list[dict[str, Any]]
    reads: list[str]

    @property
    def replies(self) -> list[dict[str, Any]]:
        return self.messages[1::2]


def record(tasks: int, **options: Any) -> list[Conversation]:
    """Of the first tasks that these options choose."""
    from medagentbench import Benchmark, Options
    from medagentbench.agents.agent import play
    from medagentbench.agents.scripted import scripted_agent
    from medagentbench.core.events import Read

    benchmark = Benchmark(Options(**options))
    agent, conversations = scripted_agent("reference", benchmark), []
    chosen = islice(benchmark.stream(), tasks)

    async def work() -> None:
        for task in chosen:
            episode = benchmark.start(task)
            conversations.append(conversation := Conversation(episode.messages, []))
            await play(episode, agent)
            conversation.reads.extend(event.url for event in episode.log if isinstance(event, Read))

    async def play_all() -> None:
        await asyncio.gather(*(work() for _ in range(32)))
        await benchmark.close()

    asyncio.run(play_all())
    return conversations


def recorded_model(tasks: int, wait: float, **options: Any) -> AbstractContextManager[tuple[str, list[Conversation]]]:
    """The address of a model that replies as the reference agent did, and those conversations."""
    return _serving(_serve_model, tasks, wait, options)


def slow_ehr(suite: str, wait: float) -> AbstractContextManager[str]:
    """The base of `serve` for a suite, with a wait before each answer."""
    return _serving(_serve_charts, suite, wait)


@contextmanager
def _serving(serve: Callable[..., None], *arguments: Any) -> Iterator[Any]:
    """What a server sends once it is up. It lives until its pipe is closed."""
    ours, theirs = PROCESSES.Pipe()
    process = PROCESSES.Process(target=serve, args=(theirs, *arguments))
    process.start()
    theirs.close()
    try:
        yield ours.recv()
    finally:
        ours.close()
        process.join()


def _serve_model(pipe: Connection, tasks: int, wait: float, options: dict[str, Any]) -> None:
    from tests.support.model_server import ModelServer

    conversations = record(tasks, **options)
    by_opening = {each.messages[0]["content"]: each.messages for each in conversations}

    def reply(request: dict[str, Any]) -> dict[str, Any]:
        return by_opening[request["messages"][0]["content"]][len(request["messages"])]

    with ModelServer(reply, wait, record=False) as server:
        pipe.send((server.url, conversations))
        pipe.poll(None)


def _serve_charts(pipe: Connection, suite: str, wait: float) -> None:
    from medagentbench.ehr.embedded import LocalEhr
    from medagentbench.options import Options
    from medagentbench.tasks.suites.charts import served_charts
    from tests.support.fhir_server import FhirServer

    source, tag = served_charts(Options(suite=suite))
    with FhirServer(LocalEhr(source), tag, wait) as server:
        pipe.send(server.base)
        pipe.poll(None)
