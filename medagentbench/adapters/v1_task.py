"""One task under verifiers v1. Its data names the task and the options, which is enough to rebuild it anywhere."""

import json
from dataclasses import replace
from functools import cache
from typing import Any

import verifiers.v1 as vf
from verifiers.v1.utils.loaders import harness_class

from medagentbench.adapters.metrics import metrics_of
from medagentbench.adapters.rollout import CUT_SHORT, LIMIT_REACHED, cause_of_error, record_of
from medagentbench.agents.agent import play
from medagentbench.benchmark import Benchmark, regrade
from medagentbench.chat.episode import Episode
from medagentbench.core.events import Status
from medagentbench.core.session import Session
from medagentbench.errors import InfrastructureError, UsageError
from medagentbench.options import Options
from medagentbench.runs.harness_record import HarnessRecord

_TOKEN_LIMITS = ("max_input_tokens", "max_output_tokens", "max_total_tokens")
# Verifiers builds tasks and harnesses from their data alone, so they find their environment here.
_OPEN: dict[str, Benchmark] = {}


def environment_for(options: dict[str, Any]) -> Benchmark:
    if (key := json.dumps(options, sort_keys=True)) not in _OPEN:
        _OPEN[key] = Benchmark(Options(**options))
    return _OPEN[key]


def forget_environment(options: dict[str, Any]) -> Benchmark | None:
    return _OPEN.pop(json.dumps(options, sort_keys=True), None)


@cache
def is_ours(harness_id: str) -> bool:
    return issubclass(harness_class(harness_id), harness_class("medagentbench"))


class MedAgentBenchData(vf.TaskData):
    id: str
    family: str
    options: dict[str, Any]

    def start(self) -> tuple[Benchmark, Episode]:
        benchmark = environment_for(self.options)
        return benchmark, benchmark.start(benchmark.task(self.id))


class MedAgentBenchTask(vf.Task[MedAgentBenchData]):
    async def setup(self, trace: vf.Trace[Any], runtime: vf.Runtime) -> None:
        harness = trace.agent and trace.agent.config.harness
        if harness and not is_ours(harness.id):
            raise UsageError(f"The harness {harness.id} can play these tasks only in their own env. Leave out --env.id")

    async def validate(self, runtime: vf.Runtime) -> bool | None:
        """Whether the reference agent passes. An authored benchmark has none, so there is nothing to check."""
        from medagentbench.agents.scripted import scripted_agent

        benchmark, episode = self.data.start()
        if "reference" not in benchmark.environment.scripted_agents:
            return None
        await play(episode, scripted_agent("reference", benchmark))
        record = await record_of(benchmark, episode.session)
        if record.verdict.passed is None:
            raise InfrastructureError(cause_of_error(record))
        return record.verdict.passed

    async def score(self, trace: vf.Trace[Any], runtime: vf.Runtime | None = None) -> None:
        """From `trace.info` alone, so that `vf-replay` needs no model and no server."""
        if trace.metrics.get("is_error") != 0:  # Unless our harness has just graded it.
            record = HarnessRecord.from_info(trace.info) or await self._unplayed(trace)
            if record.evidence:
                record = replace(record, verdict=regrade(record.evidence))
            save(trace, record, self.data)
        await super().score(trace, runtime)

    @vf.reward
    async def medagent_bench_reward(self, trace: vf.Trace[Any]) -> float:
        return float(trace.info["reward"])

    async def _unplayed(self, trace: vf.Trace[Any]) -> HarnessRecord:
        """A trace that our harness never began: untouched, as in `vf-validate`, or timed out."""
        benchmark, episode = self.data.start()
        if trace.num_turns or getattr(trace, "is_timeout", False):
            episode.end("error", CUT_SHORT)
        else:
            episode.end("turn_limit", "The agent took no turn")
        return await record_of(benchmark, episode.session)


def end_at_limit(session: Session, trace: vf.Trace[Any], caveats: list[str]) -> None:
    """End a session that a limit of verifiers has stopped. It is scored."""
    status: Status = "context_limit" if trace.stop_condition in _TOKEN_LIMITS else "turn_limit"
    session.end(status, f"The harness stopped the rollout: {trace.stop_condition}")
    caveats.append(LIMIT_REACHED)


def save(trace: vf.Trace[Any], record: HarnessRecord, data: MedAgentBenchData) -> None:
    """Keep the record on the trace. An `error` is raised, so that verifiers records one and gives no reward."""
    trace.info.update(record.to_info())
    trace.record_metrics(metrics_of(record, data.options.get("sparse_metrics", True)))
    if record.verdict.reward is None:
        raise InfrastructureError(cause_of_error(record))
