import signal
import subprocess

import requests

from medagentbench.ehr.remote.server import RemoteEhr
from medagentbench.loopback import listen
from tests.support.commands import invoke
from tests.support.lab_records import lab
from tests.support.server_process import SERVE, serving


def test_it_serves_a_file_on_loopback_leaves_it_unchanged_and_stops_quietly(conformance):
    charts = conformance / "charts.ndjson"
    before = charts.read_bytes()
    command = [*SERVE, "--port", "0", "--ehr", charts]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            base = process.stdout.readline().strip()
            assert base.startswith("http://127.0.0.1:")
            patient = requests.get(base + "Patient").json()["entry"][0]["resource"]["id"]
            assert requests.post(base + "Observation", json=lab(subject=f"Patient/{patient}")).status_code == 201
        finally:
            process.send_signal(signal.SIGINT)
        _, messages = process.communicate(timeout=30)
    assert (process.returncode, "Traceback" in messages, charts.read_bytes()) == (0, False, before)


async def test_it_names_its_suite():
    with serving("--suite", "train", "--seed", "7", "--train-size", "20") as base:
        suite = (await RemoteEhr(base).describe()).suite
    assert (suite.name, suite.seed, suite.train_size) == ("train", 7, 20)


def test_a_busy_port_is_a_usage_error():
    with listen("127.0.0.1", 0) as busy:
        port = str(busy.getsockname()[1])
        done = subprocess.run([*SERVE, "--port", port], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"Port {port} is in use" in done.stderr


def test_a_workflow_has_no_charts_to_serve():
    assert "has no charts to serve" in invoke("serve", "--suite", "workflows", "--port", 0).stderr
