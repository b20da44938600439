"""FHIR servers in processes of their own: `medagentbench serve`, and sekmet-fhir, an independent R4 server."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.venvs import venv_with

SERVE = [Path(sys.executable).with_name("medagentbench"), "serve"]


@contextmanager
def _base_printed_by(command, **popen):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **popen) as process:
        try:
            base = process.stdout.readline().strip()
            assert base, f"{command} ended before it gave its address"
            yield base
        finally:
            process.terminate()


def serving(*flags):
    return _base_printed_by([*SERVE, "--port", "0", *flags], stderr=subprocess.DEVNULL)


@contextmanager
def sekmet_serving(ndjson):
    python = venv_with("sekmet", "sekmet-fhir==0.1.1") / "bin" / "python"
    command = [python, "-I", Path(__file__).with_name("sekmet_main.py"), Path(ndjson).resolve()]
    with TemporaryDirectory() as folder, _base_printed_by(command, cwd=folder) as base:
        yield base
