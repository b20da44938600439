"""One timed evaluation for `harness.py`, which runs this in the venv of the API: `v0|v1 real|canned TASKS`.

A second process records the reference agent's conversations and serves them as an instant model. The canned
environment sends the same pages for the same turns, and does no FHIR, grading or record-keeping.
"""

import asyncio
import os
import sys
import time
from types import ModuleType
from typing import Any

from benchmarks.recording import recorded_model

Transcripts = dict[str, list[dict[str, Any]]]  # By the opening request.

AT_ONCE = 32


def canned_v0(transcripts: Transcripts) -> Any:
    import verifiers as vf
    from datasets import Dataset

    class Canned(vf.MultiTurnEnv):
        async def env_response(self, messages: list[Any], state: Any, **kwargs: Any) -> list[Any]:
            return [vf.UserMessage(content=transcripts[messages[0].content][len(messages)]["content"])]

        @vf.stop
        async def finished(self, state: Any) -> bool:
            return 2 * len(state["trajectory"]) == len(transcripts[state["prompt"][0].content])

    def reward() -> float:
        return 1.0

    rows = Dataset.from_dict({"prompt": [messages[:1] for messages in transcripts.values()]})
    return Canned(eval_dataset=rows, rubric=vf.Rubric(funcs=[reward]))


async def seconds_under_v0(url: str, transcripts: Transcripts, real: bool) -> tuple[float, list[float]]:
    import verifiers as vf

    env = vf.load_environment("medagentbench") if real else canned_v0(transcripts)
    client = vf.ClientConfig(api_base_url=url, api_key_var="MODEL_KEY")
    start = time.process_time()
    results = await env.evaluate(client, "instant", num_examples=len(transcripts), max_concurrent=AT_ONCE)
    return time.process_time() - start, [output["reward"] for output in results["outputs"]]


def install_canned_v1(transcripts: Transcripts) -> None:
    """As a package named `canned`. Its harness is in process and calls the model just as ours does."""
    import verifiers.v1 as vf

    from medagentbench.adapters.v1_proxy import Proxy

    class Task(vf.Task[vf.TaskData]):
        @vf.reward
        async def reward(self) -> float:
            return 1.0

    class Taskset(vf.Taskset[Task, vf.TasksetConfig]):
        def load(self) -> list[Task]:
            return [Task(vf.TaskData(prompt=request), self.config.task) for request in transcripts]

    class Harness(vf.Harness[vf.HarnessConfig]):
        EXECUTES_CODE = NEEDS_CONTAINER = False

        async def launch(self, ctx, trace, runtime, endpoint, secret, mcp_urls, data) -> vf.ProgramResult:
            proxy = Proxy(endpoint, secret)
            for length in range(1, len(transcripts[data.prompt]), 2):
                await proxy.ask(transcripts[data.prompt][:length])
            return vf.ProgramResult(exit_code=0, stdout="", stderr="")

    package = sys.modules["canned"] = ModuleType("canned")
    vars(package).update(Taskset=Taskset, Harness=Harness, __all__=["Taskset", "Harness"])


async def seconds_under_v1(url: str, transcripts: Transcripts, real: bool) -> tuple[float, list[float]]:
    import verifiers.v1 as vf
    from verifiers.v1.utils.loaders import load_environment, resolve_env_config

    if not real:
        install_canned_v1(transcripts)
    config = {"taskset": {"id": "medagentbench" if real else "canned"}, "agent": {"runtime": {"type": "subprocess"}}}
    env, gate = load_environment(resolve_env_config(config)), asyncio.Semaphore(AT_ONCE)
    client = vf.EvalClientConfig(base_url=url, api_key_var="MODEL_KEY")
    context = vf.ModelContext(client=client, model="instant", sampling=vf.SamplingConfig())
    slots = [slot for task in env.taskset.take(len(transcripts)) for slot in env.slots(task)]
    async with env.serving():
        start = time.process_time()
        episodes = await asyncio.gather(*(env.run_slot(slot, context, gate) for slot in slots))
        return time.process_time() - start, [episode.traces[0].reward for episode in episodes]


def main(api: str, environment: str, tasks: str) -> None:
    os.environ["MODEL_KEY"] = "unused"
    measure = {"v0": seconds_under_v0, "v1": seconds_under_v1}[api]
    with recorded_model(int(tasks), wait=0) as (url, conversations):
        transcripts = {each.messages[0]["content"]: each.messages for each in conversations}
        seconds, rewards = asyncio.run(measure(url, transcripts, environment == "real"))
    if rewards != [1] * int(tasks):
        sys.exit(f"Only {sum(rewards):g} of {tasks} rollouts passed, so the time means nothing")
    print(seconds)


if __name__ == "__main__":
    main(*sys.argv[1:])
