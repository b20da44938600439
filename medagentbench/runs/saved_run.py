"""A saved run, whichever program saved it.

run = open_run(Path("outputs/evals"), rules="clinical")
figures = Summary(run.episodes()).to_json(run.info)
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from medagentbench.errors import UsageError
from medagentbench.options import Options, Rules
from medagentbench.runs.harness_files import HarnessRun
from medagentbench.runs.harness_layouts import LAYOUTS, V0_METADATA
from medagentbench.runs.inspect_logs import INSPECT_LOGS, is_inspect_log
from medagentbench.runs.reader import EPISODES_FILE, RUN_FILE, read_episodes, read_run
from medagentbench.runs.records import RunInfo, SavedEpisode
from medagentbench.runs.regrading import regraded, verdicts_by_file, with_verdict

_MARKERS = (RUN_FILE, *LAYOUTS)
_DEEPEST = 5  # From a project's folder, outputs/evals/NAME/ID is four down.
_MOST_LISTED = 10


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    info: RunInfo
    episodes: Callable[[], Iterator[SavedEpisode]]  # Reads them from the start, one at a time.
    played_under: str | None = None  # The rules of the run itself, if it is being graded again.


def open_run(path: Path, rules: Rules | None = None) -> SavedRun:
    """`path` is a run's folder, a file of it, or a folder above it that holds no other run."""
    marker = _find(path)
    folder = marker.parent
    if marker.name == RUN_FILE:
        run = SavedRun(folder, read_run(folder), partial(read_episodes, folder))
    else:
        saved_by_harness = HarnessRun(marker)
        run = SavedRun(folder, saved_by_harness.info, saved_by_harness.episodes)
    if rules is None:
        return run
    info = run.info.model_copy(update={"setup": replace(run.info.setup, rules=rules)})
    return SavedRun(folder, info, lambda: (regraded(saved, rules) for saved in run.episodes()), run.info.setup.rules)


def graded_by_file(run: SavedRun, options: Options) -> SavedRun:
    """The run as the evals in the file `options.benchmark` grade it now."""
    if (verdicts := verdicts_by_file(run.episodes(), options)) is None:
        return run

    def episodes() -> Iterator[SavedEpisode]:
        for saved in run.episodes():
            if verdict := verdicts.get((saved.task_id, saved.rollout)):  # A run that is under way may have grown.
                yield with_verdict(saved, verdict)

    return replace(run, episodes=episodes)


def _find(path: Path) -> Path:
    """The file that marks the run's folder and tells who wrote it."""
    try:
        if not path.exists():
            raise UsageError(f"{path} does not exist. Give the folder that a run was saved in.")
        if path.is_file() and is_inspect_log(path):
            return path
        if path.name in (*_MARKERS, EPISODES_FILE, V0_METADATA):
            path = path.parent
        found = _markers_under(path)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if not found:
        raise UsageError(
            f"{path} holds no saved run: there is no {', '.join(_MARKERS)} or log of Inspect in it. "
            "Give the folder that `run --out`, or a harness (with -s, where it has that flag), wrote."
        )
    if len(found) > 1:
        listed = "".join(
            f"\n  {marker if is_inspect_log(marker) else marker.parent}" for marker in found[:_MOST_LISTED]
        )
        rest = "\n  ..." if len(found) > _MOST_LISTED else ""
        raise UsageError(f"{path} holds {len(found)} runs. Give one of them:{listed}{rest}")
    return found[0]


def _markers_under(path: Path, depth: int = 0) -> list[Path]:
    for name in _MARKERS:
        if (path / name).is_file():
            return [path / name]
    if logs := sorted(log for pattern in INSPECT_LOGS for log in path.glob(pattern)):
        return logs
    if depth == _DEEPEST:
        return []
    folders = sorted(folder for folder in path.glob("[!.]*/") if not folder.is_symlink())
    return [marker for folder in folders for marker in _markers_under(folder, depth + 1)]
