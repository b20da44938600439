"""Options in; tasks, episodes and verdicts out.

benchmark = Benchmark(Options(tasks=["task9"]))
episode = benchmark.start(benchmark.tasks[0])
while not episode.done:
    await episode.step(await model(episode.messages))
verdict = await benchmark.grade(episode)
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from medagentbench.chat.episode import Episode
from medagentbench.core.environment import Environment, Evidence, Message
from medagentbench.core.session import Session
from medagentbench.core.task import Task
from medagentbench.core.verdict import Verdict
from medagentbench.errors import EhrError, UsageError
from medagentbench.fhir.codec import loads_plain
from medagentbench.options import Options
from medagentbench.tasks.sources import load_evidence, open_environment

if TYPE_CHECKING:
    from medagentbench.agents.model import ModelAgent

__all__ = ["Benchmark"]

_encode = json.JSONEncoder(check_circular=False).encode


class Benchmark:
    """Making one checks the options and the charts, and raises `UsageError` before any model is called."""

    def __init__(self, options: Options | None = None, *, _prompted: bool = True) -> None:
        self._given = options or Options()
        connect_judge = partial(judge_for, self._given) if self._given.judge_model else None
        self._hold(open_environment(self._given, _prompted, connect_judge))

    @classmethod
    def of(cls, environment: Environment) -> Self:
        """For tasks that no options name, such as the workbench's. It can't be sent to another process."""
        benchmark = cls.__new__(cls)
        benchmark._hold(environment)
        return benchmark

    def _hold(self, environment: Environment) -> None:
        self.environment = environment
        self.options = environment.options
        self.setup = environment.setup
        self.rule_sets = environment.rule_sets

    def __reduce__(self) -> tuple[type["Benchmark"], tuple[Options]]:
        return Benchmark, (self._given,)

    @property
    def tasks(self) -> Sequence[Task]:
        """The selected tasks, interleaved by family. Of an endless suite, the first `train_size`, made on demand."""
        return self.environment.tasks

    def stream(self) -> Iterator[Task]:
        """The same tasks; of an endless suite, without end."""
        return self.environment.stream()

    def task(self, task_id: str) -> Task:
        return self.environment.task(task_id)

    def prompt(self, task: Task) -> list[Message]:
        return self.environment.prompt(task)

    def open(self, task: Task) -> Session:
        """A new session, with its own simulators and log."""
        return self.environment.open(task)

    def start(self, task: Task) -> Episode:
        """A new session, as a conversation."""
        return Episode(self.open(task), self.prompt(task), self.environment.chat_rules(task), self.options)

    async def grade(self, episode: Episode | Session, rules: str | None = None) -> Verdict:
        """A fault is not raised: it ends the episode as `error`, and the verdict has no reward."""
        evidence = await self._evidence(episode)
        try:
            return evidence.verdict(rules)
        except UsageError:
            raise
        except Exception as fault:
            if rules in (None, self.setup.rules):
                episode.fail(fault)
            return Verdict.error(rules or self.setup.rules, f"{type(fault).__name__}: {fault}")

    async def evidence(self, episode: Episode | Session) -> dict[str, Any]:
        """JSON from which the episode can be graded again, with no model and no server."""
        copy: dict[str, Any] = loads_plain(_encode((await self._evidence(episode)).to_json()))
        return copy  # The facts in the original are shared with other episodes.

    async def close(self) -> None:
        """Let go of a remote server's connections."""
        await self.environment.close()

    async def _evidence(self, episode: Episode | Session) -> Evidence:
        session = episode.session if isinstance(episode, Episode) else episode
        if not session.done:
            raise RuntimeError(f"The episode of {session.task.id} has not ended, so it can't be graded yet")
        if session.status != "error":
            try:
                await session.settle()
            except Exception as fault:
                session.fail(fault)
        return await self.environment.evidence(session)


def judge_for(options: Options) -> "ModelAgent":
    from medagentbench.agents.judge import connect_judge  # Slow to import.

    return connect_judge(str(options.judge_model), options.judge_base_url)


def regrade(evidence: Mapping[str, Any], rules: str | None = None) -> Verdict:
    """The verdict on a saved episode. Raises `UsageError` if those rules don't apply to it."""
    return _verdict_on(load_evidence(evidence), rules or evidence["rules"])


def do_nothing_verdict(evidence: Mapping[str, Any], rules: str | None = None) -> Verdict | None:
    """What finishing at once with an empty answer would have got on a saved episode's task, if that can be told."""
    idle = load_evidence(evidence).idle()
    return None if idle is None else _verdict_on(idle, rules or evidence["rules"])


def _verdict_on(evidence: Evidence, rules: str) -> Verdict:
    try:
        return evidence.verdict(rules)
    except EhrError as fault:
        return Verdict.error(rules, str(fault))
