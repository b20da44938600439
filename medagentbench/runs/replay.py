"""Play recorded replies against a fresh EHR, and grade them under every set of rules that applies."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, StrictStr, field_validator

from medagentbench.agents.outside import OutsideEpisode, SavedRequest
from medagentbench.benchmark import Benchmark
from medagentbench.chat.episode import Episode
from medagentbench.chat.reply import parse_reply
from medagentbench.core.task import Task
from medagentbench.errors import UsageError
from medagentbench.fhir.codec import loads
from medagentbench.options import Options
from medagentbench.runs.reader import RUN_FILE, checked, json_lines, read_run
from medagentbench.runs.records import RunInfo

_CUT_SHORT = "The recorded episode was cut short by an error, so there is nothing to score"
_RAN_OUT = "The recorded replies ran out before the agent finished"
_TASK_FILES = {"benchmark", "test_data_path"}


class _Message(BaseModel):
    content: Any = None
    tool_calls: list[Any] | None = None
    request: SavedRequest | None = None


class Recording(BaseModel):
    """What `replay` reads of a line. `front`, `status` and `detail` are those of a saved episode."""

    task_id: StrictStr
    replies: list[_Message | list[Any] | str | None]
    rollout: int | None = None
    front: Literal["chat", "http"] = "chat"
    status: str | None = None
    detail: str | None = None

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
    """The run's own options, except where others were given. Its weights only chose the tasks, which are named now."""
    changed = given.model_dump(exclude_unset=True)
    if run is None:
        return given
    same_suite = changed.get("suite", run.setup.suite) == run.setup.suite and not changed.keys() & _TASK_FILES
    version = {"suite_version": run.numbered_version if same_suite else None}
    return Options(**run.options.model_dump(exclude={"weights"}) | version | changed)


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
    names = {name.strip() for name in benchmark.options.tasks or ()}
    levels = benchmark.options.level
    listed = set() if benchmark.environment.is_endless or not names else {task.id for task in benchmark.tasks}
    for number, recording in recordings.items():
        try:
            task = benchmark.task(recording.task_id)
        except UsageError as error:
            if names and not recording.task_id.startswith(tuple(f"{name}_" for name in names)):
                continue  # A source need not know the tasks that were not selected.
            raise UsageError(
                f"Line {number}: {str(error).rstrip('.')}. Give the --suite or --test-data-path that it was made with."
            ) from None
        is_named = not names or task.id in listed or not names.isdisjoint((task.id, task.family))
        if is_named and (not levels or task.params.get("level") in levels):
            yield task, recording


async def replay_one(benchmark: Benchmark, task: Task, recording: Recording) -> dict[str, Any]:
    episode: Episode | OutsideEpisode
    if recording.front == "chat" and not any(getattr(reply, "request", None) for reply in recording.replies):
        await _play_back(episode := benchmark.start(task), recording)
    else:
        await _send_again(episode := OutsideEpisode(benchmark.open(task), benchmark.prompt(task)), recording)
    session = episode.session
    own = await benchmark.grade(session)
    others = {rules: await benchmark.grade(session, rules) for rules in benchmark.rule_sets if rules != own.rules}
    verdicts = {own.rules: own} | others
    sent_back = episode.messages[len(benchmark.prompt(task)) :]
    return {
        "task_id": task.id,
        **({} if recording.rollout is None else {"rollout": recording.rollout}),
        "status": session.status,
        "paper": None,
        "clinical": None,
        **{rules: verdict.passed for rules, verdict in verdicts.items()},
        "reward": own.reward,
        "refused": session.refused,
        "reasons": [
            {"rules": rules, **reason._asdict()} for rules, verdict in verdicts.items() for reason in verdict.reasons
        ],
        "observations": [message["content"] for message in sent_back if message["role"] != "assistant"],
    }


async def _play_back(episode: Episode, recording: Recording) -> None:
    for reply in recording.replies:
        await episode.step(reply.model_dump(exclude={"request"}) if isinstance(reply, _Message) else {"content": reply})
        if episode.done:
            return
    if recording.status == "error":
        episode.end("error", _CUT_SHORT)
    elif recording.status == "context_limit":
        episode.end("context_limit")
    else:
        episode.end("turn_limit", _RAN_OUT)


async def _send_again(episode: OutsideEpisode, recording: Recording) -> None:
    simulators = {simulator.name: simulator for simulator in episode.session.simulators}
    try:
        for reply in recording.replies:
            if not isinstance(reply, _Message):
                raise TypeError("each must be an object")
            if reply.request:
                await episode.send(simulators[reply.request.simulator], reply.request.request)
            for call in parse_reply(vars(reply), use_think=False).calls:
                await episode.call(call.name, dict(loads(call.arguments)))
    except (KeyError, TypeError, ValueError) as error:
        raise UsageError(f"The replies of {episode.task.id} are not as `run` saved them ({error!r}).") from None
    if recording.status == "error":
        await episode.end("error", _CUT_SHORT)
    elif recording.status == "invalid_action":
        await episode.end("invalid_action", recording.detail)
    else:
        await episode.end("turn_limit", recording.detail or _RAN_OUT)
