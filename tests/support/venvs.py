"""Virtual environments for programs that can't share the project's: harnesses, peers and clean installs.

    venv = venv_with("prime", "prime==0.7.7", wheel=True)
    subprocess.run([venv / "bin" / "prime", "--version"])

They are kept between runs, under `MEDAGENTBENCH_VENVS`. `.ci/constraints/NAME.txt` pins the one of that name.
"""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
_FOLDER = Path(os.environ.get("MEDAGENTBENCH_VENVS") or CHECKOUT / ".ci" / "work" / "venvs").resolve()


def uv(*arguments):
    program = os.environ.get("UV") or shutil.which("uv")
    assert program, "These tests need uv: pip install uv"
    done = subprocess.run([program, *map(str, arguments)], capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, f"uv {arguments} failed:\n{done.stderr}"


def venv_with(name, *requirements, wheel=False, python=sys.executable):
    """The folder of a venv that holds the requirements and, with `wheel`, the checkout as it is now."""
    venv = _FOLDER / name
    pins = CHECKOUT / ".ci" / "constraints" / f"{name}.txt"
    recipe = [sys.version, python, *requirements, pins.read_text() if pins.exists() else ""]
    install = ["pip", "install", "--python", venv, *(["--constraint", pins] if pins.exists() else []), *requirements]
    with _locked(venv):
        with _unless_done(venv / "recipe", repr([*recipe, wheel]).encode()) as needed:
            if needed:
                uv("venv", "--clear", "--python", python, venv)
                uv(*install, *([built_wheel()] if wheel else []))
        if wheel:
            with _unless_done(venv / "wheel", built_wheel().read_bytes()) as needed:
                if needed:
                    uv(*install, "--reinstall-package", "medagentbench", built_wheel())
    return venv


def built_wheel():
    return next(Path(_wheel_folder().name).glob("*.whl"))


@cache
def _wheel_folder():
    folder = tempfile.TemporaryDirectory(prefix="medagentbench-wheel-")
    uv("build", "--wheel", "--python", sys.executable, "--out-dir", folder.name, CHECKOUT)
    return folder


@contextmanager
def _locked(venv):
    venv.parent.mkdir(parents=True, exist_ok=True)
    with (venv.parent / f"{venv.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _unless_done(stamp, inputs):
    """Whether a step has yet to run on these inputs. One that fails half-way leaves no stamp."""
    digest = hashlib.sha256(inputs).hexdigest()
    needed = not stamp.exists() or stamp.read_text() != digest
    if needed:
        stamp.unlink(missing_ok=True)
    yield needed
    if needed:
        stamp.write_text(digest)
