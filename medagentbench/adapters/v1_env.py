"""The single-agent env under verifiers v1, with a local runtime in place of the default hosted sandbox."""

import multiprocessing
import os
import subprocess
from collections.abc import Iterator
from contextlib import AsyncExitStack, ExitStack, contextmanager
from typing import Any, Self

import verifiers.v1 as vf
from pydantic import model_validator
from verifiers.v1.runtimes import runtime_is_local
from verifiers.v1.utils.loaders import harness_class

from medagentbench.adapters.metrics import Tally
from medagentbench.adapters.rollout import tell
from medagentbench.adapters.v1_proxy import CONNECTIONS
from medagentbench.adapters.v1_task import forget_environment, is_ours
from medagentbench.adapters.v1_taskset import MedAgentBenchConfig


class MedAgentBenchEnvConfig(vf.SingleAgentEnvConfig):
    agent: vf.AgentConfig = vf.AgentConfig(runtime=vf.SubprocessConfig())
    """The model under test. It runs no code, so it needs no sandbox."""

    @property
    def plays_over_mcp(self) -> bool:
        return self.agent.harness is not None and not is_ours(self.agent.harness.id)

    @model_validator(mode="after")
    def _fit_another_harness(self) -> Self:
        if (harness := self.agent.harness) is None or not self.plays_over_mcp:
            return self
        if not harness_class(harness.id).SUPPORTS_MCP:
            raise ValueError(
                f"The harness {harness.id} takes no MCP tools, so it can't reach the health record. "
                "Leave out --env.agent.harness.id, or name one that does, such as null"
            )
        if not runtime_is_local(self.agent.runtime):
            raise ValueError(
                f"The health record is served on this machine's loopback, which the runtime {self.agent.runtime.type} "
                "can't reach. Give --env.agent.runtime.type subprocess or docker"
            )
        self.taskset = self.taskset.model_copy(update={"protocol": "tools"})
        return self


# `vf-replay` needs the first base, and the second makes verifiers use our config.
class MedAgentBenchEnv(vf.SingleAgentEnv, vf.Env[MedAgentBenchEnvConfig]):
    def __init__(self, config: MedAgentBenchEnvConfig) -> None:
        super().__init__(config)
        self._tally = Tally()
        self._plays_over_mcp = config.plays_over_mcp
        self._started = AsyncExitStack()

    async def start(self) -> None:
        if multiprocessing.parent_process():
            self._started.enter_context(_death_notice())
        if self._plays_over_mcp:
            from medagentbench.serve.sessions import session_server

            self._routes = await self._started.enter_async_context(session_server())

    async def run(self, task: vf.Task[Any], agents: vf.Agents) -> None:
        with ExitStack() as addresses:
            if self._plays_over_mcp:
                from medagentbench.adapters.v1_mcp import McpTask

                task = McpTask(task, self._routes, addresses)
            await super().run(task, agents)

    async def finalize(self, task: vf.Task[Any], episode: vf.Episode[Any]) -> None:
        for trace in episode.traces:
            self._tally.add(trace.reward if trace.ok else None, trace.metrics, trace.info)

    async def stop(self) -> None:
        tell(f"Of the rollouts just run: {self._tally}")
        self._tally = Tally()
        await self._started.aclose()
        await CONNECTIONS.close()
        taskset = self.config.taskset
        if isinstance(taskset, MedAgentBenchConfig) and (environment := forget_environment(taskset.options)):
            await environment.close()


@contextmanager
def _death_notice() -> Iterator[None]:
    """Verifiers' pool doesn't watch its workers, and a killed one can't speak. So a shell waits for its last line."""
    notice = (
        f"medagentbench: The worker with process id {os.getpid()} has died. The pool of verifiers does not replace it, "
        "so the rollouts that it sends there will hang. Stop the run, and resume it."
    )
    waiting = ["sh", "-c", 'read -r _ || echo "$0" >&2', notice]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE, start_new_session=True) as shell:
        try:
            yield
        finally:
            shell.communicate(b"\n")
