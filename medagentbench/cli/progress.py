"""A run's progress and running score, on standard error: a bar in a terminal, and a few lines in a log."""

import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from medagentbench.reports.summary import Summary
from medagentbench.reports.terminal import plain
from medagentbench.reports.wording import percent
from medagentbench.runs.records import SavedEpisode

_ERRORS_SHOWN = 5
_SECONDS_BETWEEN_LINES = 10


class RunProgress:
    def __init__(self, summary: Summary, planned: int) -> None:
        self._summary = summary
        self._planned = planned
        self._console = Console(stderr=True, soft_wrap=True)
        self._bar = Progress(
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.description}"),
            TimeRemainingColumn(),
            console=self._console,
            refresh_per_second=4,
            transient=True,
        )
        self._row = self._bar.add_task(self._score, total=planned, completed=self._ended)
        self._faults: set[str] = set()
        self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._console.is_interactive:
            self._bar.stop()
        if self._ended:
            self._write_line()

    def advance(self, saved: SavedEpisode) -> None:
        """Call it once the summary has counted the episode."""
        if saved.status == "error":
            self._show_fault(saved)
        if self._console.is_interactive:
            self._bar.update(self._row, completed=self._ended, description=self._score)
        elif time.monotonic() - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._write_line()

    @property
    def _ended(self) -> int:
        return self._summary.episodes + self._summary.errors

    @property
    def _score(self) -> str:
        errors = f", errors {self._summary.errors:,}" if self._summary.errors else ""
        return f"score {percent(self._summary.reward)}{errors}"

    def _write_line(self) -> None:
        self._console.print(plain(f"{self._ended:,}/{self._planned:,} episodes, {self._score}"))
        self._last_line = time.monotonic()

    def _show_fault(self, saved: SavedEpisode) -> None:
        fault = " ".join(reason.message for reason in saved.verdict.reasons)
        if fault not in self._faults and len(self._faults) < _ERRORS_SHOWN:
            self._faults.add(fault)
            self._console.print(plain(f"{saved.task_id} ended in an error: {fault}", "red"))
