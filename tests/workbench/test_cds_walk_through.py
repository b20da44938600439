"""docs/cds-hooks.md, run as it is written, on a free port."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from medagentbench.benchmark import Benchmark
from medagentbench.options import Options
from tests.support.prior_auth import tool_call
from tests.support.venvs import CHECKOUT


@pytest.mark.slow
def test_each_command_prints_what_the_page_shows(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        page = (CHECKOUT / "docs" / "cds-hooks.md").read_text().replace("8765", str(free.getsockname()[1]))
    blocks = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    (export, _), (serve, _), (second_export, _), *steps = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", blocks, re.MULTILINE)
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    shell = {"shell": True, "cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
    with subprocess.Popen(f"{export}; exec {serve}", stderr=subprocess.PIPE, **shell) as workbench:
        try:
            assert workbench.stderr.readline().startswith("Workbench at")
            ran = [
                subprocess.run(f"{second_export}; {line}", capture_output=True, timeout=120, **shell)
                for line, _ in steps
            ]
        finally:
            workbench.kill()
    any_id = re.compile(r"MedicationRequest/[\w-]+")
    assert [any_id.sub("", each.stdout + each.stderr) for each in ran] == [any_id.sub("", shown) for _, shown in steps]
    assert [each.returncode for each in ran] == [0, 1, 0, 1, 1]


@pytest.mark.parametrize("name", ["cds-review.yaml", "cds-allergy.yaml"])
async def test_doing_nothing_earns_nothing(name):
    benchmark = Benchmark(Options(benchmark=CHECKOUT / "examples" / name))
    episode = benchmark.start(benchmark.tasks[0])
    await episode.step(tool_call("finish"))
    assert (await benchmark.grade(episode)).reward == 0
