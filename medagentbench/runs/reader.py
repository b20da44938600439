"""Read a run's folder. Episodes come one at a time, so memory does not grow with their transcripts.

run = read_run(folder)
passed = sum(bool(saved.verdict.passed) for saved in read_episodes(folder))
"""

import json
import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError

from medagentbench.errors import UsageError
from medagentbench.runs.records import FORMAT, RunInfo, SavedEpisode

RUN_FILE = "run.json"
EPISODES_FILE = "episodes.jsonl"
MAX_LINE_BYTES = 256 * 2**20

_logger = logging.getLogger(__name__)
_Record = TypeVar("_Record", bound=BaseModel)


class Line(NamedTuple):
    number: int
    value: Any


def read_run(folder: Path) -> RunInfo:
    path = folder / RUN_FILE
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Give a folder that `run --out` wrote.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not JSON: {error}. Restore it, or start a run in another folder.") from None
    if isinstance(data, dict) and isinstance(version := data.get("format"), int) and version > FORMAT:
        raise UsageError(f"{path} has format {version}, and this version reads up to {FORMAT}. Upgrade medagentbench.")
    return checked(RunInfo, data, str(path))


def read_episodes(folder: Path) -> Iterator[SavedEpisode]:
    return (saved for _, saved in numbered_episodes(folder))


def numbered_episodes(folder: Path) -> Iterator[tuple[int, SavedEpisode]]:
    """Each episode with the number of its line. One that occurs twice is damage, as it would count twice."""
    path = folder / EPISODES_FILE
    if not path.exists():
        return
    lines: dict[tuple[str, int], int] = {}
    for number, value in json_lines(path, may_be_torn=True):
        saved = checked(SavedEpisode, value, f"{path}, line {number}")
        if (first := lines.setdefault((saved.task_id, saved.rollout), number)) != number:
            raise UsageError(
                f"{path}, line {number}: rollout {saved.rollout} of {saved.task_id} is also on line {first}. "
                "Delete one of the two."
            )
        yield number, saved


def json_lines(path: Path, may_be_torn: bool = False) -> Iterator[Line]:
    """The values of a JSONL file. With `may_be_torn`, a last line that a crash cut short is left out."""
    damage = None
    try:
        with path.open(encoding="latin-1") as file:  # Any line end; each line is decoded alone, to name a bad one.
            for number, text in enumerate(iter(partial(file.readline, MAX_LINE_BYTES + 1), ""), start=1):
                if len(text) > MAX_LINE_BYTES:
                    raise UsageError(
                        f"{path}, line {number}: over the limit of {MAX_LINE_BYTES >> 20} MB for a line. "
                        "Each line must be one JSON object."
                    )
                if text.isspace():
                    continue
                if damage:
                    raise damage
                try:
                    value = json.loads(text.encode("latin-1").decode("utf-8-sig"))
                except (ValueError, RecursionError) as error:
                    cause = str(error)
                    if isinstance(error, json.JSONDecodeError):
                        cause = f"{error.msg.removesuffix(' at')} at column {error.colno}"
                    damage = UsageError(
                        f"{path}, line {number}: not JSON ({cause}). "
                        "Each line must be one JSON object in UTF-8: correct or delete this one."
                    )
                    may_be_torn &= "Extra data" not in cause  # A crash leaves less than one object, never more.
                else:
                    yield Line(number, value)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if damage and not may_be_torn:
        raise damage
    if damage:
        _logger.warning("The last line of %s was cut short, and is left out.", path)


def checked(record: type[_Record], value: object, where: str) -> _Record:
    """`value` as that record, or a `UsageError` that names the place and the field."""
    try:
        return record.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        cause = f"field {first['loc'][0]}: {problem}" if first["loc"] else "not a JSON object"
        raise UsageError(f"{where}: {cause}. Correct or delete it.") from None
