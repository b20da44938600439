"""Test and train language-model agents on clinical work in a FHIR health record.

    benchmark = Benchmark(Options(tasks=["task9"]))
    episode = benchmark.start(benchmark.tasks[0])
    while not episode.done:
        await episode.step(await model(episode.messages))
    verdict = await benchmark.grade(episode)

Each name is imported on first use, so importing the package costs nothing.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from medagentbench.adapters.load import load_environment
from medagentbench.deprecated import MovedModules
from medagentbench.errors import (
    ContextLimitError,
    EhrError,
    InfrastructureError,
    MedAgentBenchError,
    ProviderError,
    UsageError,
)

if TYPE_CHECKING:
    from medagentbench.adapters.trl import trl_environment
    from medagentbench.adapters.v1_env import MedAgentBenchEnv
    from medagentbench.adapters.v1_harness import MedAgentBenchHarness
    from medagentbench.adapters.v1_taskset import MedAgentBenchTaskset
    from medagentbench.agents.model import Endpoint, ModelAgent
    from medagentbench.benchmark import Benchmark
    from medagentbench.chat.episode import Episode
    from medagentbench.core.session import Session
    from medagentbench.core.task import Task
    from medagentbench.core.verdict import Verdict
    from medagentbench.options import Options
    from medagentbench.runs.jobs import jobs_for, run_episodes
    from medagentbench.runs.reader import read_episodes, read_run
    from medagentbench.serve.session_task import serve_task

# Verifiers v1 looks up every name here, and must find one Taskset, one Env and one Harness among them.
__all__ = [
    "Benchmark",
    "ContextLimitError",
    "EhrError",
    "Endpoint",
    "Episode",
    "InfrastructureError",
    "MedAgentBenchEnv",
    "MedAgentBenchError",
    "MedAgentBenchHarness",
    "MedAgentBenchTaskset",
    "ModelAgent",
    "Options",
    "ProviderError",
    "Session",
    "Task",
    "UsageError",
    "Verdict",
    "jobs_for",
    "load_environment",
    "read_episodes",
    "read_run",
    "run_episodes",
    "serve_task",
    "trl_environment",
]

_MODULES = {
    "Benchmark": "benchmark",
    "Episode": "chat.episode",
    "MedAgentBenchEnv": "adapters.v1_env",
    "MedAgentBenchHarness": "adapters.v1_harness",
    "MedAgentBenchTaskset": "adapters.v1_taskset",
    "Options": "options",
    "Session": "core.session",
    "Task": "core.task",
    "serve_task": "serve.session_task",
    "Verdict": "core.verdict",
    "trl_environment": "adapters.trl",
    "Endpoint": "agents.model",
    "ModelAgent": "agents.model",
    "jobs_for": "runs.jobs",
    "run_episodes": "runs.jobs",
    "read_run": "runs.reader",
    "read_episodes": "runs.reader",
}

sys.meta_path.append(MovedModules())


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if name.startswith("MedAgentBench"):
        import_module(f"{__name__}.adapters.versions").require_v1(name)
    value = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    globals()[name] = value  # Verifiers v1 asks for every name in each rollout.
    return value
