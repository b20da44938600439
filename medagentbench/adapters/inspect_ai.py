"""Inspect AI: `inspect eval medagentbench/medagentbench -T suite=extended`. Inspect finds this by its entry point."""

from typing import Any

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageAssistant,
    ChatMessageSystem,
    ChatMessageTool,
    ChatMessageUser,
    GenerateConfig,
    get_model,
)
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo
from inspect_ai.util import LimitExceededError

from medagentbench.adapters.model_faults import RETRIES, answer_in, end_at_fault
from medagentbench.adapters.rollout import LIMIT_REACHED, PROMPT_CHANGED, announce, cause_of_error, record_of, unplayed
from medagentbench.agents.provider_faults import Cause, Fault
from medagentbench.benchmark import Benchmark
from medagentbench.chat.episode import Episode
from medagentbench.chat.reply import sendable
from medagentbench.core.environment import Message
from medagentbench.errors import InfrastructureError
from medagentbench.options import Options
from medagentbench.runs.harness_record import HarnessRecord
from medagentbench.runs.inspect_logs import from_inspect

_CAUSES = {"model_length": Cause.OVERFLOW, "content_filter": Cause.FILTERED}
_ROLES = {"system": ChatMessageSystem, "user": ChatMessageUser, "tool": ChatMessageTool}


@task
def medagentbench(**options: Any) -> Task:
    """Takes the options of `medagentbench run`."""
    benchmark = Benchmark(Options(**options))
    announce(benchmark.setup)
    samples = [
        Sample(
            id=each.id,
            input=[_to_inspect(message) for message in benchmark.prompt(each)],
            metadata={"family": each.family, "kind": each.kind},
        )
        for each in benchmark.tasks
    ]

    @solver(name="episode")
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            await _play(benchmark, state)
            return state

        return solve

    return Task(
        dataset=samples,
        solver=play(),
        scorer=reward(),
        config=GenerateConfig(max_retries=RETRIES),  # Inspect's default is to retry for good.
        fail_on_error=False,
        version=benchmark.setup.suite_version,
    )


@scorer(metrics=[mean(), stderr()])
def reward() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        if (record := HarnessRecord.from_info(state.metadata)) is None:
            return Score.unscored(explanation="Only this task's own solver can play it. Leave out --solver")
        if record.verdict.reward is None:
            return Score.unscored(explanation=cause_of_error(record))
        return Score(value=record.verdict.reward, explanation="\n".join(state.metadata["reasons"]) or None)

    return score


async def _play(benchmark: Benchmark, state: TaskState) -> None:
    """A fault is raised, so that Inspect records an error, which it leaves out of the mean and can retry."""
    episode, model = benchmark.start(benchmark.task(str(state.sample_id))), get_model()
    state.metadata.update(unplayed(benchmark, episode.task).to_info())  # It stands if a time limit cancels us.
    prompt = [message["content"] for message in episode.messages]
    caveats = [] if [message.text for message in state.messages] == prompt else [PROMPT_CHANGED]
    limit = None
    try:
        while not episode.done:
            await _take_turn(episode, model, state)
    except LimitExceededError as reached:
        if not episode.done:
            episode.end("context_limit" if reached.type == "token" else "turn_limit", reached.message.rstrip("."))
            caveats.append(LIMIT_REACHED)
        limit = reached
    record = await record_of(benchmark, episode.session, model.config.temperature, caveats)
    state.metadata.update(record.to_info())
    if record.verdict.reward is None:
        raise InfrastructureError(cause_of_error(record))
    if limit:
        raise limit


async def _take_turn(episode: Episode, model: Any, state: TaskState) -> None:
    reply = await _ask(model, state, [ToolInfo(**tool["function"]) for tool in episode.tools or ()])
    if isinstance(reply, Fault):
        end_at_fault(episode.session, reply, episode.turns, model.name)
        return
    sent_back = await episode.step(from_inspect(reply))
    names = {call.id: call.function for call in reply.tool_calls or ()}
    state.messages.extend([reply, *(_to_inspect(message, names) for message in sent_back)])


async def _ask(model: Any, state: TaskState, tools: list[ToolInfo]) -> ChatMessageAssistant | Fault:
    try:
        state.output = await model.generate(state.messages, tools)
    except LimitExceededError:
        raise
    except Exception as error:
        answer = answer_in(error)
        return answer if isinstance(answer, Fault) else ChatMessageAssistant(content=sendable(answer)["content"])
    if cause := _CAUSES.get(state.output.stop_reason):
        return Fault(cause, 400, state.output.completion or state.output.stop_reason)
    return state.output.message


def _to_inspect(message: Message, names: dict[str, str] | None = None) -> Any:
    """Some providers match a result to its call by the function's name."""
    call = message.get("tool_call_id")
    named = {"tool_call_id": call, "function": (names or {}).get(call)} if call else {}
    return _ROLES[message["role"]](content=message["content"], **named)
