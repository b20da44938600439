"""The workflows' reward, their size in tokens, and what they cost.

    python -m benchmarks.workflows agents [--family NAME]      # the reference and the flawed agents on frozen tasks
    python -m benchmarks.workflows stream [--tasks 2000]       # the reference on the training stream, and memory
    python -m benchmarks.workflows context [--tokenizer NAME]  # the reference's whole conversation, by level
    python -m benchmarks.workflows cpu [--tasks 12] [--rounds 3]

`cpu` plays the reference's recorded replies on tasks that have not been built, then grades them and makes their
evidence. It does so at level 5 and on `train` in turn, and gives the median ratio. `stream` reads the process's
resident size from /proc, on Linux. `--tokenizer` names a Hugging Face model, and needs the `tokenizers` package.
"""

import asyncio
import gc
import os
import sys
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import fmean, median

from benchmarks.targets import Row, at_least, at_most, parser, report
from benchmarks.training import whole_text
from medagentbench import Benchmark, Options
from medagentbench.cli.suite_check import LEVELLED_CEILINGS, attempt, is_held_against
from medagentbench.tasks.authoring.workflow.agents import AGENTS

MOST_TOKENS = {1: 4_000, 5: 100_000}


async def played_alone(benchmark, agent, task):
    """The verdict and the count of calls, without the second session that a conversation takes."""
    session = benchmark.open(task)
    calls = sum(1 for _ in AGENTS[agent](session))
    return await benchmark.grade(session), calls


async def agents(given):
    benchmark = Benchmark(Options(suite="workflows", tasks=given.family, reward="partial"))
    verdicts, calls = defaultdict(list), defaultdict(list)
    for task in benchmark.tasks:
        for agent in ("reference", *(each for each in LEVELLED_CEILINGS if is_held_against(each, task, benchmark))):
            episode, verdict = await attempt(benchmark, agent, task)
            verdicts[agent].append(verdict)
            calls[task.params["level"]] += [episode.turns] * (agent == "reference")
    passed = {agent: 100 * fmean(bool(each.passed) for each in held) for agent, held in verdicts.items()}
    rows = [at_least(f"`reference`, % passed of {len(benchmark.tasks)}", passed["reference"], 100)]
    rows += [Row(f"… mean calls at level {level}", fmean(calls[level])) for level in range(1, 5)]
    rows.append(at_least("… mean calls at level 5", fmean(calls[5]), 50))
    for agent, ceiling in LEVELLED_CEILINGS.items():
        if held := verdicts.get(agent):
            rows.append(at_most(f"`{agent}`, % passed of {len(held)} at levels 4 and 5", passed[agent], 100 * ceiling))
            rows.append(Row("… mean partial reward", fmean(each.reward for each in held)))
    return rows


async def stream(given):
    benchmark, count = Benchmark(Options(suite="workflows-train", tasks=given.family)), given.tasks or 2000
    failed, over, sizes = 0, 0, []
    for number, task in enumerate(islice(benchmark.stream(), count), 1):
        verdict, calls = await played_alone(benchmark, "reference", task)
        is_over = 2 * calls > benchmark.environment.chat_rules(task).max_turns
        failed, over = failed + (not verdict.passed), over + is_over
        if is_over or not verdict.passed:
            print(task.id, f"{calls} calls", *verdict.reasons[:1], file=sys.stderr)
        if number % max(1, count // 10) == 0:
            gc.collect()
            sizes.append(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6)
            print(f"{number:,} played, {failed} failed, {sizes[-1]:.0f} MB", file=sys.stderr)
    return [
        at_most(f"Tasks of {count:,} from the stream that `reference` fails", failed, 0),
        at_most("… on which it uses over half of the turn limit", over, 0),
        Row("MB resident after a tenth of them", sizes[0]),
        at_most("… after all, as a multiple of that", sizes[-1] / sizes[0], 1.1),
    ]


async def context(given):
    from tokenizers import Tokenizer

    tokenizer, sizes = Tokenizer.from_pretrained(given.tokenizer), defaultdict(list)
    benchmark = Benchmark(Options(suite="workflows", tasks=given.family))
    for task in benchmark.tasks:
        episode, _ = await attempt(benchmark, "reference", task)
        sizes[task.params["level"]].append((len(tokenizer.encode(whole_text(episode))), task.id))
    largest = {level: max(each) for level, each in sorted(sizes.items())}
    return [
        at_most(measure, tokens, MOST_TOKENS[level]) if level in MOST_TOKENS else Row(measure, tokens)
        for level, (tokens, task_id) in largest.items()
        for measure in [f"Most tokens at level {level} ({task_id})"]
    ]


async def cpu(given):
    count = given.tasks or 12
    level_5 = Options(suite="workflows-train", level=5, tasks=given.family, train_size=count)
    suites = [level_5, Options(suite="train", protocol="tools", train_size=220)]
    recorded = [await replies_of_the_reference(options) for options in suites]
    rounds = [[await ms_a_turn(*each) for each in zip(suites, recorded, strict=True)] for _ in range(given.rounds)]
    return [
        at_most("CPU for a tool call at level 5 / for a turn of `train`", median(a / b for a, b in rounds), 2),
        Row("… ms for a tool call at level 5", median(a for a, _ in rounds)),
    ]


async def replies_of_the_reference(options):
    benchmark = Benchmark(options)
    episodes = [(await attempt(benchmark, "reference", task)).episode for task in benchmark.tasks]
    return [[message for message in each.messages if message["role"] == "assistant"] for each in episodes]


async def ms_a_turn(options, conversations):
    benchmark, started = Benchmark(options), time.process_time()
    for task, replies in zip(benchmark.tasks, conversations, strict=True):
        episode = benchmark.start(task)
        for reply in replies:
            await episode.step(reply)
        if not (await benchmark.grade(episode)).passed:
            raise RuntimeError(f"The reference agent failed {task.id}, so the figure means nothing")
        await benchmark.evidence(episode)
    return 1e3 * (time.process_time() - started) / sum(map(len, conversations))


if __name__ == "__main__":
    measures = {each.__name__: each for each in (agents, stream, context, cpu)}
    arguments = parser(__doc__)
    arguments.add_argument("measure", choices=measures)
    arguments.add_argument("--family", action="append")
    arguments.add_argument("--tasks", type=int)
    arguments.add_argument("--rounds", type=int, default=3)
    arguments.add_argument("--tokenizer", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    chosen = arguments.parse_args()
    report(asyncio.run(measures[chosen.measure](chosen)))
