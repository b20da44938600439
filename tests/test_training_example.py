"""`examples/training`, with real PyTorch and a tiny random model."""

import os
import socket
import subprocess

import pytest

from medagentbench import read_episodes
from tests.support.venvs import CHECKOUT, venv_with

pytestmark = pytest.mark.slow
EXAMPLE = CHECKOUT / "examples" / "training"
SMALL = "--sft-steps 2 --sft-batch 2 --rl-batch 2 --group 2 --max-turns 2 --max-tokens 4 --scored 4"


def test_it_learns_as_the_plain_model_would_then_resumes_scores_and_compares(tmp_path):
    venv = venv_with("training", "pip", "transformers", "matplotlib", wheel=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def python(*arguments, code=0):
        variables = os.environ | {"PYTHONPATH": str(EXAMPLE), "OMP_NUM_THREADS": "1", "COLUMNS": "200"}
        command = [venv / "bin" / "python", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True, timeout=900)
        assert done.returncode == code, done.stderr
        return done.stdout + done.stderr

    def train(flags, code=0):
        return python(EXAMPLE / "train.py", *f"--model tiny --out out --port {port} {SMALL} {flags}".split(), code=code)

    python("-m", "pip", "install", "--quiet", "torch==2.13.0")  # pip, since it can be set up to find a CPU build.
    python("-P", CHECKOUT / "tests" / "support" / "tiny_model.py", "tiny")
    first, resumed = train("--rl-steps 1 --until rl"), train("--rl-steps 2")

    assert "sft 2/2" in first
    assert [line[:6] for line in resumed.splitlines() if line.startswith(("sft 1/", "sft 2/", "rl 1/", "rl 2/"))] == [
        "rl 2/2"
    ]
    assert (tmp_path / "out" / "curve.png").read_bytes().startswith(b"\x89PNG")
    for name in ("untrained", "sft", "rl"):
        scored = {each.family: each.verdict.reward for each in read_episodes(tmp_path / "out" / "scores" / name)}
        assert scored == {"task1": 0, "task3": 0, "task4": 0, "task7": 0}
    assert "another --group" in train("--group 3", code=1)
