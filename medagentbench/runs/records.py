"""What a run saves: one `RunInfo`, and a `SavedEpisode` for each rollout of each task."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationInfo, field_serializer, field_validator

from medagentbench.agents.outside import OutsideEpisode
from medagentbench.chat.episode import Episode
from medagentbench.core.environment import Message, Setup
from medagentbench.core.events import Status
from medagentbench.core.task import Kind, Task
from medagentbench.core.verdict import Verdict
from medagentbench.options import Options

FORMAT = 1
_DIGEST_CHARS = 12

SavedReply = str | dict[str, Any] | None
"""A model's text, or its text and tool calls."""

Notice = Literal["filtered", "prompt_cut", "server_limit", "call_as_text", "no_calls"]
"""A sign that the provider, and not the model, may have decided an episode."""


class AgentInfo(BaseModel):
    """A scripted `agent`, a `model` with the sampling settings that were sent, or a `command` with its limits."""

    agent: str | None = None
    model: str | None = None
    base_url: str | None = None
    sampling: dict[str, Any] = {}
    command: str | None = None
    timeout: float | None = None
    max_calls: int | None = None

    @property
    def name(self) -> str:
        return self.model or self.agent or self.command or "unknown"


class RunInfo(BaseModel):
    """A run's `run.json`. `setup.not_comparable_because` holds the run's own reasons too."""

    format: int = FORMAT
    options: Options
    setup: Setup
    player: AgentInfo
    num_tasks: int
    rollouts: int
    checksums: dict[str, str] = {}  # The SHA-256 of each input file, by path.
    started: str | None = None
    versions: dict[str, str] = {}

    @property
    def planned(self) -> int:
        return self.num_tasks * self.rollouts

    @property
    def numbered_version(self) -> int | None:
        """What the option `suite_version` must be to play it again. A file's version is a digest, not a number."""
        version = self.setup.suite_version
        return int(version) if version.isdecimal() and len(version) < _DIGEST_CHARS else None


class Tokens(BaseModel):
    """The provider's counts, summed over an episode's calls."""

    input: int = 0
    output: int = 0
    cached: int | None = None  # Those of `input` that were read from a cache.
    reasoning: int | None = None  # Those of `output` that were reasoning.


class SavedEpisode(BaseModel):
    """A line of `episodes.jsonl`. The pages that the agent read are in `transcript` and nowhere else."""

    task_id: str
    rollout: int = Field(default=0, ge=0)
    family: str
    kind: Kind | None = None
    level: int | None = None
    branch: str | None = None  # Which of its family's cases the task was made as.
    held_out: bool = False  # Whether its family is kept out of the suite for training.
    front: Literal["chat", "http"] = "chat"
    status: Status
    detail: str | None = None
    verdict: Verdict
    refused: int | None = None  # Writes, answers and replies that were sent back. None if that was not counted.
    tokens: Tokens | None = None
    cost: float | None = None  # As the provider reported it, in its own currency.
    notices: dict[str, int] = {}
    cut_off: int = 0  # Replies that ended at the token limit.
    seconds: float | None = None
    replies: list[SavedReply]
    transcript: list[Message]
    evidence: dict[str, Any]

    @field_validator("verdict")
    @classmethod
    def _fits_status(cls, verdict: Verdict, info: ValidationInfo) -> Verdict:
        unscored = verdict.status == "error"
        if verdict.status != info.data.get("status"):
            raise ValueError("its status is not the episode's")
        if (verdict.reward is None) != unscored or (verdict.passed is None) != unscored:
            raise ValueError("reward and passed must be null for an error, and only then")
        if not 0 <= (verdict.reward or 0) <= 1:
            raise ValueError("reward must be from 0 to 1")
        return verdict

    @field_serializer("verdict")
    def _as_saved(self, verdict: Verdict) -> dict[str, Any]:
        return verdict.to_json() | {"reasons": [list(reason) for reason in verdict.reasons]}

    @classmethod
    def of(cls, episode: Episode | OutsideEpisode, verdict: Verdict, evidence: dict[str, Any], **measures: Any) -> Self:
        """The record of a graded episode. `measures` are further fields, such as `rollout` and `tokens`."""
        return cls(
            **task_fields(episode.task),
            front="chat" if isinstance(episode, Episode) else "http",
            status=verdict.status,
            detail=episode.session.detail,
            verdict=verdict,
            refused=episode.session.refused,
            replies=replies_in(episode.messages) if isinstance(episode, Episode) else list(episode.replies),
            transcript=episode.messages,
            evidence=evidence,
            **measures,
        )


def task_fields(task: Task) -> dict[str, Any]:
    """What a `SavedEpisode` says of its task."""
    return {
        "task_id": task.id,
        "family": task.family,
        "kind": task.kind,
        "level": level_of(task),
        "held_out": task.params.get("held_out") is True,
    }


def level_of(task: Task) -> int | None:
    level = task.params.get("level")
    return level if isinstance(level, int) else None


def replies_in(transcript: list[Message]) -> list[SavedReply]:
    """What the model said, in the form that `replay` takes."""
    return [_saved_reply(message) for message in transcript if message["role"] == "assistant"]


def _saved_reply(message: Message) -> SavedReply:
    content = message.get("content")
    if message.get("tool_calls"):
        return {"content": content, "tool_calls": message["tool_calls"]}
    return content if isinstance(content, str | None) else {"content": content}
