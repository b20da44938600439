"""OpenEnv: an action is the model's reply, and an observation holds the messages that are sent back.

result = await client.reset(index=0)
while not result.done:
    result = await client.step({"reply": await model(result.observation["messages"])})
"""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app
from pydantic import Field

from medagentbench.adapters.blocking import wait_for
from medagentbench.adapters.rollout import announce, cause_of_error, record_of
from medagentbench.benchmark import Benchmark
from medagentbench.chat.episode import Episode
from medagentbench.core.environment import Message
from medagentbench.errors import InfrastructureError, UsageError


class MedAgentBenchAction(Action):
    reply: str | dict[str, Any] = Field(description="The model's text, or its assistant message in OpenAI's form")


class MedAgentBenchObservation(Observation):
    messages: list[Message] = Field(description="To add to the conversation: the prompt, then what a reply got back")
    tools: list[dict[str, Any]] | None = Field(None, description="After a reset, the functions to offer the model")


class MedAgentBenchEnvironment(Environment):
    """One client's episodes, one after another."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, benchmark: Benchmark, next_index: Iterator[int]) -> None:
        super().__init__()
        self._benchmark, self._next_index = benchmark, next_index
        self._episode: Episode | None = None
        self._episode_id: str | None = None

    async def reset_async(
        self,
        seed: int | None = None,
        episode_id: str | None = None,
        task_id: str | None = None,
        index: int | None = None,
        split: str | None = None,
        **unknown: Any,
    ) -> MedAgentBenchObservation:
        if unknown:
            raise UsageError(f"reset takes task_id, index or seed, not {', '.join(unknown)}")
        if task_id is None:
            if index is None:
                index = (next(self._next_index) if seed is None else seed) % len(self._benchmark.tasks)
            task_id = self.get_task(split, index)["id"]
        self._episode, self._episode_id = self._benchmark.start(self._benchmark.task(task_id)), episode_id
        return MedAgentBenchObservation(
            messages=self._episode.messages, tools=self._episode.tools, metadata={"task_id": task_id}
        )

    async def step_async(self, action: MedAgentBenchAction, timeout_s: float | None = None) -> MedAgentBenchObservation:
        if (episode := self._episode) is None or episode.done:
            raise UsageError("No episode is running. Call reset first, on the same WebSocket")
        sent_back = await episode.step(action.reply)
        if not episode.done:
            return MedAgentBenchObservation(messages=sent_back)
        record = await record_of(self._benchmark, episode.session)
        if record.verdict.reward is None:  # Raised, as clients take a missing reward for 0.
            raise InfrastructureError(f"{episode.task.id} was not scored: {cause_of_error(record)}")
        return MedAgentBenchObservation(
            messages=sent_back, done=True, reward=record.verdict.reward, metadata=record.to_info()
        )

    def reset(self, *arguments: Any, **named: Any) -> MedAgentBenchObservation:
        return wait_for(self.reset_async(*arguments, **named))

    def step(self, *arguments: Any, **named: Any) -> MedAgentBenchObservation:
        return wait_for(self.step_async(*arguments, **named))

    @property
    def state(self) -> State:
        return State(episode_id=self._episode_id, step_count=self._episode.turns if self._episode else 0)

    def list_splits(self) -> list[str]:
        return [self._benchmark.setup.suite]

    def num_tasks(self, split: str | None) -> int:
        if split not in (None, *self.list_splits()):
            raise UsageError(f"This server has one split, {self._benchmark.setup.suite}")
        return len(self._benchmark.tasks)

    def get_task(self, split: str | None, index: int) -> dict[str, Any]:
        if not 0 <= index < (size := self.num_tasks(split)):
            raise IndexError(f"index must be from 0 to {size - 1}")
        task = self._benchmark.tasks[index]
        return {"id": task.id, "index": index, "family": task.family}

    def get_task_range(self, split: str, start: int | None = None, stop: int | None = None) -> list[dict[str, Any]]:
        return [self.get_task(split, index) for index in range(self.num_tasks(split))[start:stop]]

    def list_tasks(self, split: str) -> list[dict[str, Any]]:
        return self.get_task_range(split)


def openenv_app(benchmark: Benchmark, max_sessions: int) -> Any:
    announce(benchmark.setup)
    return create_fastapi_app(
        partial(MedAgentBenchEnvironment, benchmark, count()),
        MedAgentBenchAction,
        MedAgentBenchObservation,
        max_concurrent_envs=max_sessions,
        env_name="medagentbench",
    )
