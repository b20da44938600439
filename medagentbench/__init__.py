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
from typing import TYPE_CHECKING, Any, Literal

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
    from medagentbench.core.task import Task
    from medagentbench.core.verdict import Verdict
    from medagentbench.options import Options
    from medagentbench.runs.jobs import jobs_for, run_episodes
    from medagentbench.runs.reader import read_episodes, read_run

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
    "Task",
    "UsageError",
    "Verdict",
    "jobs_for",
    "load_environment",
    "read_episodes",
    "read_run",
    "run_episodes",
    "trl_environment",
]

_MODULES = {
    "Benchmark": "benchmark",
    "Episode": "chat.episode",
    "MedAgentBenchEnv": "adapters.v1_env",
    "MedAgentBenchHarness": "adapters.v1_harness",
    "MedAgentBenchTaskset": "adapters.v1_taskset",
    "Options": "options",
    "Task": "core.task",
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
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


# `medarc-eval` makes its flags from this signature and docstring, so the options are spelled out.
def load_environment(
    fhir_api_base: str | None = None,
    funcs_path: str | None = None,
    test_data_path: str | None = None,
    max_turns: int | None = None,
    tasks: str | list[str] | None = None,
    use_think: bool = True,
    *,
    suite: Literal["builtin", "official", "extended", "train"] | None = None,
    rules: Literal["paper", "clinical"] | None = None,
    ehr: str | list[str] | None = None,
    protocol: Literal["text", "tools"] = "text",
    seed: int = 0,
    train_size: int = 10_000,
    reward: Literal["binary", "partial"] = "binary",
    max_observation_chars: int | None = None,
    sparse_metrics: bool = True,
    benchmark: str | None = None,
    judge_model: str | None = None,
    judge_base_url: str | None = None,
    **unknown: Any,
) -> Any:
    """The benchmark as a verifiers v0 `MultiTurnEnv`, for `prime eval run` and `medarc-eval`.

    Args:
        fhir_api_base: A FHIR server to read from.
        funcs_path: A function catalogue, in place of the suite's.
        test_data_path: A file of tasks in the published format.
        max_turns: Replies per episode: 8, unless an extended family states more.
        tasks: Families (task1) or single tasks (task1_7) to run.
        use_think: Drop <think> reasoning before a reply is parsed.
        suite: Which tasks to run.
        rules: The paper's grader, or the clinical rules.
        ehr: A store, or NDJSON or Bundle files, to use as charts.
        protocol: Text actions, or native function calls.
        seed: Picks the train stream.
        train_size: Bounds the train stream where a finite one is needed.
        reward: Partial credit needs clinical rules.
        max_observation_chars: Longest page shown to the model: 100,000 under clinical rules, else no limit.
            0 is no limit.
        sparse_metrics: Emit each success rate on its own episodes only.
        benchmark: A workbench YAML file to run in place of a suite.
        judge_model: The model that judges that file's asserts.
        judge_base_url: The judge's OpenAI-compatible endpoint.
    """
    given = {name: value for name, value in locals().items() if name != "unknown"}
    from medagentbench.adapters.versions import require_v0

    require_v0()
    from medagentbench.adapters.rollout import announce, open_environment
    from medagentbench.adapters.v0 import MedAgentBenchMultiTurnEnv
    from medagentbench.options import Options

    environment = open_environment(Options(**given, **unknown))
    announce(environment.setup)
    return MedAgentBenchMultiTurnEnv(environment)
