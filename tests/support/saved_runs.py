"""Real saved runs whose outcomes a test chooses.

save_run(folder, {"task1_1": "ppf", "task3_1": "pe"})  # each letter is a rollout: pass, fail, error, overflow
"""

import asyncio
import json
from collections import Counter

from medagentbench.agents.scripted import scripted_agent
from medagentbench.benchmark import Benchmark
from medagentbench.errors import ContextLimitError, ProviderError
from medagentbench.options import Options
from medagentbench.runs.folder import RunFolder
from medagentbench.runs.jobs import Job, run_episodes
from medagentbench.runs.plan import plan_run
from medagentbench.runs.records import AgentInfo
from tests.support.commands import invoke


def save_run(folder, outcomes, model="scripted", failing_reply="I would rather not.", edit=None, **options):
    """`edit` changes the reference's replies in the rollouts that would pass."""
    benchmark = Benchmark(Options(tasks=list(outcomes), **options))
    reference, started = scripted_agent("reference", benchmark), Counter()

    async def agent(episode):
        started[episode.task.id] += episode.turns == 0
        outcome = outcomes[episode.task.id][started[episode.task.id] - 1]
        if outcome == "e":
            raise ProviderError("Scripted outage")
        if outcome == "o":
            raise ContextLimitError("Scripted overflow")
        if outcome == "f":
            return failing_reply
        reply = await reference(episode)
        return edit(reply) if edit else reply

    jobs = (Job(task, rollout) for task in benchmark.tasks for rollout in range(len(outcomes[task.id])))
    with RunFolder(folder) as saved:
        saved.resume(plan_run(benchmark, AgentInfo(model=model), rollouts=max(map(len, outcomes.values()))), print)
        asyncio.run(run_episodes(benchmark, agent, jobs, saved.append))
    return folder


def output_of(*arguments):
    result = invoke(*arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def json_of(*arguments):
    return json.loads(output_of(*arguments, "--json"))


def refusal_of(*arguments):
    result = invoke(*arguments)
    assert (result.exit_code, result.stdout) == (2, ""), result.output
    return result.stderr


def rewrite(path, change):
    """Let `change` edit each object of a JSON or JSONL file in place."""
    texts = path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()]
    values = list(map(json.loads, texts))
    for value in values:
        change(value)
    path.write_text("".join(f"{json.dumps(value)}\n" for value in values))


def beside_released(figures, released):
    """Today's figures and a release's, to be equal: less the keys added since, and less the intervals, now wider."""

    def without_intervals(value):
        if not isinstance(value, dict):
            return value
        return {key: without_intervals(each) for key, each in value.items() if key not in ("interval", "intervals")}

    return without_intervals({key: figures[key] for key in released}), without_intervals(released)
