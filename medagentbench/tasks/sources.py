"""The one place that knows which sources of tasks there are. Each is imported only when it is asked for."""

from collections.abc import Mapping
from typing import Any

from medagentbench.core.environment import Environment, Evidence
from medagentbench.options import Options


def open_environment(options: Options, prompted: bool = True) -> Environment:
    """A replay shows no prompt to anyone, so with `prompted` off the published one is not needed."""
    if options.benchmark:
        from medagentbench.tasks.files.environment import FileEnvironment

        return FileEnvironment(options)
    from medagentbench.tasks.suites.environment import SuiteEnvironment

    return SuiteEnvironment(options, prompted)


def load_evidence(saved: Mapping[str, Any]) -> Evidence:
    """From what `Evidence.to_json` gave."""
    from medagentbench.tasks.suites.grading import SuiteEvidence

    return SuiteEvidence.from_json(saved)
