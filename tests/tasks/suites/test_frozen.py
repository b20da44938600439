import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import msgspec
import pytest

from medagentbench import Benchmark, Options
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.synthetic.source import GeneratedSource
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.family import VERSIONS
from medagentbench.tasks.catalogue import FAMILIES
from medagentbench.tasks.suites.freeze import frozen_line
from medagentbench.tasks.suites.frozen import FROZEN, frozen_file, frozen_suite, generate, read_frozen
from medagentbench.tasks.suites.grading import load_facts
from medagentbench.tasks.suites.train import TrainSuite
from tests.support.sweeps import sweep
from tests.support.venvs import venv_with

every_suite = pytest.mark.parametrize("name", FROZEN)
every_version = pytest.mark.parametrize("version", VERSIONS)


def drifted(name, version, step):
    """Of every so many tasks, those whose line in the file is not what would be written today."""
    _, *lines = frozen_file(name, version).read_text(encoding="utf-8").splitlines()
    pairs = list(zip(read_frozen(name, version), lines, strict=True))[step // 4 :: step]
    return [scenario.task.id for scenario, line in pairs if frozen_line(scenario) != json.loads(line)]


@every_suite
@every_version
def test_the_file_is_what_the_families_generate(name, version):
    frozen, generated = (msgspec.json.encode(list(each(name, version))) for each in (read_frozen, generate))
    assert json.loads(frozen) == json.loads(generated)


@every_version
def test_two_charts_have_their_checksums(version):
    assert drifted("extended", version, 210) == []


@pytest.mark.slow
@every_suite
@every_version
def test_every_chart_has_its_checksum(name, version):
    assert drifted(name, version, sweep(sample=29, whole=1)) == []


DIGEST = """
import asyncio, hashlib, json, sys, msgspec
from medagentbench import Benchmark, Options
from medagentbench.ehr.synthetic.checksum import chart_checksum
from medagentbench.agents.agent import play
from medagentbench.agents.scripted import scripted_agent
from medagentbench.tasks.suites.frozen import FROZEN, generate
digest, step = hashlib.sha256(), int(sys.argv[1])
for name in FROZEN:
    scenarios, benchmark = list(generate(name)), Benchmark(Options(suite=name))
    digest.update(msgspec.json.encode(scenarios))
    digest.update(" ".join(chart_checksum(each.plans[0]) for each in scenarios[:: 15 * step]).encode())
    for task in benchmark.tasks[::step]:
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
        venv_with(f"python{other}", "pydantic", "msgspec", "fhir.resources", python=other) / "bin" / "python",
    ]
    digests = set()
    for python, hash_seed, zone in zip(pythons, ("1", "2"), ("UTC", "Pacific/Chatham"), strict=True):
        variables = os.environ | {"PYTHONHASHSEED": hash_seed, "TZ": zone, "PYTHONPATH": str(Path(__file__).parents[3])}
        command = [python, "-c", DIGEST, str(sweep(sample=7, whole=1))]
        digests.add(subprocess.run(command, env=variables, capture_output=True, check=True).stdout)
    assert len(digests) == 1


async def outcomes_of(task, source):
    facts = await load_facts(task, LocalEhr(source), for_paper=False)
    return FAMILIES[task.family].expect(task, Chart(task.now, facts["patient"], facts["records"]))


@pytest.mark.slow
async def test_each_builtin_chart_leads_to_just_its_branch():
    source, branches, drug_orders = frozen_suite("builtin", None).charts(), Counter(), 0
    for scenario in read_frozen("builtin"):
        task, branch = scenario.task, scenario.branch
        (outcome,) = await outcomes_of(task, source)
        assert (task.id, outcome.branch) == (task.id, branch)
        branches[task.family, branch] += 1
        drug_orders += any(write.resource_type == "MedicationRequest" for write in outcome.writes)
    assert min(branches[family.name, branch] for family in FROZEN["builtin"] for branch in family.branches) >= 3
    assert drug_orders >= 40


@pytest.mark.slow
async def test_each_train_chart_of_the_ten_families_leads_to_just_its_branch():
    suite = TrainSuite(1, sweep(sample=500, whole=5000), [family.name for family in FROZEN["builtin"]])
    for task in suite.tasks:
        scenario = suite.scenario(task.id)
        (outcome,) = await outcomes_of(task, GeneratedSource(scenario.plans))
        # On the year's first and last day, a birthday can't be past or ahead.
        assert outcome.branch == scenario.branch or task.now.strftime("%m%d") in ("0101", "1231"), task.id


def test_the_wording_states_every_value_that_decides_a_builtin_task():
    for task in Benchmark(Options()).tasks:
        stated = {name: str(value) for name, value in task.params.items() if not name.endswith("_system")}
        assert [name for name, value in stated.items() if value not in task.instruction + task.context] == [], task.id


def test_no_two_frozen_charts_share_an_mrn():
    mrns = [plan.person.mrn for name in FROZEN for scenario in read_frozen(name) for plan in scenario.plans]
    assert len(mrns) == len(set(mrns))


@pytest.mark.parametrize("name", ["builtin", "train"])
async def test_searching_recent_results_first_leads_to_the_same_facts(name):
    suite = TrainSuite(0, 240, None) if name == "train" else frozen_suite(name, None)
    for task in sweep(sample=suite.tasks[::7], whole=suite.tasks):
        ehr = LocalEhr(suite.charts(task))
        assert await load_facts(task, ehr, False, generated=True) == await load_facts(task, ehr, False)
