"""A solver that drops any one clause of a rule fails some frozen task, so a wrong rule can't score in full."""

import inspect
import re
from dataclasses import replace
from functools import cache

import pytest

from medagentbench import Benchmark, Options
from medagentbench.tasks.suites.frozen import FROZEN
from tests.support.episodes import played
from tests.support.second_opinion import SOLVERS, solve

SUITE_OF = {family.name: suite for suite, families in FROZEN.items() for family in families}
NAMED = re.compile(r'visit\.(?:heeds|only|is_below)\(\s*"([^"]+)"')


@cache
def benchmark_of(suite, version):
    return Benchmark(Options(suite=suite, suite_version=version, max_turns=60))


async def passes(benchmark, task, solution):
    episode = await played(benchmark, task.id, *solution.replies)
    return episode.done and (await benchmark.grade(episode)).passed


async def clauses_that_decide_nothing(family, version):
    benchmark = benchmark_of(SUITE_OF[family], version)
    solved = {task: await solve(benchmark, task) for task in benchmark.tasks if task.family == family}
    assert [task.id for task, right in solved.items() if not await passes(benchmark, task, right)] == []

    async def decides(clause):
        for task, right in reversed(solved.items()):
            if clause in right.clauses:
                # With the right reads, so that it fails for what it does and not for what it left unread.
                wrong = replace(await solve(benchmark, task, dropped=clause), reads=right.reads)
                if wrong.replies != right.replies and not await passes(benchmark, task, wrong):
                    return True
        return False

    # The source also names the clauses that no task leads to.
    clauses = set(NAMED.findall(inspect.getsource(SOLVERS[family]))).union(*(each.clauses for each in solved.values()))
    assert clauses
    return [clause for clause in sorted(clauses) if not await decides(clause)]


@pytest.mark.slow
@pytest.mark.parametrize("family", SOLVERS)
async def test_dropping_any_clause_fails_a_frozen_task(family):
    assert await clauses_that_decide_nothing(family, version=2) == []


@pytest.mark.slow
async def test_version_1_had_clauses_that_decided_nothing():
    assert "a request comes before a result" in await clauses_that_decide_nothing("task21", version=1)
