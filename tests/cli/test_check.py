"""Outside packages: the example, installed as a user would, and suites that `check` must find fault with."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from medagentbench import Benchmark, Options
from tests.support.commands import invoke, model_playing
from tests.support.harnesses import HARNESSES, KEY, confined, venv_named
from tests.support.model_server import ModelServer
from tests.support.venvs import CHECKOUT, uv

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The folder that the example package is installed in."""
    folder = tmp_path_factory.mktemp("site")
    uv("pip", "install", "--python", sys.executable, "--no-deps", "--target", folder, CHECKOUT / "examples/ward-tasks")
    return folder


def command(site, *arguments):
    variables = os.environ | {"PYTHONPATH": os.pathsep.join([str(site), str(CHECKOUT)])}
    return subprocess.run(
        [sys.executable, "-m", "medagentbench", *map(str, arguments)], env=variables, capture_output=True, text=True
    )


@pytest.mark.parametrize("suite", ["warfarin", "warfarin-train", "ward-labs"])
def test_the_example_passes_check(example, suite):
    done = command(example, "check", suite, "-n", 20)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "0 problems found."), done.stdout + done.stderr


def test_a_run_of_the_example_is_reported_after_its_package_is_gone(example, tmp_path):
    assert command(example, "run", "--suite", "warfarin", "--agent", "skips-notes", "--out", tmp_path).returncode == 0
    with_it = json.loads(command(example, "report", tmp_path, "--json").stdout)
    without = json.loads(invoke("report", tmp_path, "--json").stdout)
    assert with_it["by_level"] == without["by_level"] and without["episodes"] == 11


def test_the_example_runs_under_vf_eval_beside_the_wheel(example, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(example)
    harness = HARNESSES["0.4.0"]
    with ModelServer(model_playing(Benchmark(Options(suite="warfarin"))), key=KEY) as model:
        line = f"{harness.command.format(url=model.url)} -n 3 --env.taskset.suite warfarin"
        variables = confined(venv_named(harness.venv_name), tmp_path, model.origin) | {"PYTHONPATH": str(example)}
        done = subprocess.run(line.split(), cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads(command(example, "report", tmp_path / "outputs", "--json").stdout)
    assert (report["episodes"], report["action_success_rate"]) == (3, 1)


@pytest.mark.parametrize(
    ("old", "new", "found"),
    [
        (', f"DocumentReference?patient={patients}&_count=100"', "", "the reference fails"),
        ("if operation or inr.value > 3:", "if inr.value > 3:", "skips-notes passes"),
        ("rng.integer(6, 8)", "__import__('os').getpid()", "plays differently in another process"),
        ("start=tonight, ", "start=tonight, by=view.end + timedelta(hours=1), ", "it passes without create"),
        ("calls=12", "calls=6", "Raise the calls of level 4"),
    ],
)
def test_check_finds_a_flaw_in_a_suite(example, tmp_path, old, new, found):
    source = shutil.copytree(example, tmp_path / "site") / "ward_tasks" / "warfarin.py"
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, new))
    done = command(tmp_path / "site", "check", "warfarin", "-n", 5)
    assert done.returncode == 1 and found in done.stdout, done.stdout + done.stderr


async def test_the_family_in_the_manual_can_be_passed():
    from medagentbench.authoring import WorkflowSuite
    from medagentbench.cli.suite_check import attempt

    names = {"__name__": "manual"}
    exec(re.search(r"```python\n(.*?)```", (CHECKOUT / "docs/authoring.md").read_text(), re.S)[1], names)
    benchmark = Benchmark.of(WorkflowSuite("manual", [names["LowPotassium"]()]).environment(Options()))
    assert [(await attempt(benchmark, "reference", task)).verdict.passed for task in benchmark.tasks] == [True] * 6


def test_check_takes_a_benchmark_file_too(tmp_path):
    assert invoke("check", CHECKOUT / "examples/prior-auth.yaml").stdout == "0 problems found.\n"
    assert invoke("check", tmp_path / "absent.yaml").exit_code == 2
