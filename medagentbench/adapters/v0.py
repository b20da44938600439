"""Verifiers v0: a `MultiTurnEnv` that hands each reply to an episode, and a `Rubric` that reports its verdict.

An episode is graded as its rollout ends, since v0 turns an exception in a reward function into a silent 0.
"""

from typing import Any

from datasets import Dataset
from verifiers.decorators import cleanup, stop, teardown
from verifiers.envs.multiturn_env import MultiTurnEnv
from verifiers.errors import EmptyModelResponseError, Error, InfraError, ModelError, OverlongPromptError
from verifiers.rubrics.rubric import Rubric
from verifiers.types import Response, ResponseMessage, Tool
from verifiers.utils.message_utils import normalize_messages

from medagentbench.adapters.metrics import REWARD, Tally, metrics_of
from medagentbench.adapters.model_faults import answer_in, end_at_fault
from medagentbench.adapters.rollout import CUT_SHORT, LIMIT_REACHED, PROMPT_CHANGED, cause_of_error, record_of, tell
from medagentbench.adapters.v0_rollout import Rollout
from medagentbench.agents.provider_faults import Cause, Fault
from medagentbench.benchmark import Benchmark
from medagentbench.core.environment import Message

State = dict[str, Any]


class MedAgentBenchMultiTurnEnv(MultiTurnEnv):
    def __init__(self, benchmark: Benchmark) -> None:
        self.environment = benchmark
        self._rollouts: dict[str, Rollout] = {}  # By trajectory, as a state may hold only what can be saved.
        super().__init__(
            dataset=None if benchmark.environment.is_held_out else self._rows,
            eval_dataset=None if benchmark.environment.is_endless else self._rows(),
            max_turns=benchmark.options.max_turns or -1,
        )
        # In place of the base class's group of rubrics, which fills in a missing metric with 0.
        self.rubric = VerdictRubric(benchmark.options.sparse_metrics)

    def _rows(self) -> Dataset:
        tasks = self.environment.tasks
        prompts, infos = zip(*((self.environment.prompt(task), {"task_id": task.id}) for task in tasks), strict=True)
        return Dataset.from_dict({"example_id": range(len(tasks)), "prompt": prompts, "info": infos})

    async def setup_state(self, state: State) -> State:
        episode = self.environment.start(self.environment.task(state["info"]["task_id"]))
        self._rollouts[state["trajectory_id"]] = Rollout(state["client"], episode)
        state["tool_defs"] = [Tool(**tool["function"]) for tool in episode.tools or ()]
        return state

    async def get_model_response(self, state: State, prompt: Any, **kwargs: Any) -> Any:
        """v0 raises for some things that are the model's doing, and scores some that are not."""
        rollout = self._rollouts[state["trajectory_id"]]
        episode, rollout.answer = rollout.episode, None
        try:
            return await super().get_model_response(state, prompt, **kwargs | {"client": rollout.client})
        except Error as error:
            rollout.answer = rollout.answer or _answer_in(error)
            if isinstance(rollout.answer, Fault):
                end_at_fault(episode.session, rollout.answer, episode.turns, state["model"])
                raise ModelError(episode.detail) if episode.status == "error" else OverlongPromptError from error
        empty = ResponseMessage(content="", finish_reason="stop", is_truncated=False)
        return Response(id="", created=0, model=state["model"], usage=None, message=empty)

    async def add_trajectory_step(self, state: State, trajectory_step: dict[str, Any]) -> None:
        """Act on a reply as it arrives: v0 asks for no `env_response` to the last one."""
        await super().add_trajectory_step(state, trajectory_step)
        rollout = self._rollouts[state["trajectory_id"]]
        episode = rollout.episode
        reply = rollout.answer if isinstance(rollout.answer, dict) else trajectory_step["completion"][-1].model_dump()
        sent_back = await episode.step(reply)
        if sent_back:
            state["final_env_response" if episode.done else "sent_back"] = normalize_messages(sent_back)

    async def env_response(self, messages: list[Any], state: State, **kwargs: Any) -> Any:
        return state.pop("sent_back")

    @stop(priority=200)  # Ahead of the harness's own limits.
    async def episode_ended(self, state: State) -> bool:
        return self._rollouts[state["trajectory_id"]].episode.done

    @cleanup
    async def grade(self, state: State) -> None:
        if (rollout := self._rollouts.pop(state["trajectory_id"], None)) is None:
            return
        episode = rollout.episode
        caveats = [PROMPT_CHANGED] if _texts(state["prompt"]) != _texts(self.environment.prompt(episode.task)) else []
        if not episode.done:
            if state.get("stop_condition") in ("max_turns_reached", "max_total_completion_tokens_reached"):
                episode.end("turn_limit" if state["stop_condition"] == "max_turns_reached" else "context_limit")
                caveats.append(LIMIT_REACHED)
            else:
                error = state.get("error")
                episode.end("error", repr(error.__cause__ or error) if error else CUT_SHORT)
        temperature = (state["sampling_args"] or {}).get("temperature")
        record = await record_of(self.environment, episode.session, temperature, caveats, rollout.usage)
        state["info"] = {**state["info"], **record.to_info()}
        state["verdict"] = {
            "reward": record.verdict.reward,
            "metrics": metrics_of(record, self.environment.options.sparse_metrics),
        }
        if record.verdict.reward is None and state.get("error") is None:
            state["error"] = InfraError(cause_of_error(record))
            self.logger.error("%s was not scored: %s", episode.task.id, state["error"])

    @teardown
    async def close(self) -> None:
        await self.environment.close()

    async def generate(self, *args: Any, **kwargs: Any) -> Any:
        results = await super().generate(*args, **kwargs)
        tally = Tally()
        for output in results["outputs"]:
            reward = None if output.get("error") else output["reward"]
            tally.add(reward, output.get("metrics") or {}, output.get("info") or {})
        tell(f"{tally}{' The harness counts each as 0 in its own mean reward.' if tally.errors else ''}")
        return results


class VerdictRubric(Rubric):
    """v0 needs a number from an errored rollout, so it has 0, but no rate, no advantage and no part in its group's."""

    def __init__(self, sparse: bool) -> None:
        super().__init__(funcs=[medagent_bench_reward, num_turns], weights=[1.0, 0.0])
        self._sparse = sparse

    async def score_rollout(self, state: State) -> None:
        await super().score_rollout(state)
        self._add_metrics(state)

    async def score_group(self, states: list[State]) -> None:
        for group in ([state for state in states if _errored(state) is errored] for errored in (False, True)):
            if group:
                await super().score_group(group)
        for state in states:
            self._add_metrics(state)

    def _add_metrics(self, state: State) -> None:
        state["metrics"] |= state["verdict"]["metrics"]
        if self._sparse and _errored(state):
            del state["metrics"][REWARD]


async def medagent_bench_reward(state: State) -> float:
    return state["verdict"]["reward"] or 0.0


async def num_turns(state: State) -> float:
    return len(state["trajectory"])


def _answer_in(error: Exception) -> Message | Fault:
    if isinstance(error, EmptyModelResponseError) and "no content" in str(error):
        return {"content": ""}
    if isinstance(error, OverlongPromptError) and error.__cause__ is None:  # A trainer's client counted the tokens.
        return Fault(Cause.OVERFLOW, 400, str(error))
    return answer_in(error)


def _errored(state: State) -> bool:
    return state["verdict"]["reward"] is None


def _texts(messages: list[Any]) -> list[Any]:
    return [message["content"] for message in messages]
