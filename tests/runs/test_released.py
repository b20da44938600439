"""Runs that the first release saved, beside what it printed for them."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest

from tests.support.commands import invoke, lines_of
from tests.support.saved_runs import beside_released, json_of, refusal_of

RELEASED = Path(__file__).parents[1] / "data" / "released" / "runs"
SUITES = ["builtin", "extended", "train"]


def expected(name, part):
    return json.loads((RELEASED / name / "expected.json").read_text())[part]


def as_released(now, then):
    """`now`, less the fields that were added since."""
    return {name: now[name] for name in then}


@pytest.mark.parametrize("name", [*SUITES, "harness"])
def test_it_reports_as_it_did(name, tmp_path):
    figures, released = json_of("report", RELEASED / name, "--html", tmp_path / "page.html"), expected(name, "report")
    now, then = beside_released(figures, released)
    assert now == then
    (low, high), (old_low, old_high) = figures["intervals"]["reward"], released["intervals"]["reward"]
    assert low <= old_low and high >= old_high
    assert json_of("report", RELEASED / name, "--rules", "clinical")["reward"] == then["reward"]


@pytest.mark.parametrize("name", SUITES)
def test_it_replays_as_it_did(name):
    result = invoke("replay", RELEASED / name)
    assert "(version 1)" in result.stderr
    for now, then in zip(lines_of(result.stdout), expected(name, "replay"), strict=True):
        now["observations"] = hashlib.sha256(json.dumps(now["observations"]).encode()).hexdigest()[:16]
        assert as_released(now, then) == then


@pytest.mark.parametrize("name", SUITES)
def test_it_resumes_under_its_own_version(name, tmp_path):
    out = shutil.copytree(RELEASED / name, tmp_path / name)
    first = (out / "episodes.jsonl").read_text().splitlines(keepends=True)[0]
    (out / "episodes.jsonl").write_text(first)
    command = "run", *expected(name, "flags"), "--out", out
    assert "version was" in refusal_of(*command, "--suite-version", 2)
    then = expected(name, "finished")
    del then["episode_seconds"]
    now, then = beside_released(json_of(*command), then)
    assert now == then
    assert (out / "episodes.jsonl").read_text().startswith(first)
    written = {line["task_id"]: line for line in lines_of((out / "episodes.jsonl").read_text())}
    for line in lines_of((RELEASED / name / "episodes.jsonl").read_text()):
        del line["seconds"], line["evidence"]
        assert as_released(written[line["task_id"]], line) == line
