"""A task as a person plays it: typed calls in, and plain text out. Nothing expected is shown before the end."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from medagentbench.benchmark import Benchmark
from medagentbench.chat.episode import Episode
from medagentbench.cli.startup import closing
from medagentbench.core.environment import Message
from medagentbench.core.verdict import Verdict
from medagentbench.errors import UsageError
from medagentbench.options import Options
from medagentbench.printable import printable

_HOW = """A call is a tool's name and its arguments as JSON, or just the value for a tool that takes one:
  search Patient?_id=1
  create {"resourceType": "ServiceRequest", ...}
  finish"""


class SavedGame(BaseModel):
    """Each move is played again from the start, so the file holds nothing that the player has not typed."""

    format: int = 1
    task: str
    options: dict[str, Any]
    moves: list[list[str]] = []


async def play_in_terminal(task_id: str, options: Options) -> None:
    benchmark = _benchmark_for(task_id, options)
    async with closing(benchmark):
        episode = benchmark.start(benchmark.task(task_id))
        _show_opening(episode)
        while not episode.done:
            typer.echo(f"\n[{episode.turns + 1}/{episode.max_turns}] > ", nl=False)
            if not (line := sys.stdin.readline()):
                raise UsageError("The input ended before the task did. End a task with finish.")
            if line.strip():
                _show_replies([line], await _move(episode, [line]))
        _show_verdict(await benchmark.grade(episode))


async def play_one_move(task_id: str, options: Options, path: Path, calls: Sequence[str]) -> None:
    """With no calls, it shows the task, or the verdict of a game that is over."""
    if list(calls) == ["-"]:
        calls = _calls_in(sys.stdin.read())
    if not path.parent.is_dir() or path.is_dir():
        raise UsageError(f"{path} can't be written. Give --state a file in a folder that exists.")
    with FileLock(f"{path}.lock"):
        game = _load(path, task_id, options)
        benchmark = _benchmark_for(task_id, Options(**game.options))
        async with closing(benchmark):
            episode = benchmark.start(benchmark.task(task_id))
            for move in game.moves:
                if not episode.done:
                    await _move(episode, move)
            if calls and episode.done:
                raise UsageError(f"The game in {path} is over. Give no call to see its verdict, or another file.")
            if calls:
                _show_replies(calls, await _move(episode, calls))
                game.moves.append(list(calls))
            elif not episode.done:
                _show_opening(episode)
            (draft := Path(f"{path}.new")).write_text(json.dumps(game.model_dump()), encoding="utf-8")
            draft.replace(path)
            if episode.done:
                _show_verdict(await benchmark.grade(episode))
            else:
                typer.echo(f"\n{episode.turns} of {episode.max_turns} moves are used.")


def _calls_in(text: str) -> list[str]:
    """One a line, but JSON may run on over several."""
    return [call.strip() for call in re.split(r"\n(?=[A-Za-z])", text) if call.strip()]


def _load(path: Path, task_id: str, options: Options) -> SavedGame:
    given = options.model_dump(exclude_unset=True)
    if not path.exists() or not path.stat().st_size:
        return SavedGame(task=task_id, options=given)
    try:
        game = SavedGame.model_validate(json.loads(path.read_bytes()))
    except (ValueError, ValidationError):
        raise UsageError(f"{path} is not a saved game, and is left as it is. Give --state another file.") from None
    if game.format != 1:
        raise UsageError(f"{path} is in format {game.format}, which this release lacks. Upgrade it.")
    if game.task != task_id or any(game.options.get(name) != value for name, value in given.items()):
        raise UsageError(f"{path} holds a game of {game.task} with the options {game.options}. Give another file.")
    return game


def _benchmark_for(task_id: str, options: Options) -> Benchmark:
    is_streamed = bool(re.search(r"_train\d+_\d+$", task_id))
    if re.match(r"task\d+_", task_id):
        usual = "train" if is_streamed else "builtin" if int(task_id[4:].partition("_")[0]) <= 10 else "extended"
    else:
        usual = "workflows-train" if is_streamed else "workflows"
    return Benchmark(Options(**{"suite": usual, **options.model_dump(exclude_unset=True), "protocol": "tools"}))


async def _move(episode: Episode, calls: Sequence[str]) -> list[Message]:
    tool_calls = [
        {"id": f"call_{episode.turns}_{number}", "function": _function(episode, call)}
        for number, call in enumerate(calls)
    ]
    return await episode.step({"content": "", "tool_calls": tool_calls})


def _function(episode: Episode, call: str) -> dict[str, str]:
    """What can't be read is passed on as it is, so that the player gets the error that a model would."""
    name, rest = (*call.split(maxsplit=1), "", "")[:2]
    properties: dict[str, Any] = next(
        (spec.parameters["properties"] for spec in episode.session.tools if spec.name == name), {}
    )
    if len(properties) != 1:
        return {"name": name, "arguments": rest or "{}"}
    ((parameter, schema),) = properties.items()
    try:
        value = json.loads(rest)
    except (ValueError, RecursionError):
        if rest.startswith(("{", "[")):
            return {"name": name, "arguments": rest}
        value = rest or {"string": "", "array": []}.get(schema.get("type"))
    if isinstance(value, dict) and value.keys() <= {parameter}:
        return {"name": name, "arguments": rest}
    return {"name": name, "arguments": json.dumps({} if value is None else {parameter: value})}


def _show_opening(episode: Episode) -> None:
    _echo(episode.messages[0]["content"])
    _echo("\nTools:")
    for spec in episode.session.tools:
        _echo(f"- {spec.name}: {spec.description}")
        for name, schema in spec.parameters["properties"].items():
            optional = "" if name in spec.parameters.get("required", ()) else ", optional"
            is_plain = schema.keys() <= {"type", "description", "title"}
            shape = (
                schema.get("type") if is_plain else json.dumps({k: v for k, v in schema.items() if k != "description"})
            )
            _echo(f"    {name} ({shape}{optional}) {schema.get('description', '')}".rstrip())
        for name, schema in spec.parameters.get("$defs", {}).items():
            _echo(f"    {name} is {json.dumps(schema)}")
    _echo(f"\n{_HOW}")


def _show_replies(calls: Sequence[str], replies: Sequence[Message]) -> None:
    for number, (call, reply) in enumerate(zip(calls, replies, strict=False), 1):
        if len(calls) > 1:
            _echo(f"\n=== {number}. {' '.join(call.split())[:260]}")
        _echo(reply["content"])


def _show_verdict(verdict: Verdict) -> None:
    _echo("")
    for check in verdict.checks:
        title = " ".join(filter(None, (check.subject, check.name)))
        _echo(f"ok    {title}" if check.passed else f"FAIL  [{check.code or check.name}] {check.reason}")
    if verdict.passed is None:
        _echo(f"Not scored: {verdict.reasons[0].message}")
        raise typer.Exit(1)
    met = sum(check.passed for check in verdict.checks)
    outcome = "PASSED" if verdict.passed else "FAILED"
    _echo(f"\n{outcome}: {met} of {len(verdict.checks)} checks met. Reward {verdict.reward:.2f}.")


def _echo(text: str) -> None:
    typer.echo(printable(text, keep="\n"))
