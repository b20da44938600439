"""Agents that need no model. Each plays a script that the source of tasks supplies, and sees what a model sees."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Protocol
from weakref import WeakKeyDictionary

from medagentbench.agents.agent import Agent
from medagentbench.chat.actions import call_for, spell_action
from medagentbench.chat.episode import Episode
from medagentbench.chat.reply import Reply, parse_reply
from medagentbench.core.actions import Action, Script
from medagentbench.core.environment import Environment, Message
from medagentbench.core.task import Task
from medagentbench.ehr.protocol import EMBEDDED_BASE
from medagentbench.options import Options


class _Benchmark(Protocol):
    environment: Environment
    options: Options


def scripted_agent(name: str, benchmark: _Benchmark) -> Agent:
    playing: WeakKeyDictionary[Episode, Script] = WeakKeyDictionary()

    async def reply(episode: Episode) -> Reply:
        if script := playing.get(episode):
            action = script.send(episode.messages[-1]["content"])
        else:
            playing[episode], action = _resumed(name, benchmark, episode.task, episode.messages)
        return _spelled(action, benchmark, episode.turns)

    return reply


def scripted_reply(name: str, benchmark: _Benchmark, task: Task, messages: Sequence[Message]) -> Reply:
    """The agent's next reply, from the chat history alone."""
    _, action = _resumed(name, benchmark, task, messages)
    return _spelled(action, benchmark, sum(message["role"] == "assistant" for message in messages))


def _resumed(name: str, benchmark: _Benchmark, task: Task, messages: Sequence[Message]) -> tuple[Script, Action]:
    script = benchmark.environment.script(name, task)
    action = next(script)
    for before, message in pairwise(messages):
        if before["role"] == "assistant":
            action = script.send(parse_reply(message, use_think=False).text)
    return script, action


def _spelled(action: Action, benchmark: _Benchmark, turn: int) -> Reply:
    if benchmark.options.protocol == "tools":
        return call_for(action, benchmark.options.fhir_api_base or EMBEDDED_BASE, f"call_{turn + 1}")
    return spell_action(action)
