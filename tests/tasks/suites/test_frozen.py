import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from medagentbench import Benchmark, Options
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.synthetic.checksum import chart_checksum
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.source import GeneratedSource
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.catalogue import FAMILIES
from medagentbench.tasks.suites.frozen import FROZEN, frozen_suite, generate, read_frozen
from medagentbench.tasks.suites.grading import load_facts
from medagentbench.tasks.suites.scenario import Scenario
from medagentbench.tasks.suites.train import TrainSuite
from tests.support.venvs import venv_with

every_suite = pytest.mark.parametrize("name", FROZEN)


def drifted_charts(rows):
    return [
        row["task"]["id"]
        for row in rows
        if [chart_checksum(ChartPlan.from_json(plan)) for plan in row["charts"]] != row["checksums"]
    ]


@every_suite
def test_the_file_is_what_the_families_generate(name):
    _, rows = read_frozen(name)
    generated = json.loads(json.dumps([scenario.to_json() for scenario in generate(name)]))
    assert [{key: value for key, value in row.items() if key != "checksums"} for row in rows] == generated
    assert [row["task"]["id"] for row in rows] == [f"{each.name}_{n}" for each in FROZEN[name] for n in range(1, 31)]


@every_suite
def test_a_chart_of_each_family_has_its_checksum(name):
    assert drifted_charts(read_frozen(name)[1][7::30]) == []


@pytest.mark.slow
@every_suite
def test_every_chart_has_its_checksum(name):
    assert drifted_charts(read_frozen(name)[1]) == []


DIGEST = """
import asyncio, hashlib, json
from medagentbench import Benchmark, Options
from medagentbench.ehr.synthetic.checksum import chart_checksum
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.tasks.suites.frozen import FROZEN, generate
digest = hashlib.sha256()
for name in FROZEN:
    scenarios, benchmark = list(generate(name)), Benchmark(Options(suite=name))
    digest.update(json.dumps([each.to_json() for each in scenarios]).encode())
    digest.update(" ".join(chart_checksum(each.plans[0]) for each in scenarios[::15]).encode())
    for task in benchmark.tasks:
        asyncio.run(play(episode := benchmark.start(task), scripted_agent("reference", benchmark)))
        digest.update(json.dumps(episode.messages).encode())
print(digest.hexdigest())
"""


@pytest.mark.slow
def test_suites_charts_and_pages_are_the_same_in_any_process_zone_and_python(monkeypatch):
    other = "3.12" if sys.version_info[:2] != (3, 12) else "3.11"
    monkeypatch.setenv("PYENV_VERSION", other)  # Pyenv hides a version until it is selected.
    pythons = [
        sys.executable,
        venv_with(f"python{other}", "pydantic", "fhir.resources", python=other) / "bin" / "python",
    ]
    digests = set()
    for python, hash_seed, zone in zip(pythons, ("1", "2"), ("UTC", "Pacific/Chatham"), strict=True):
        variables = os.environ | {"PYTHONHASHSEED": hash_seed, "TZ": zone, "PYTHONPATH": str(Path(__file__).parents[3])}
        digests.add(subprocess.run([python, "-c", DIGEST], env=variables, capture_output=True, check=True).stdout)
    assert len(digests) == 1


async def outcomes_of(task, source):
    facts = await load_facts(task, LocalEhr(source), for_paper=False)
    return FAMILIES[task.family].expect(task, Chart(task.now, facts["patient"], facts["records"]))


async def test_each_builtin_chart_leads_to_just_the_branch_that_was_planted():
    source, branches, drug_orders = frozen_suite("builtin", None).charts(), Counter(), 0
    for task, branch, _ in map(Scenario.from_json, read_frozen("builtin")[1]):
        (outcome,) = await outcomes_of(task, source)
        assert (task.id, outcome.branch) == (task.id, branch)
        branches[task.family, branch] += 1
        drug_orders += any(write.resource_type == "MedicationRequest" for write in outcome.writes)
    assert min(branches[family.name, branch] for family in FROZEN["builtin"] for branch in family.branches) >= 3
    assert drug_orders >= 40


@pytest.mark.slow
async def test_each_train_chart_of_the_ten_families_leads_to_just_the_branch_that_was_planted():
    suite = TrainSuite(1, 5000, [family.name for family in FROZEN["builtin"]])
    for task in suite.tasks:
        _, branch, plans = suite._scenario(task.id)
        (outcome,) = await outcomes_of(task, GeneratedSource(plans))
        # On the year's first and last day, a birthday can't be past or ahead.
        assert outcome.branch == branch or task.now.strftime("%m%d") in ("0101", "1231"), task.id


def test_the_wording_states_every_value_that_decides_a_builtin_task():
    for task in Benchmark(Options()).tasks:
        stated = {name: str(value) for name, value in task.params.items() if not name.endswith("_system")}
        assert [name for name, value in stated.items() if value not in task.instruction + task.context] == [], task.id


def test_no_two_frozen_charts_share_an_mrn():
    mrns = [plan["person"]["mrn"] for name in FROZEN for row in read_frozen(name)[1] for plan in row["charts"]]
    assert len(mrns) == len(set(mrns))


@pytest.mark.parametrize("name", ["builtin", "train"])
async def test_searching_recent_results_first_leads_to_the_same_facts(name):
    suite = TrainSuite(0, 240, None) if name == "train" else frozen_suite(name, None)
    for task in suite.tasks:
        ehr = LocalEhr(suite.charts(task))
        assert await load_facts(task, ehr, False, generated=True) == await load_facts(task, ehr, False)
