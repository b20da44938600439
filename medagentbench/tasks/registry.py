"""Suites by name: the workflows, and those that outside packages register under the entry point `GROUP`."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Protocol, runtime_checkable

from medagentbench.core.environment import Environment, Evidence
from medagentbench.errors import UsageError
from medagentbench.options import Options

GROUP = "medagentbench.suites"
OF_FAMILIES = ("builtin", "official", "extended", "train")
_WORKFLOWS = {"workflows": "FROZEN", "workflows-train": "TRAIN"}


@runtime_checkable
class NamedSuite(Protocol):
    @property
    def name(self) -> str: ...

    def environment(self, options: Options) -> Environment: ...

    def evidence(self, saved: Mapping[str, Any]) -> Evidence: ...


def find_suite(name: str) -> NamedSuite | None:
    """None for one of the single-patient suites that ship here, and for a name that nobody has registered."""
    if name in OF_FAMILIES:
        return None
    if name in _WORKFLOWS:
        suite: NamedSuite = getattr(import_module("medagentbench.tasks.workflows.suites"), _WORKFLOWS[name])
        return suite
    from importlib.metadata import entry_points

    found = {each.value: each for each in entry_points(group=GROUP, name=name)}
    if len(found) > 1:
        raise UsageError(f"Several packages register the suite {name}: {', '.join(found)}. Uninstall all but one")
    for target, entry in found.items():
        try:
            suite = entry.load()
        except (ImportError, AttributeError) as error:
            raise UsageError(f"The suite {name} is registered as {target}, which does not load: {error}") from error
        if not isinstance(suite, NamedSuite) or suite.name != name:
            raise UsageError(f"The suite {name} is registered as {target}, which is not a suite of that name")
        return suite
    return None


def suite_names() -> list[str]:
    from importlib.metadata import entry_points

    own = [*OF_FAMILIES, *_WORKFLOWS]
    return [*own, *sorted(entry_points(group=GROUP).names.difference(own))]
