"""Read what `medarc-eval`, `prime eval`, `vf-eval` and `inspect eval` saved, as if `run` had saved it.

Scores come from the record that each rollout left, not from the harness's `reward`, which is 0 for an error under v0.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from medagentbench.core.environment import Setup
from medagentbench.core.verdict import Verdict
from medagentbench.errors import UsageError
from medagentbench.options import Options
from medagentbench.runs.harness_layouts import LAYOUTS, V0_METADATA, Json, Rollout
from medagentbench.runs.inspect_logs import inspect_rollouts, is_inspect_log
from medagentbench.runs.reader import checked, json_lines
from medagentbench.runs.records import AgentInfo, RunInfo, SavedEpisode, replies_in, task_fields


class HarnessRun:
    """A harness keeps no description of the whole run, so opening one reads all its rollouts for it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._metadata = _read_metadata(path.with_name(V0_METADATA))
        self.info, self._count = self._describe()

    def episodes(self) -> Iterator[SavedEpisode]:
        played: Counter[str] = Counter()
        for where, rollout in islice(self._rollouts(), self._count):  # The file may have grown since it was described.
            record = rollout.record
            verdict = record.verdict if record else None
            if verdict is None or (rollout.fault and verdict.reward is not None):
                verdict = Verdict.error(self.info.setup.rules, rollout.fault or "The rollout left no record")
            fields = {
                **(task_fields(record.task) if record else {"family": _family_of(rollout.task_id)}),
                "task_id": rollout.task_id,
                "branch": record and record.branch,
                "rollout": played[rollout.task_id],
                "status": verdict.status,
                "verdict": verdict.to_json(),
                "refused": record and record.refused,
                "notices": record.notices if record else {},
                "tokens": rollout.tokens,
                "cost": rollout.cost,
                "cut_off": rollout.cut_off,
                "seconds": rollout.seconds,
                "replies": replies_in(rollout.transcript),
                "transcript": rollout.transcript,
                "evidence": (record.evidence or {"task": record.task.to_json()}) if record else {},
            }
            played[rollout.task_id] += 1
            yield checked(SavedEpisode, fields, where)

    def _describe(self) -> tuple[RunInfo, int]:
        played: Counter[str] = Counter()
        reasons: dict[str, None] = {}
        first: tuple[Rollout, Setup, float | None] | None = None
        for where, rollout in self._rollouts():
            played[rollout.task_id] += 1
            if not (record := rollout.record):
                continue
            first = first or (rollout, record.setup, record.temperature)
            if (this := _meaning(record.setup)) != (earlier := _meaning(first[1])):
                raise UsageError(f"{where} is of {this}, and earlier lines of {earlier}. Keep one run to a file.")
            reasons |= dict.fromkeys(record.setup.not_comparable_because)
            if record.temperature:
                reasons[f"the temperature is {record.temperature}, not 0"] = None
        if first is None:
            raise UsageError(
                f"No rollout in {self._path} holds a medagentbench record. It is empty or another environment's, "
                "or every rollout failed before it began: see the harness's log."
            )
        rollout, setup, temperature = first
        described = {
            "options": {name: value for name, value in rollout.options.items() if name in Options.model_fields},
            "setup": replace(setup, not_comparable_because=tuple(reasons)),
            "player": AgentInfo(model=rollout.model, sampling={"temperature": temperature}),
            "num_tasks": self._metadata.get("num_examples") or len(played),
            "rollouts": self._metadata.get("rollouts_per_example") or max(played.values()),
        }
        return checked(RunInfo, described, str(self._path.parent)), played.total()

    def _rollouts(self) -> Iterator[tuple[str, Rollout]]:
        if is_inspect_log(self._path):
            yield from inspect_rollouts(self._path)
            return
        for number, line in json_lines(self._path, may_be_torn=True):
            where = f"{self._path}, line {number}"
            try:
                rollout = LAYOUTS[self._path.name](line, self._metadata)
            except UsageError as error:
                raise UsageError(f"{where}: {error}") from None
            except (LookupError, TypeError, ValueError, AttributeError) as error:
                raise UsageError(f"{where}: not a rollout as verifiers saves one ({error!r}). Delete it.") from None
            yield where, rollout


def _family_of(task_id: str) -> str:
    """A guess, for a rollout that left no record: the id less its number, as in `heparin_7` or `task1_train0_7`."""
    return re.sub(r"(_train\d+)?(_\d+)+$", "", task_id)


def _meaning(setup: Setup) -> str:
    return f"{setup.suite} (version {setup.suite_version}) under {setup.rules} rules"


def _read_metadata(path: Path) -> Json:
    """Only v0 has it, and an interrupted run may not."""
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (OSError, TypeError, ValueError) as error:
        raise UsageError(f"Cannot read {path} as a JSON object: {error}. Restore or delete it.") from None
