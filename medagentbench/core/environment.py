"""What the runner and the harnesses need of a benchmark: tasks, episodes and verdicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from medagentbench.chat.episode import Episode
from medagentbench.chat.reply import Message
from medagentbench.core.task import Task
from medagentbench.core.verdict import Verdict
from medagentbench.options import Options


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


class Environment(Protocol):
    @property
    def options(self) -> Options: ...

    @property
    def setup(self) -> Setup: ...

    @property
    def tasks(self) -> Sequence[Task]:
        """The selected tasks, interleaved by family. For `train`, the first `train_size`, made on demand."""

    def stream(self) -> Iterator[Task]:
        """The same tasks; for `train`, without end."""

    def task(self, task_id: str) -> Task:
        """The same task in any process that has the same options. Raises `UsageError` for an unknown id."""

    def prompt(self, task: Task) -> list[Message]:
        """The messages that an episode of the task opens with."""

    def start(self, task: Task) -> Episode: ...

    async def grade(self, episode: Episode) -> Verdict:
        """Never raises for a fault: that ends the episode as `error`, and the verdict has no reward."""

    async def evidence(self, episode: Episode) -> dict[str, Any]:
        """JSON from which a graded episode can be graded again, with no model and no server."""

    async def close(self) -> None: ...
