"""Installed outside the checkout, with nothing pinned, the package runs `builtin` and `workflows` with no network."""

import json
import subprocess
import sys

import pytest

from tests.support.harnesses import confined
from tests.support.model_server import ModelServer
from tests.support.venvs import CHECKOUT, built_wheel, uv

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_clean_install_runs_the_suites_offline(source, tmp_path):
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, built_wheel() if source == "wheel" else f"git+{CHECKOUT.as_uri()}")

    with ModelServer(lambda request: "Unused.") as outside:
        variables = confined(venv, tmp_path, outside.origin)
        variables.pop("MEDAGENTBENCH_DATA", None)
        for suite, episodes in (("builtin", 300), ("workflows", 16)):
            command = ["medagentbench", "run", "--json", "--suite", suite, "-n", str(episodes)]
            done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=300)
            assert done.returncode == 0, done.stderr
            figures = json.loads(done.stdout)
            assert (figures["suite"], figures["episodes"], figures["reward"]) == (suite, episodes, 1)
    assert not outside.unknown_paths
