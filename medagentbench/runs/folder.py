"""Write a run's folder, so that a crash at any moment loses only the episodes in flight.

with RunFolder(path) as folder:
    done = folder.resume(run, on_kept=print)
    folder.append(saved)
"""

import errno
import json
import os
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, Self

from filelock import FileLock, Timeout

from medagentbench.errors import InfrastructureError, MedAgentBenchError, UsageError
from medagentbench.runs.plan import differences
from medagentbench.runs.reader import EPISODES_FILE, RUN_FILE, numbered_episodes, read_episodes, read_run
from medagentbench.runs.records import RunInfo, SavedEpisode

_LOCK_FILE = ".lock"


class StorageError(InfrastructureError):
    """Results could not be written, as on a full disk."""


def write_error(path: Path, error: OSError, flag: str) -> MedAgentBenchError:
    """A full or failing disk is a fault. Anything else is the user's choice of path."""
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO):
        return StorageError(f"Cannot write {path}: {error.strerror}. Nothing was lost. Make room, and try again.")
    return UsageError(f"Cannot write {path}: {error.strerror}. Correct that, or give another {flag}.")


class RunFolder:
    """The one writer of a folder. The system frees the lock when its process dies, however it dies."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._episodes = path / EPISODES_FILE
        self._open = ExitStack()

    def __enter__(self) -> Self:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._open.enter_context(FileLock(self.path / _LOCK_FILE, timeout=0))
        except Timeout:
            raise UsageError(f"Another run is writing to {self.path}. Wait for it, or give another --out.") from None
        except OSError as error:
            raise write_error(self.path, error, "--out") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def resume(self, run: RunInfo, on_kept: Callable[[SavedEpisode], None]) -> set[tuple[str, int]]:
        """Start or continue `run`. Returns the task and rollout of each scored episode; the rest are dropped."""
        continues = self._continues(run)
        kept: dict[int, tuple[str, int]] = {}
        for number, saved in numbered_episodes(self.path):
            if saved.status != "error":
                kept[number] = (saved.task_id, saved.rollout)
                on_kept(saved)
        with self._reporting_faults():
            self._keep_lines(kept)
            if not continues:
                with replacing(self.path / RUN_FILE) as file:
                    file.write(f"{run.model_dump_json(indent=2)}\n".encode())
            self._file = self._open.enter_context(self._episodes.open("ab", buffering=0))
        return set(kept.values())

    def append(self, saved: SavedEpisode) -> None:
        line = memoryview(f"{json.dumps(saved.model_dump())}\n".encode())
        end = self._file.tell()
        with self._reporting_faults():
            try:
                while line:
                    line = line[self._file.write(line) :]
            except OSError:
                self._file.truncate(end)
                self._file.seek(end)
                raise

    def _continues(self, run: RunInfo) -> bool:
        """False for a folder with nothing to lose, such as that of a run that a mistyped model name stopped."""
        if not (self.path / RUN_FILE).exists():
            if self._episodes.exists():
                raise UsageError(f"{self.path} has an {EPISODES_FILE} but no {RUN_FILE}. Give another --out.")
            return False
        changes = differences(read_run(self.path), run)
        if changes and any(saved.status != "error" for saved in read_episodes(self.path)):
            raise UsageError(
                f"{self.path} holds a run with other options: {'; '.join(changes)}. "
                "Resume it with its own options, or give another --out."
            )
        return not changes

    def _keep_lines(self, numbers: Container[int]) -> None:
        if not self._episodes.exists():
            return
        # Split into lines as `json_lines` does, so that the numbers agree.
        with self._episodes.open(encoding="latin-1") as old:
            if all(number in numbers and line.endswith("\n") for number, line in enumerate(old, start=1)):
                return
        with replacing(self._episodes) as new, self._episodes.open(encoding="latin-1") as old:
            kept = (line for number, line in enumerate(old, start=1) if number in numbers)
            new.writelines(line.encode("latin-1").rstrip() + b"\n" for line in kept)

    @contextmanager
    def _reporting_faults(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(
                f"Cannot write to {self.path}: {error.strerror}. The episodes saved so far are intact. "
                f"Make room or correct that, then resume with --out {self.path}"
            ) from None


def version_to_resume(path: Path) -> tuple[str, int] | None:
    """The suite and its version, if the folder holds scored episodes of a suite with numbered versions."""
    if not (path / RUN_FILE).is_file() or all(saved.status == "error" for saved in read_episodes(path)):
        return None
    run = read_run(path)
    return (run.setup.suite, run.numbered_version) if run.numbered_version else None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
