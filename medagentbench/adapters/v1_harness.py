"""The agent's program under verifiers v1: our own loop, in process."""

import asyncio
from typing import Any

import verifiers.v1 as vf

from medagentbench.adapters.rollout import CUT_SHORT, PROMPT_CHANGED, record_of
from medagentbench.adapters.v1_proxy import Proxy
from medagentbench.adapters.v1_task import MedAgentBenchData, end_at_limit, save
from medagentbench.errors import ContextLimitError, ProviderError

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
        history = [{"role": "system", "content": data.system_prompt}] if data.system_prompt is not None else []
        history.append({"role": "user", "content": data.prompt_text})
        caveats = [] if history == episode.messages else [PROMPT_CHANGED]
        try:
            while not episode.done:
                reply = await Proxy(endpoint, secret).ask(history, episode.tools)
                history += [reply, *await episode.step(reply)]
        except ContextLimitError:
            episode.end("context_limit")
            trace.stop(_OVERFLOW)
        except ProviderError as fault:
            if trace.stop_condition is None:
                episode.fail(fault)
            elif trace.stop_condition == _OVERFLOW:  # Verifiers 0.3.1 spots most overflows itself.
                episode.end("context_limit")
            else:
                end_at_limit(episode.session, trace, caveats)
        except asyncio.CancelledError:
            episode.end("error", CUT_SHORT)
            trace.info.update((await record_of(environment, episode.session)).to_info())
            raise
        save(trace, await record_of(environment, episode.session, ctx.sampling.temperature, caveats), data)
        if trace.stop_condition == _OVERFLOW:
            # Verifiers takes an exception after a stop as a clean end. On a return, 0.3.1 would record the refusal.
            raise ContextLimitError
        return vf.ProgramResult(exit_code=0, stdout="", stderr="")
