"""The one place that knows which sources of tasks there are. Each is imported only when it is asked for."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from medagentbench.core.environment import Environment, Evidence
from medagentbench.errors import MissingPackageError, UsageError
from medagentbench.options import Options
from medagentbench.tasks.registry import OF_FAMILIES, find_suite, suite_names

if TYPE_CHECKING:
    from medagentbench.grading.criteria.judge import Judge


def open_environment(
    options: Options, prompted: bool = True, connect_judge: "Callable[[], Judge] | None" = None
) -> Environment:
    """A replay shows no prompt to anyone, so with `prompted` off the published one is not needed."""
    if options.benchmark:
        from medagentbench.tasks.files.environment import open_file

        return open_file(options, connect_judge)
    if options.suite and (suite := find_suite(options.suite)):
        return suite.environment(options)
    if options.suite and options.suite not in OF_FAMILIES:
        raise UsageError(f"Bad value for suite: there is no suite {options.suite!r}. Give {', '.join(suite_names())}")
    from medagentbench.tasks.suites.environment import SuiteEnvironment

    return SuiteEnvironment(options, prompted)


def load_evidence(saved: Mapping[str, Any]) -> Evidence:
    """From what `Evidence.to_json` gave."""
    if saved.get("rules") == "workbench":
        from medagentbench.tasks.files.evidence import FileEvidence

        return FileEvidence.from_json(saved)
    if name := saved.get("named_suite"):
        if (suite := find_suite(name)) is None:
            raise MissingPackageError(f"The package that holds the suite {name} is not installed")
        return suite.evidence(saved)
    from medagentbench.tasks.suites.grading import SuiteEvidence

    return SuiteEvidence.from_json(saved)
