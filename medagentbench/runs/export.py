"""The reference agent's transcripts, as data for supervised fine-tuning."""

import asyncio
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from medagentbench.agents.agent import Agent, play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.benchmark import Benchmark
from medagentbench.core.task import Task
from medagentbench.errors import InfrastructureError, UsageError
from medagentbench.runs.folder import replacing, write_error


async def export_transcripts(benchmark: Benchmark, tasks: Iterable[Task], out: Path) -> None:
    """Write one JSON line a task. `out` is replaced only once every transcript has been written."""
    if out.exists() and not out.is_file():
        raise UsageError(f"{out} is not a file. Give --out a file's name, such as transcripts.jsonl.")
    reference = scripted_agent("reference", benchmark)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out.resolve()) as file:
            for task in tasks:
                file.write(f"{json.dumps(await _transcript(benchmark, reference, task))}\n".encode())
                await asyncio.sleep(0)  # Ctrl-C is only heard at a wait.
    except OSError as error:
        raise write_error(out, error, "--out") from None


async def _transcript(benchmark: Benchmark, reference: Agent, task: Task) -> dict[str, Any]:
    episode = benchmark.start(task)
    await play(episode, reference)
    verdict = await benchmark.grade(episode)
    why = " ".join(reason.message for reason in verdict.reasons)
    if verdict.status == "error":
        raise InfrastructureError(f"{task.id} ended in an error, so nothing was exported. {why}")
    if not verdict.passed:
        raise UsageError(
            f"The reference agent fails {task.id} under these options, so nothing was exported. {why} "
            "Raise any limit that you set, or leave the task out."
        )
    messages = list(episode.messages)
    while messages[-1]["role"] != "assistant":  # Trainers want the last word to be the model's.
        messages.pop()
    tools = {"tools": episode.tools} if episode.tools else {}
    return {"task_id": task.id, "family": task.family, "messages": messages, **tools}
