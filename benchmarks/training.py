"""What training on the `train` stream takes: context, time to the first task, CPU of a first rollout, and memory.

python -m benchmarks.training context [--per-family 100] [--protocol text] [--tokenizer NAME]
python -m benchmarks.training cheap [--per-family 20] [--tokenizer NAME]
python -m benchmarks.training first-task [--repeats 11]
python -m benchmarks.training first-rollout --against CHECKOUT [--tasks 220] [--repeats 5]
python -m benchmarks.training memory [--episodes 100000]

`--tokenizer` names a Hugging Face model, and needs the `tokenizers` package. Memory is read from /proc, on Linux.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
from itertools import islice
from pathlib import Path
from statistics import mean, median, quantiles

from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.tasks.catalogue import FAMILIES

CHEAP = 0.35
FIRST_TASK = """
import sys, time
started = time.perf_counter()
from medagentbench import Benchmark, Options
benchmark = Benchmark(Options(suite=sys.argv[1]))
benchmark.start(next(benchmark.stream()))
print(time.perf_counter() - started)
"""
# What `benchmarks.episode` measures, in whichever checkout it is run from.
ROLLOUTS = """
import asyncio, sys
from benchmarks.episode import _cpu_seconds
from benchmarks.recording import record
print(*asyncio.run(_cpu_seconds("train", record(int(sys.argv[1]), suite="train"))))
"""


async def reference_episodes(count, **options):
    benchmark = Benchmark(Options(suite="train", **options))
    agent = scripted_agent("reference", benchmark)
    for task in islice(benchmark.stream(), count):
        await play(episode := benchmark.start(task), agent)
        if not (verdict := await benchmark.grade(episode)).passed:
            sys.exit(f"The reference agent failed {task.id}: {verdict.reasons}")
        yield episode


def whole_text(episode):
    """All that is in the model's context at the end, but for its chat template."""
    calls = [call["function"] for message in episode.messages for call in message.get("tool_calls", ())]
    texts = [json.dumps(episode.tools)] if episode.tools else []
    texts += [message["content"] for message in episode.messages]
    return "\n".join([*texts, *(call["name"] + call["arguments"] for call in calls)])


async def context(per_family, protocol, tokenizer):
    measures = {"Characters": lambda texts: [len(text) for text in texts]}
    if tokenizer:
        from tokenizers import Tokenizer

        encode = Tokenizer.from_pretrained(tokenizer).encode_batch_fast
        measures["Tokens"] = lambda texts: [len(encoding) for encoding in encode(texts)]
    columns = [
        "Family",
        "Most turns",
        "Turn limit",
        *(f"{name}, {at}" for name in measures for at in ("median", "95th")),
    ]
    print(f"| {' | '.join(columns)} |\n|{' --- |' * len(columns)}")
    for name, family in FAMILIES.items():
        episodes = [each async for each in reference_episodes(per_family, tasks=[name], protocol=protocol)]
        figures = [max(episode.turns for episode in episodes), episodes[0].max_turns]
        for measure in measures.values():
            sizes = measure([whole_text(episode) for episode in episodes])
            figures += [round(size, -2) for size in (median(sizes), quantiles(sizes, n=20, method="inclusive")[-1])]
        print(f"| `{name}` {family.title} | {' | '.join(f'{figure:,.0f}' for figure in figures)} |", flush=True)


async def cheap(per_family, tokenizer):
    """The tokens of the reference's episodes with the short prompt and compact pages, over those with neither."""
    from tokenizers import Tokenizer

    encode = Tokenizer.from_pretrained(tokenizer).encode_batch_fast

    async def mean_tokens(**options):
        texts = [whole_text(each) async for each in reference_episodes(per_family * len(FAMILIES), **options)]
        return mean(map(len, encode(texts)))

    ratios = []
    for protocol in ("text", "tools"):
        full = await mean_tokens(protocol=protocol)
        short = await mean_tokens(protocol=protocol, prompt="short", pages="compact")
        ratios.append(short / full)
        print(
            f"{protocol}: {short:,.0f} tokens an episode against {full:,.0f}, ratio {ratios[-1]:.3f} (target {CHEAP})"
        )
    sys.exit(max(ratios) > CHEAP)


async def first_task(repeats):
    """Each in a new process, imports included. The suites take turns, so that a busy machine slows both."""
    seconds = {"builtin": [], "train": []}
    for _ in range(repeats):
        for suite, times in seconds.items():
            times.append(float(subprocess.check_output([sys.executable, "-c", FIRST_TASK, suite])))
    builtin, train = map(median, seconds.values())
    print(f"First task: builtin {builtin:.3f} s, train {train:.3f} s, ratio {train / builtin:.2f}")


async def first_rollout(against, tasks, repeats):
    """This checkout's CPU over another's. Each plays its default version, and they take turns."""

    def seconds(checkout):
        variables = os.environ | {"PYTHONPATH": str(checkout)}
        output = subprocess.check_output([sys.executable, "-c", ROLLOUTS, str(tasks)], cwd=checkout, env=variables)
        return [float(figure) for figure in output.split()]

    if not against or not (Path(against) / "benchmarks" / "episode.py").is_file():
        sys.exit("Give --against the folder of another checkout, such as one made by `git worktree add DIR 65b6237`")
    pairs = [(seconds(Path(__file__).parents[1]), seconds(Path(against).resolve())) for _ in range(repeats)]
    for place, name in enumerate(("First rollout", "Each further rollout")):
        ours, theirs = (median(pair[side][place] for pair in pairs) * 1e3 for side in (0, 1))
        ratio = median(here[place] / there[place] for here, there in pairs)
        print(f"{name}: {ours:.2f} ms here, {theirs:.2f} ms there, ratio {ratio:.2f}")


async def memory(episodes):
    """The peak so far after each tenth of the episodes, all in this process."""
    peaks, done = [], 0
    async for _ in reference_episodes(episodes):
        if (done := done + 1) % (episodes // 10) == 0:
            peaks.append(int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024)
            print(f"{done:>9,} episodes: {peaks[-1]:.1f} MB", flush=True)
    print(f"Last over first: {peaks[-1] / peaks[0]:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)

    def command(measure, **defaults):
        subparser = commands.add_parser(measure.__name__.replace("_", "-"))
        subparser.set_defaults(measure=measure)
        for name, default in defaults.items():
            subparser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)

    command(context, per_family=100, protocol="text", tokenizer="")
    command(cheap, per_family=20, tokenizer="HuggingFaceTB/SmolLM2-135M-Instruct")
    command(first_task, repeats=11)
    command(first_rollout, against="", tasks=220, repeats=5)
    command(memory, episodes=100_000)
    arguments = vars(parser.parse_args())
    asyncio.run(arguments.pop("measure")(**arguments))


if __name__ == "__main__":
    main()
