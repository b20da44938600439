"""A task under another harness of verifiers v1, which runs its own loop and reaches the session's tools over MCP."""

from contextlib import ExitStack
from typing import Any

import verifiers.v1 as vf

from medagentbench.adapters.model_faults import end_at_fault, relayed_answer
from medagentbench.adapters.rollout import CUT_SHORT, record_of, unplayed
from medagentbench.adapters.v1_task import MedAgentBenchTask, end_at_limit, environment_for, save
from medagentbench.agents.outside import OutsideEpisode
from medagentbench.agents.provider_faults import Fault
from medagentbench.serve.sessions import SessionRoutes


class SessionTools(vf.Toolset[vf.ToolsetConfig]):
    TOOL_PREFIX = None  # The prompt names the tools as they are.


class McpTask(MedAgentBenchTask):
    """One episode's copy of a task. Its addresses work until `addresses` is closed."""

    def __init__(self, task: vf.Task[Any], routes: SessionRoutes, addresses: ExitStack) -> None:
        super().__init__(task.data, task.config)
        self._benchmark = environment_for(self.data.options)
        self._routes, self._addresses = routes, addresses
        self._mcp_url: str | None = None

    async def setup(self, trace: vf.Trace[Any], runtime: vf.Runtime) -> None:
        """Called for each attempt, so a retry has a new session."""
        task = self._benchmark.task(self.data.id)
        trace.info.update(unplayed(self._benchmark, task).to_info())  # It stands if the harness fails.
        self._episode = OutsideEpisode.start(self._benchmark.environment, task)
        self._mcp_url = self._addresses.enter_context(self._routes.serve(self._episode)).mcp_url

    def toolsets(self, config: vf.TaskConfig) -> list[vf.Toolset[Any]]:  # type: ignore[override]
        return [SessionTools(vf.ToolsetConfig(url=self._mcp_url))]

    @vf.stop
    async def session_ended(self, trace: vf.Trace) -> bool:  # type: ignore[type-arg]
        return self._episode.session.done

    async def finalize(self, trace: vf.Trace[Any], runtime: vf.Runtime) -> None:
        session, caveats = self._episode.session, ["another harness ran the model"]
        if not session.done:
            # A harness may give up on a failed model call, and still exit as if all were well.
            fault = trace.calls[-1].error if trace.calls else None
            if getattr(trace, "is_timeout", False):
                session.end("error", CUT_SHORT)
            elif fault:
                answer = relayed_answer(fault.status_code or 400, fault.message)
                if isinstance(answer, Fault):
                    end_at_fault(session, answer, trace.num_turns, trace.calls[-1].model or "")
                else:
                    session.end("invalid_action", "The server could not parse the model's call")
            elif trace.stop_condition not in (None, "agent_completed"):
                end_at_limit(session, trace, caveats)
            else:
                session.end("invalid_action", "The agent stopped without finishing the task")
        temperature = next((call.sampling.temperature for call in trace.calls if call.sampling), None)
        save(trace, await record_of(self._benchmark, session, temperature, caveats), self.data)
