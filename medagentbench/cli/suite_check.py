"""The reward's own tests, for any suite that has scripted agents."""

import asyncio
import json
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from hashlib import sha256
from multiprocessing import get_context
from statistics import fmean
from typing import Any, NamedTuple

from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.benchmark import Benchmark, regrade
from medagentbench.chat.episode import Episode
from medagentbench.cli.startup import closing
from medagentbench.core.events import Read
from medagentbench.core.task import Task
from medagentbench.core.verdict import Verdict
from medagentbench.errors import UsageError
from medagentbench.options import Options
from medagentbench.runs.records import replies_in

LEVELLED_CEILINGS = {
    "do-nothing": 0.0,
    "read-only": 0.05,
    "skips-notes": 0.2,
    "old-policy": 0.35,
    "never-waits": 0.1,
    "stops-early": 0.05,
    "pages-everyone": 0.0,
}
"""The share of tasks at levels 4 and 5 that each flawed agent may pass."""
CEILINGS = {"do-nothing": 0.5, "blind": 0.7}
"""The same, in a suite without levels."""
_MOST_ALIKE = 0.7
_FEWEST_TO_BALANCE = 10
_REBUILT = 5


class Finding(NamedTuple):
    family: str
    text: str
    problems: Sequence[str] = ()

    @property
    def is_met(self) -> bool:
        return not self.problems


class Attempt(NamedTuple):
    episode: Episode
    verdict: Verdict


async def attempt(benchmark: Benchmark, agent: str, task: Task) -> Attempt:
    episode = benchmark.start(task)
    await play(episode, scripted_agent(agent, benchmark))
    return Attempt(episode, await benchmark.grade(episode))


