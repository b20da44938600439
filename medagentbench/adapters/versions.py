"""Which of verifiers' two APIs the installed version has."""

import re
from functools import cache
from importlib.metadata import version

from medagentbench.errors import UsageError


def require_v0() -> None:
    if _installed() >= (0, 4):
        raise UsageError(
            f"load_environment is for the v0 API, which verifiers {version('verifiers')} no longer has. Run "
            "`vf-eval medagentbench --no-push` and give options as --env.taskset.NAME, or install 'verifiers<0.4'"
        )


def require_v1(name: str) -> None:
    """Raises `AttributeError`, so that tools which probe a package's names can carry on."""
    if _installed() < (0, 3, 1):
        raise AttributeError(
            f"{name} needs verifiers 0.3.1 or newer. With {version('verifiers')}, use load_environment"
        )


@cache  # Verifiers v1 looks our classes up for every rollout.
def _installed() -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version("verifiers"))[:3]))
