"""`medagentbench openenv`, with OpenEnv's own server and client."""

import json
import shlex
import subprocess
from contextlib import contextmanager

import pytest
import requests

from medagentbench import Benchmark, Options
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.tasks.suites.charts import served_charts
from tests.support.fhir_server import FhirServer
from tests.support.harnesses import call, confined, venv_named
from tests.support.known_subset import KnownSubset
from tests.support.model_server import ModelServer
from tests.support.venvs import CHECKOUT

pytestmark = pytest.mark.slow

VENV = "verifiers-0.3"


@contextmanager
def serving(flags, folder, model):
    command = shlex.split(f"medagentbench openenv --port 0 {flags}")
    variables = confined(venv_named(VENV), folder, model.origin)
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def outcomes(address, resets, folder, model):
    client = CHECKOUT / "tests" / "support" / "openenv_client.py"
    done = call(VENV, shlex.join(["python", "-I", str(client), address, model.url, json.dumps(resets)]), folder, model)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_clients_at_once_get_their_own_rewards_and_an_outage_gives_none(tmp_path):
    source, tag = served_charts(Options())
    with FhirServer(LocalEhr(source), tag) as fhir:
        benchmark = Benchmark(Options(fhir_api_base=fhir.base, protocol="tools"))
        subset, tasks = KnownSubset(benchmark), benchmark.tasks
        resets = [*({"index": index} for index in range(16)), {"task_id": tasks[40].id}, {"seed": 350}, {}]
        mistakes = [{"index": 300}, {"task": "task1_1"}, {"task_id": "task99_1"}]
        with (
            ModelServer(subset) as model,
            serving(f"--fhir-api-base {fhir.base} --protocol tools", tmp_path, model) as address,
        ):
            *played, past_the_end, misnamed, unknown = outcomes(address, resets + mistakes, tmp_path, model)
            counted = requests.post(f"{address}/medagentbench/num_tasks", json={"split": "builtin"}, timeout=30)
            fhir.stop()
            subset.solves = lambda task: True
            (in_outage,) = outcomes(address, [{"index": 20}], tmp_path, model)

    solves = KnownSubset(benchmark).solves
    assert played == [[task.id, solves(task)] for task in [*tasks[:16], tasks[40], tasks[50], tasks[0]]]
    assert {reward for _, reward in played} == {0, 1}
    assert "from 0 to 299" in past_the_end and "not task" in misnamed and "task99_1" in unknown
    assert counted.json()["num_tasks"] == 300
    assert "was not scored" in in_outage
