"""The single-agent env under verifiers v1, with a local runtime in place of the default hosted sandbox."""

from typing import Any

import verifiers.v1 as vf

from medagentbench.adapters.metrics import Tally
from medagentbench.adapters.rollout import tell
from medagentbench.adapters.v1_proxy import close_client
from medagentbench.adapters.v1_task import forget_environment
from medagentbench.adapters.v1_taskset import MedAgentBenchConfig


class MedAgentBenchEnvConfig(vf.SingleAgentEnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())
    """The model under test. It runs no code, so it needs no sandbox."""


# `vf-replay` needs the first base, and the second makes verifiers use our config.
class MedAgentBenchEnv(vf.SingleAgentEnv, vf.Env[MedAgentBenchEnvConfig]):
    def __init__(self, config: MedAgentBenchEnvConfig) -> None:
        super().__init__(config)
        self._tally = Tally()

    async def finalize(self, task: vf.Task[Any], episode: vf.Episode[Any]) -> None:
        for trace in episode.traces:
            self._tally.add(trace.reward if trace.ok else None, trace.metrics)

    async def stop(self) -> None:
        tell(f"Of the rollouts just run: {self._tally}")
        self._tally = Tally()
        await close_client()
        taskset = self.config.taskset
        if isinstance(taskset, MedAgentBenchConfig) and (environment := forget_environment(taskset.options)):
            await environment.close()
