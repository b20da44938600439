"""From the flags of `run` to its agent: a model's endpoint, a command, or the name of a scripted agent."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any, TypeAlias

from medagentbench.agents.agent import Agent
from medagentbench.agents.command import Command, CommandAgent
from medagentbench.agents.scripted import scripted_agent
from medagentbench.benchmark import Benchmark
from medagentbench.cli.startup import note
from medagentbench.errors import UsageError
from medagentbench.fhir.codec import loads
from medagentbench.options import Options
from medagentbench.runs.records import AgentInfo

if TYPE_CHECKING:  # It loads openai, which a scripted run should not wait for.
    from medagentbench.agents.model import Endpoint

Choice: TypeAlias = "Endpoint | Command | str | None"

_KINDS = ("model", "agent", "agent_command")
_LIMITS = ("timeout", "max_calls")


def choose_agent(**flags: Any) -> Choice:
    kinds = [name for name in _KINDS if name in flags]
    if len(kinds) > 1:
        raise UsageError(f"{_flag(kinds[0])} and {_flag(kinds[1])} both say who replies. Give one of them.")
    if "max_calls" in flags and "agent_command" not in flags:
        raise UsageError("--max-calls applies to --agent-command. For a model, give --max-turns.")
    if "model" in flags:
        return _endpoint(**flags)
    limits = {name: flags.pop(name) for name in _LIMITS if name in flags} if "agent_command" in flags else {}
    if stray := [name for name in flags if name not in _KINDS]:
        raise UsageError(f"{_flag(stray[0])} applies to a model. Name one with --model.")
    if "agent_command" in flags:
        return Command(flags["agent_command"], **limits)
    return str(flags["agent"]) if kinds else None


def options_for(choice: Choice, options: Options) -> Options:
    """A command works through tools, which only clinical rules can grade."""
    if not isinstance(choice, Command):
        return options
    if options.rules == "paper" or (options.protocol == "text" and "protocol" in options.model_fields_set):
        raise UsageError("--agent-command works through tools, under clinical rules. Leave out --protocol and --rules.")
    return options.model_copy(update={"protocol": "tools"})


@asynccontextmanager
async def open_agent(choice: Choice, benchmark: Benchmark) -> AsyncIterator[tuple[Agent | CommandAgent, AgentInfo]]:
    """The agent, and what to record of it."""
    if choice is None or isinstance(choice, str):
        if not (known := benchmark.environment.scripted_agents):
            raise UsageError("No scripted agent knows these tasks. Give --model or --agent-command.")
        if choice is None:
            note("No --model or --agent was given, so the reference agent runs.")
            choice = "reference"
        if choice not in known:
            raise UsageError(f"There is no agent {choice!r}. Give one of {', '.join(known)}, or use --model.")
        yield scripted_agent(choice, benchmark), AgentInfo(agent=choice)
    elif isinstance(choice, Command):
        from medagentbench.serve.sessions import session_server

        async with session_server() as routes:
            info = AgentInfo(command=choice.line, timeout=choice.timeout, max_calls=choice.max_calls)
            yield CommandAgent(choice, routes.serve), info
    else:
        from medagentbench.agents.model import ModelAgent

        async with ModelAgent(choice) as agent:
            yield agent, AgentInfo(model=choice.model, base_url=agent.base_url, sampling=dict(choice.sampling))


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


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
