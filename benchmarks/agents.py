"""The table in docs/scoring.md: how many of 300 tasks each scripted agent passes under each set of rules.

python -m benchmarks.agents
"""

import asyncio

from medagentbench import Benchmark, Options
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.tasks.suites.scripts import SCRIPTS

COLUMNS = (("official", "paper"), ("official", "clinical"), ("builtin", "clinical"))
ON_ONE_TEST = ("task4", "task5", "task6", "task7", "task9", "task10")


async def families_passed(name: str, benchmark: Benchmark) -> list[str]:
    agent, passed = scripted_agent(name, benchmark), []
    for task in benchmark.tasks:
        await play(episode := benchmark.start(task), agent)
        passed += [task.family] if (await benchmark.grade(episode)).passed else []
    return passed


async def main() -> None:
    benchmarks = [Benchmark(Options(suite=suite, rules=rules)) for suite, rules in COLUMNS]
    print("| Agent |", " | ".join(f"`{suite}`, {rules} rules" for suite, rules in COLUMNS), "|")
    for name in SCRIPTS:
        passes = [await families_passed(name, benchmark) for benchmark in benchmarks]
        cells = (f"{len(each)} ({sum(family in ON_ONE_TEST for family in each)})" for each in passes)
        print(f"| `{name}` |", " | ".join(cells), "|")


if __name__ == "__main__":
    asyncio.run(main())
