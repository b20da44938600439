"""The manual's examples work as they are printed."""

import asyncio
import re

import yaml

from medagentbench.grading.criteria.kinds import criterion_from
from tests.support.prior_auth import EXAMPLE
from tests.support.workbench import API_KEY

CHECKOUT = EXAMPLE.parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (CHECKOUT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


async def test_the_outside_program(api, monkeypatch, capsys):
    monkeypatch.chdir(CHECKOUT)
    monkeypatch.setenv("MEDAGENTBENCH_API_KEY", API_KEY)
    (program,) = blocks("workbench.md", "python")
    await asyncio.to_thread(exec, program.replace("http://127.0.0.1:8765", api.address), {})
    assert capsys.readouterr().out.endswith("\nPass\n")


async def test_the_small_file(api):
    benchmark = await api("benchmarks", "import", yaml=blocks("benchmark-files.md", "yaml")[0])
    _, (task_run,) = await api.run(benchmark["id"])
    await api("task-runs", "start", id=task_run["id"])
    assert (await api("task-runs", "complete", id=task_run["id"], answer=63))["verdict"] == "Pass"


def test_the_criteria():
    _, *criteria = blocks("benchmark-files.md", "yaml")
    types = [criterion_from(yaml.safe_load(block)).type for block in criteria]
    assert types == ["fhir-resource-state", "no-other-changes", "interaction", "answer"]
