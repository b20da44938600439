"""Describe a run before it starts, and tell whether two descriptions are of the same run."""

import hashlib
import json
import platform
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from medagentbench.benchmark import Benchmark
from medagentbench.options import Options
from medagentbench.runs.jobs import count_tasks
from medagentbench.runs.records import AgentInfo, RunInfo

_FILE_OPTIONS = ("test_data_path", "funcs_path", "benchmark")
_LARGEST_CHECKSUMMED = 100_000_000


def plan_run(benchmark: Benchmark, agent: AgentInfo, limit: int | None = None, rollouts: int = 1) -> RunInfo:
    """A run of the first `limit` tasks, with its own reasons for not being comparable to the paper."""
    num_tasks, available = count_tasks(benchmark, limit), len(benchmark.tasks)
    reasons = list(benchmark.setup.not_comparable_because)
    if agent.agent:
        reasons.append(f"{agent.agent} is a scripted agent")
    if agent.command:
        reasons.append("the agent is an outside command")
    if temperature := agent.sampling.get("temperature"):
        reasons.append(f"the temperature is {temperature}, not 0")
    if num_tasks < available:
        reasons.append(f"only {num_tasks:,} of {available:,} tasks are run")
    options = _with_absolute_paths(benchmark.options)
    return RunInfo(
        options=options,
        setup=replace(benchmark.setup, not_comparable_because=tuple(reasons)),
        player=agent,
        num_tasks=num_tasks,
        rollouts=rollouts,
        checksums=_checksums(options),
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        versions={"medagentbench": version("medagentbench"), "python": platform.python_version()},
    )


def differences(saved: RunInfo, wanted: RunInfo) -> list[str]:
    """What would make the episodes of one mean something else than those of the other."""
    before, now = _identity(saved), _identity(wanted)
    changed = [
        f"{label} was {_shown(before.get(label))} and is now {_shown(now.get(label))}"
        for label in before | now
        if before.get(label) != now.get(label)
    ]
    edited = [path for path, checksum in saved.checksums.items() if wanted.checksums.get(path, checksum) != checksum]
    return changed + [f"{path} has changed" for path in edited]


def _identity(run: RunInfo) -> dict[str, Any]:
    settings = run.options.model_dump(exclude={"suite_version"}) | {"suite": run.setup.suite, "rules": run.setup.rules}
    settings |= run.player.model_dump(exclude={"sampling"}) | {"num_tasks": run.num_tasks, "rollouts": run.rollouts}
    settings["agent_command"] = settings.pop("command")
    further = dict(run.player.sampling)
    settings |= {name: further.pop(name, None) for name in ("temperature", "max_tokens")}
    settings["sampling_args"] = further or None
    labelled = {f"{name} (--{name.replace('_', '-')})": value for name, value in settings.items()}
    return labelled | {"the suite's version": run.setup.suite_version}


def _shown(value: object) -> str:
    return "unset" if value is None else json.dumps(value)


def _with_absolute_paths(options: Options) -> Options:
    """So that the run can be resumed or replayed from any folder."""
    paths: dict[str, Any] = {name: _absolute(path) for name in _FILE_OPTIONS if (path := getattr(options, name))}
    return options.model_copy(update=paths | {"ehr": options.ehr and list(map(_absolute, options.ehr))})


def _absolute(path: str) -> str:
    # A name that is no file here stands for a published file.
    return str(Path(path).resolve()) if Path(path).exists() else path


def _checksums(options: Options) -> dict[str, str]:
    checksums = {}
    for name in filter(None, [*(getattr(options, each) for each in _FILE_OPTIONS), *(options.ehr or ())]):
        if (path := Path(name)).is_file() and path.stat().st_size <= _LARGEST_CHECKSUMMED:
            with path.open("rb") as file:
                checksums[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return checksums
