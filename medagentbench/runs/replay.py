"""Play recorded replies against a fresh EHR, and grade them under every set of rules that applies."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel, StrictStr, field_validator

from medagentbench.benchmark import Benchmark
from medagentbench.chat.episode import Episode
from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.options import Options
from medagentbench.runs.reader import RUN_FILE, checked, json_lines, read_run
from medagentbench.runs.records import RunInfo


class _Message(BaseModel):
    content: Any = None
    tool_calls: list[Any] | None = None


class Recording(BaseModel):
    """What `replay` reads of a line. `status` is how a saved episode ended."""

    task_id: StrictStr
    replies: list[_Message | list[Any] | str | None]
    rollout: int | None = None
    status: str | None = None

    @field_validator("replies", mode="before")
    @classmethod
    def _only_replies(cls, replies: object) -> object:
        """Anything else would be played as an empty or invalid reply, and score 0."""
        for reply in replies if isinstance(replies, list) else ():
            is_object = isinstance(reply, dict)
            if isinstance(reply, int | float) or (is_object and reply.keys().isdisjoint(_Message.model_fields)):
                raise ValueError("a reply must be text, or an object with content or tool_calls")
            if is_object and reply.get("role") in ("system", "user", "tool"):
                raise ValueError(f"a {reply['role']} message is not a reply; list only the assistant's")
        return replies

    @field_validator("status")
    @classmethod
    def _in_any_case(cls, status: str | None) -> str | None:
        return status and re.sub("[ -]", "_", status.strip().lower())


def run_beside(path: Path) -> RunInfo | None:
    return read_run(path.parent) if (path.parent / RUN_FILE).is_file() else None


def options_for(run: RunInfo | None, given: Options) -> Options:
    """The run's own options, except where others were given."""
    saved = run.options.model_dump() if run else {}
    return Options(**saved | given.model_dump(exclude_unset=True))


def read_recordings(path: Path, may_be_torn: bool) -> dict[int, Recording]:
    """By line. The whole file is checked first, so a mistake in it can't leave half a result."""
    recordings = {
        number: checked(Recording, value, f"{path}, line {number}") for number, value in json_lines(path, may_be_torn)
    }
    if not recordings:
        raise UsageError(f'{path} holds no episodes. Give lines such as {{"task_id": "task1_1", "replies": ["…"]}}.')
    return recordings


def with_tasks(benchmark: Benchmark, recordings: dict[int, Recording]) -> Iterator[tuple[Task, Recording]]:
    """Each recording of a selected task, with that task."""
    selection = {name.strip() for name in benchmark.options.tasks or ()}
    for number, recording in recordings.items():
        family = recording.task_id.partition("_")[0]
        if selection and selection.isdisjoint((recording.task_id, family)):
            continue
        try:
            yield benchmark.task(recording.task_id), recording
        except UsageError as error:
            raise UsageError(
                f"Line {number}: {str(error).rstrip('.')}. Give the --suite or --test-data-path that it was made with."
            ) from None


async def replay_one(benchmark: Benchmark, task: Task, recording: Recording) -> dict[str, Any]:
    episode = benchmark.start(task)
    await _play_back(episode, recording)
    own = await benchmark.grade(episode)
    others = {rules: await benchmark.grade(episode, rules) for rules in benchmark.rule_sets if rules != own.rules}
    verdicts = {own.rules: own} | others
    sent_back = episode.messages[len(benchmark.prompt(task)) :]
    return {
        "task_id": task.id,
        **({} if recording.rollout is None else {"rollout": recording.rollout}),
        "status": episode.status,
        "paper": None,
        "clinical": None,
        **{rules: verdict.passed for rules, verdict in verdicts.items()},
        "reward": own.reward,
        "reasons": [
            {"rules": rules, **reason._asdict()} for rules, verdict in verdicts.items() for reason in verdict.reasons
        ],
        "observations": [message["content"] for message in sent_back if message["role"] != "assistant"],
    }


async def _play_back(episode: Episode, recording: Recording) -> None:
    for reply in recording.replies:
        await episode.step(vars(reply) if isinstance(reply, _Message) else {"content": reply})
        if episode.done:
            return
    if recording.status == "error":
        episode.end("error", "The recorded episode was cut short by an error, so there is nothing to score")
    elif recording.status == "context_limit":
        episode.end("context_limit")
    else:
        episode.end("turn_limit", "The recorded replies ran out before the agent finished")
