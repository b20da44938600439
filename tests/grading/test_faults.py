"""Episodes that the first release graded wrongly. Their right verdicts are model-labelled."""

import json
import re
from functools import cache

import pytest

from medagentbench import Benchmark, Options
from medagentbench.benchmark import regrade
from tests.support.episodes import CONFORMANCE, played

ROWS = [json.loads(line) for line in (CONFORMANCE.parent / "faults" / "verdicts.jsonl").read_text().splitlines()]
NEVER_REFUSED = ("harmless-field", "valid-unit-or-timing-spelling", "elements-omit-field-fixed-by-search")
# Version 1 sends nothing back, so what it can't read stays as it was graded.
PROSE_IN_VERSION_1 = {"task17_2", "task11_3", "task20_3"}


@cache
def benchmark_of(suite, version):
    return Benchmark(Options(suite=suite, suite_version=version))


def name_of(row):
    return f"{row['kind']} {row['task_id']}"


def as_told(reply, refusal):
    """The reply again, less what the refusal says to leave out."""
    if reply.startswith("FINISH"):
        assert "[] for no answer" in refusal
        return "FINISH([])"
    address, _, body = reply.partition("\n")
    order = json.loads(body)
    for field in re.findall(r"dosageInstruction\.(\w+) says .*?\. Leave it out", refusal):
        del order["dosageInstruction"][0][field]
    return f"{address}\n{json.dumps(order)}"


@pytest.mark.parametrize("row", ROWS, ids=name_of)
async def test_in_version_2(row):
    benchmark = benchmark_of(row["suite"], 2)
    episode = benchmark.start(benchmark.task(row["task_id"]))
    for reply in row["replies"]:
        refused, told = episode.session.refused, await episode.step(reply)
        if episode.session.refused > refused and row["right"] == "pass":
            await episode.step(as_told(reply, told[0]["content"]))
    if not episode.done:
        episode.end("turn_limit")
    verdict = await benchmark.grade(episode)
    assert verdict.passed is (row["right"] == "pass"), verdict.reasons
    assert episode.session.refused <= (row["kind"] not in NEVER_REFUSED)
    assert regrade(await benchmark.evidence(episode)) == verdict


@pytest.mark.parametrize(
    "row",
    [
        row
        for row in ROWS
        if row["task_id"] not in PROSE_IN_VERSION_1 and row["kind"] != "true-remark-in-optional-answer"
    ],
    ids=name_of,
)
async def test_in_version_1_with_nothing_refused(row):
    benchmark = benchmark_of(row["suite"], 1)
    episode = await played(benchmark, row["task_id"], *row["replies"])
    verdict = await benchmark.grade(episode)
    assert (verdict.passed, episode.session.refused) == (row["right"] == "pass", 0), verdict.reasons
