"""The agent's program under verifiers v1: our own loop, in process."""

import asyncio
from typing import Any

import verifiers.v1 as vf

from medagentbench.adapters.model_faults import end_at_fault
from medagentbench.adapters.rollout import CUT_SHORT, PROMPT_CHANGED, record_of
from medagentbench.adapters.v1_proxy import Proxy
from medagentbench.adapters.v1_task import MedAgentBenchData, end_at_limit, save
from medagentbench.agents.provider_faults import Cause, Fault
from medagentbench.errors import ContextLimitError
from medagentbench.runs.usage import Usage

_OVERFLOW = "context_length"


class MedAgentBenchHarness(vf.Harness[vf.HarnessConfig]):
    APPENDS_SYSTEM_PROMPT = True
    EXECUTES_CODE = False
    NEEDS_CONTAINER = False

    async def launch(
        self,
        ctx: vf.ModelContext,
        trace: vf.Trace[Any],
        runtime: vf.Runtime,
        endpoint: str,
        secret: str,
        mcp_urls: dict[str, str],
        data: vf.TaskData,
    ) -> vf.ProgramResult:
        if not isinstance(data, MedAgentBenchData):
            raise TypeError("The medagentbench harness plays only medagentbench tasks")
        environment, episode = data.start()
        opening = [{"role": "system", "content": data.system_prompt}] if data.system_prompt is not None else []
        opening.append({"role": "user", "content": data.prompt_text})
        caveats = [] if opening == episode.messages else [PROMPT_CHANGED]
        proxy, first_reply = Proxy(endpoint, secret, episode.tools), len(episode.messages)
        usage = Usage()
        try:
            while not episode.done:
                answer = await proxy.ask([*opening, *episode.messages[first_reply:]])
                if not isinstance(answer, Fault):
                    usage.note(episode, answer)
                    await episode.step(answer)
                elif trace.stop_condition is None:
                    end_at_fault(episode.session, answer, episode.turns, ctx.model)
                elif trace.stop_condition == _OVERFLOW:  # Verifiers 0.3.1 spots most overflows itself.
                    end_at_fault(episode.session, answer._replace(cause=Cause.OVERFLOW), episode.turns, ctx.model)
                else:
                    end_at_limit(episode.session, trace, caveats)
        except asyncio.CancelledError:
            episode.end("error", CUT_SHORT)
            trace.info.update((await record_of(environment, episode.session)).to_info())
            raise
        save(trace, await record_of(environment, episode.session, ctx.sampling.temperature, caveats, usage), data)
        if trace.stop_condition == _OVERFLOW or (trace.calls and trace.calls[-1].error):
            # The refusal was the model's doing. On a return, 0.3.1 would record it as an error. An exception after
            # a stop is a clean end.
            trace.stop(_OVERFLOW if episode.status == "context_limit" else "malformed_call")
            raise ContextLimitError
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")
