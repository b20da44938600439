"""What a run saves: one `RunInfo`, and a `SavedEpisode` for each rollout of each task."""

from typing import Any, Self

from pydantic import BaseModel, Field, ValidationInfo, field_serializer, field_validator

from medagentbench.chat.episode import Episode
from medagentbench.core.environment import Message, Setup
from medagentbench.core.events import Status
from medagentbench.core.task import Kind
from medagentbench.core.verdict import Verdict
from medagentbench.options import Options

FORMAT = 1

SavedReply = str | dict[str, Any] | None
"""A model's text, or its text and tool calls."""


class Player(BaseModel):
    """Who replied: a scripted `agent`, or a `model` and the sampling settings that were sent to it."""

    agent: str | None = None
    model: str | None = None
    base_url: str | None = None
    sampling: dict[str, Any] = {}

    @property
    def name(self) -> str:
        return self.model or self.agent or "unknown"


class RunInfo(BaseModel):
    """A run's `run.json`. `setup.not_comparable_because` holds the run's own reasons too."""

    format: int = FORMAT
    options: Options
    setup: Setup
    player: Player
    num_tasks: int
    rollouts: int
    checksums: dict[str, str] = {}  # The SHA-256 of each input file, by path.
    started: str | None = None
    versions: dict[str, str] = {}

    @property
    def planned(self) -> int:
        return self.num_tasks * self.rollouts


class Tokens(BaseModel):
    """The provider's counts, summed over an episode's calls."""

    input: int = 0
    output: int = 0


class SavedEpisode(BaseModel):
    """A line of `episodes.jsonl`. The pages that the agent read are in `transcript` and nowhere else."""

    task_id: str
    rollout: int = Field(default=0, ge=0)
    family: str
    kind: Kind | None = None
    status: Status
    verdict: Verdict
    tokens: Tokens | None = None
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
        return verdict.to_json()

    @classmethod
    def of(cls, episode: Episode, verdict: Verdict, evidence: dict[str, Any], **measures: Any) -> Self:
        """The record of a graded episode. `measures` are `rollout`, `tokens`, `cut_off` and `seconds`."""
        return cls(
            task_id=episode.task.id,
            family=episode.task.family,
            kind=episode.task.kind,
            status=verdict.status,
            verdict=verdict,
            replies=replies_in(episode.messages),
            transcript=episode.messages,
            evidence=evidence,
            **measures,
        )


def replies_in(transcript: list[Message]) -> list[SavedReply]:
    """What the model said, in the form that `replay` takes."""
    return [
        {"content": message.get("content"), "tool_calls": message["tool_calls"]}
        if message.get("tool_calls")
        else message.get("content")
        for message in transcript
        if message["role"] == "assistant"
    ]