async def check_suite(options: Options, most: int | None = None) -> list[Finding]:
    benchmark = Benchmark(options.model_copy(update={"rules": "clinical"}))
    async with closing(benchmark):
        if "reference" not in benchmark.environment.scripted_agents:
            raise UsageError(f"Suite {options.suite} has no reference agent, so it can't be checked.")
        families = defaultdict(list)
        for task in benchmark.tasks[:most]:
            families[task.family].append(task)
        findings: list[Finding] = []
        with ProcessPoolExecutor(1, get_context("spawn")) as elsewhere:
            for family, tasks in families.items():
                sample = [task.id for task in tasks[:: -(-len(tasks) // _REBUILT)]]
                rebuilt = elsewhere.submit(_digests, benchmark, sample)
                findings += await _of_the_reference(benchmark, family, tasks)
                findings += [each async for each in _of_flawed_agents(benchmark, family, tasks)]
                here = [await _digest(benchmark, task_id) for task_id in sample]
                pairs = zip(sample, here, rebuilt.result(), strict=True)
                problems = [f"{task_id} plays differently in another process." for task_id, a, b in pairs if a != b]
                findings.append(Finding(family, f"{len(sample)} tasks are rebuilt from their ids", problems))
        return findings


async def _of_the_reference(benchmark: Benchmark, family: str, tasks: Sequence[Task]) -> list[Finding]:
    problems: list[str] = []
    outcomes: Counter[str] = Counter()
    calls: defaultdict[object, list[int]] = defaultdict(list)
    tools: dict[object, object] = {}
    passed = 0
    for task in tasks:
        episode, verdict = played = await attempt(benchmark, "reference", task)
        problems += [f"{task.id}: {problem}" for problem in _problems_with(played)]
        problems += [f"{task.id}: it passes without {call}" async for call in ungraded_acts(benchmark, episode)]
        if verdict.passed and regrade(await benchmark.evidence(episode)) != verdict:
            problems.append(f"{task.id}: its saved evidence gets another verdict.")
        level = task.params.get("level")
        if tools.setdefault(level, episode.tools) != episode.tools:
            problems.append(f"{task.id}: its tools differ from those of another task of its level, which is a hint.")
        passed += bool(verdict.passed)
        calls[level].append(episode.turns)
        outcomes["\n".join(verdict.expected).replace(task.patient or task.id, "") or task.id] += 1
    counts = "; ".join(
        f"{f'level {level}: ' if level else ''}mean {fmean(each):.0f}, most {max(each)}"
        for level, each in sorted(calls.items(), key=str)
    )
    alike = max(outcomes.values()) / len(tasks)
    is_balanced = alike <= _MOST_ALIKE or len(tasks) < _FEWEST_TO_BALANCE
    unbalanced = (
        [] if is_balanced else [f"{family}: over {_MOST_ALIKE:.0%} of its tasks have one and the same outcome."]
    )
    return [
        Finding(family, f"reference passes {passed} of {len(tasks)}, in calls: {counts}", problems),
        Finding(family, f"the commonest outcome is that of {alike:.0%} of the tasks", unbalanced),
    ]


def _problems_with(played: Attempt) -> Iterator[str]:
    episode, verdict = played
    yield from (f"the reference fails: {reason.message}" for reason in verdict.reasons[:3])
    if error := next((each for each in episode.messages if str(each["content"]).startswith("Error")), None):
        yield f"the reference is told: {error['content'][:300]}"
    if "level" in episode.task.params and 2 * episode.turns > episode.max_turns:
        yield f"the reference makes {episode.turns} calls. Raise the calls of level {episode.task.params['level']}."


async def ungraded_acts(benchmark: Benchmark, reference: Episode) -> AsyncIterator[str]:
    """The reference's acts that can be left out. Only an agent that can wait is told that some work is optional."""
    task = reference.task
    if "level" not in task.params or any(spec.name == "wait" for spec in reference.session.tools):
        return
    replies, looking = replies_in(reference.messages), (await attempt(benchmark, "read-only", task)).episode
    reads = {_called(reply)["name"] for reply in replies_in(looking.messages)}
    for act in (reply for reply in replies if _called(reply)["name"] not in reads):
        episode = benchmark.start(task)
        for reply in replies:
            if reply is not act:
                await episode.step(reply)
        if (await benchmark.grade(episode)).passed:
            yield "{name} {arguments}".format(**_called(act))[:300]


def _called(reply: Any) -> Any:
    return reply["tool_calls"][0]["function"]


async def _of_flawed_agents(benchmark: Benchmark, family: str, tasks: Sequence[Task]) -> AsyncIterator[Finding]:
    has_levels = "level" in tasks[0].params
    for agent, ceiling in (LEVELLED_CEILINGS if has_levels else CEILINGS).items():
        held = [task for task in tasks if is_held_against(agent, task, benchmark)]
        if agent not in benchmark.environment.scripted_agents or not held:
            continue
        if agent == "blind" and not await _reads_the_chart(benchmark, held[0]):
            continue
        verdicts = [(await attempt(benchmark, agent, task)).verdict for task in held]
        problems = [
            f"{task.id}: {agent} ends in an error: {verdict.reasons[0].message}"
            for task, verdict in zip(held, verdicts, strict=True)
            if verdict.passed is None
        ]
        passing = [task.id for task, verdict in zip(held, verdicts, strict=True) if verdict.passed]
        reward = fmean(verdict.reward or 0 for verdict in verdicts)
        if len(passing) / len(held) > ceiling and (has_levels or len(held) >= _FEWEST_TO_BALANCE):
            problems.append(f"{family}: {agent} passes {', '.join(passing[:10])}.")
        if has_levels and agent in ("do-nothing", "read-only") and reward > ceiling:
            problems.append(f"{family}: {agent} earns a partial reward of {reward:.2f}.")
        text = (
            f"{agent} passes {len(passing)} of {len(held)} (at most {ceiling:.0%}), with a mean reward of {reward:.2f}"
        )
        yield Finding(family, text, problems)


async def _reads_the_chart(benchmark: Benchmark, task: Task) -> bool:
    """A task that only records what it is told can rightly be done blind."""
    episode, _ = await attempt(benchmark, "reference", task)
    return any(isinstance(event, Read) for event in episode.log)


def is_held_against(agent: str, task: Task, benchmark: Benchmark) -> bool:
    """Ceilings hold at levels 4 and 5, and for a flaw in the use of a tool only where that tool is offered."""
    if task.params.get("level", 4) < 4:
        return False
    tool = {"never-waits": "wait", "pages-everyone": "page"}.get(agent)
    return tool is None or any(spec.name == tool for spec in benchmark.open(task).tools)


async def _digest(benchmark: Benchmark, task_id: str) -> str:
    episode, _ = await attempt(benchmark, "reference", benchmark.task(task_id))
    return sha256(json.dumps(episode.messages).encode()).hexdigest()


def _digests(benchmark: Benchmark, task_ids: Sequence[str]) -> list[str]:
    return [asyncio.run(_digest(benchmark, task_id)) for task_id in task_ids]
