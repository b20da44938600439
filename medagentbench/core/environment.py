"""The interface of a source of tasks, such as a suite or a benchmark file. Nothing past it asks which it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from medagentbench.core.actions import Method, Script
from medagentbench.core.session import Session
from medagentbench.core.task import Task
from medagentbench.core.verdict import Verdict
from medagentbench.errors import UsageError
from medagentbench.options import Options

Message = dict[str, Any]
"""A chat message in OpenAI's form."""


@dataclass(frozen=True)
class Setup:
    """What a set of options came to. Scores mean the same only where `suite`, `suite_version` and `rules` do."""

    suite: str
    suite_version: str
    rules: str
    charts: str
    server: str | None = None  # A remote server's software and version.
    not_comparable_because: tuple[str, ...] = ()  # A run adds its own, such as its temperature.
    warnings: tuple[str, ...] = ()

    @property
    def banner(self) -> str:
        line = f"Suite {self.suite} (version {self.suite_version}), {self.charts}, {self.rules} rules: "
        if self.not_comparable_because:
            return f"{line}not comparable to the paper ({'; '.join(self.not_comparable_because)})."
        return f"{line}comparable to the paper if all 300 tasks run at temperature 0."


class ChatRules(NamedTuple):
    """What a task's prompt promises a model about its replies."""

    max_turns: int
    write_methods: tuple[Method, ...] = ("POST", "PUT")  # Those that the text protocol offers.
    prose_finishes: bool = False  # Whether a reply that calls no tool is the answer.
    retries_format: bool = False  # Whether a reply with no one action is told the format, and may try again.


class Evidence(Protocol):
    """A finished session's log, with the facts that grading needs. It needs no model and no server."""

    def verdict(self, rules: str | None = None) -> Verdict:
        """A pure function. Raises `UsageError` for rules that don't apply, and `EhrError` if no answer is certain."""

    def idle(self) -> "Evidence | None":
        """The evidence of finishing the same task at once with no answer, if it follows from this."""

    def to_json(self) -> dict[str, Any]: ...


class Environment(ABC):
    options: Options  # With the protocol that the tasks are played in.
    setup: Setup
    rule_sets: tuple[str, ...]  # The rules that can grade its tasks, `setup.rules` among them.
    scripted_agents: Sequence[str] = ()
    is_endless = False  # Whether `stream` goes on past `tasks`.
    is_held_out = False  # Whether its tasks are kept for evaluation, so that a harness offers no training set of them.

    @property
    @abstractmethod
    def tasks(self) -> Sequence[Task]:
        """The selected tasks, interleaved by family. Of an endless suite, the first `train_size`, made on demand."""

    def stream(self) -> Iterator[Task]:
        return iter(self.tasks)

    @abstractmethod
    def task(self, task_id: str) -> Task:
        """The same task in any process that has the same options. Raises `UsageError` for an unknown id."""

    def branch(self, task: Task) -> str | None:
        """Which of its family's cases the task was made as. It can give the answer away, so no agent is shown it."""
        return None

    @abstractmethod
    def prompt(self, task: Task) -> list[Message]:
        """The messages that an episode of the task opens with."""

    @abstractmethod
    def chat_rules(self, task: Task) -> ChatRules: ...

    @abstractmethod
    def open(self, task: Task) -> Session: ...

    @abstractmethod
    async def evidence(self, session: Session) -> Evidence:
        """Of a session that has ended and settled. If the facts can't be had, it ends the session as `error`."""

    def script(self, agent: str, task: Task) -> Script:
        """One of `scripted_agents`, at work on the task."""
        raise UsageError("These tasks have no scripted agents.")

    async def close(self) -> None:  # noqa: B027
        """Let go of connections. A later session opens them again."""
