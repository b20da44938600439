"""What the environment costs under verifiers, each figure as a ratio of two things timed in turn in this run.

    python -m benchmarks.harness [--tasks 300] [--rounds 5]

Each API is measured in a venv of its own, made as the tests make theirs. `canned.py` is one timed evaluation.
"""

import statistics
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.targets import Row, at_most, report, sized_parser
from tests.support.harnesses import HARNESSES, venv_named
from tests.support.venvs import CHECKOUT

V0, V1 = "prime", "0.4.0"

# Verifiers and `datasets` load much of themselves on first use, so these name what any v0 environment needs.
_TIME_LOADING = """
import time
start = time.perf_counter()
from datasets import Dataset
from verifiers import MultiTurnEnv, Rubric
imported = time.perf_counter()
import medagentbench
medagentbench.load_environment().get_eval_dataset()
print((time.perf_counter() - imported) / (imported - start))
"""


def rows(tasks: int, rounds: int) -> Iterator[Row]:
    for api, harness in (("v0", V0), ("v1", V1)):
        pairs = [
            [_number_from(harness, "-m", "benchmarks.canned", api, kind, str(tasks)) for kind in ("real", "canned")]
            for _ in range(rounds)
        ]
        ratio = statistics.median(real / canned for real, canned in pairs)
        yield at_most(f"{tasks} tasks under verifiers {api}, CPU with an instant model / canned replies", ratio, 1.10)
        yield Row("… ms of CPU a canned rollout", statistics.median(canned for _, canned in pairs) / tasks * 1e3)
    yield at_most("`load_environment()` / importing verifiers and `datasets`", loading_against_imports(rounds), 0.1)


def loading_against_imports(rounds: int) -> float:
    """`load_environment()` and its dataset, our own imports included, over importing verifiers and `datasets`."""
    _number_from(V0, "-P", "-c", _TIME_LOADING)  # Compiles the bytecode.
    return statistics.median(_number_from(V0, "-P", "-c", _TIME_LOADING) for _ in range(rounds))


def _number_from(harness: str, *arguments: str) -> float:
    python = venv_named(HARNESSES[harness].venv_name) / "bin" / "python"
    done = subprocess.run([python, *arguments], cwd=CHECKOUT, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return float(done.stdout.split()[-1])


if __name__ == "__main__":
    report(rows(**vars(sized_parser(__doc__).parse_args())))
