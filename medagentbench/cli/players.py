"""From the flags of `run` to whoever replies: a model's endpoint, or the name of a scripted agent."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from medagentbench.agents.agent import Agent
from medagentbench.agents.scripted import scripted_agent
from medagentbench.benchmark import Benchmark
from medagentbench.cli.startup import note
from medagentbench.errors import UsageError
from medagentbench.fhir.codec import loads
from medagentbench.runs.records import Player

if TYPE_CHECKING:  # It loads openai, which a scripted run should not wait for.
    from medagentbench.agents.model import Endpoint


def choose_player(agent: str | None = None, **model_flags: Any) -> "Endpoint | str":
    if "model" in model_flags:
        if agent:
            raise UsageError("--model and --agent both say who replies. Give one of them.")
        return _endpoint(**model_flags)
    if model_flags:
        raise UsageError(f"--{next(iter(model_flags)).replace('_', '-')} applies to a model. Name one with --model.")
    if agent is None:
        note("No --model or --agent was given, so the reference agent runs.")
        return "reference"
    return agent


@asynccontextmanager
async def seated(choice: "Endpoint | str", benchmark: Benchmark) -> AsyncIterator[tuple[Agent, Player]]:
    """The agent, and what to record of it."""
    if isinstance(choice, str):
        if not (known := benchmark.environment.scripted_agents):
            raise UsageError("No scripted agent knows these tasks. Give --model.")
        if choice not in known:
            raise UsageError(f"There is no agent {choice!r}. Give one of {', '.join(known)}, or use --model.")
        yield scripted_agent(choice, benchmark), Player(agent=choice)
        return
    from medagentbench.agents.model import ModelAgent

    async with ModelAgent(choice) as agent:
        yield agent, Player(model=choice.model, base_url=agent.base_url, sampling=dict(choice.sampling))


def _endpoint(
    temperature: str | None = None, max_tokens: str | None = None, sampling_args: str = "{}", **connection: Any
) -> "Endpoint":
    from medagentbench.agents.model import PAPER_SAMPLING, Endpoint

    further = _json_object(sampling_args)
    sampling = {**PAPER_SAMPLING, **further}
    if "max_completion_tokens" in further and "max_tokens" not in further:
        del sampling["max_tokens"]
    if temperature is not None:
        sampling["temperature"] = _number_or_none("--temperature", temperature, float, least=0)
    if max_tokens is not None:
        sampling["max_tokens"] = _number_or_none("--max-tokens", max_tokens, int, least=1)
    return Endpoint(sampling={name: value for name, value in sampling.items() if value is not None}, **connection)


def _json_object(text: str) -> dict[str, Any]:
    try:
        value = loads(text)
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise UsageError("""--sampling-args must be a JSON object, such as '{"top_p": 0.9}'.""")
    return value


def _number_or_none(flag: str, text: str, kind: type[float] | type[int], least: int) -> float | None:
    if text.strip().lower() == "none":
        return None
    try:
        number = kind(text)
    except ValueError:
        number = math.nan
    if not least <= number < math.inf:
        wanted = "a whole number" if kind is int else "a number"
        raise UsageError(f"{flag} is {text!r}. Give {wanted} from {least} up, or none to leave it out.")
    return number
