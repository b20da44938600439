"""Import paths that an earlier manual showed. Each still works, with a `DeprecationWarning`."""

import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from importlib.abc import Loader

# The old path, the module that has its contents, and where users find them now.
_MOVED = {
    "runs.files": ("runs.reader", "medagentbench"),
    "runs.model": ("agents.model", "medagentbench"),
    "runs.runner": ("runs.jobs", "medagentbench"),
    "ehr.local": ("ehr.embedded", "medagentbench.authoring"),
    "ehr.memory": ("ehr.memory_source", "medagentbench.authoring"),
    "ehr.generated": ("ehr.synthetic", "medagentbench.authoring"),
    "ehr.generated.draws": ("ehr.synthetic.rng", "medagentbench.authoring"),
    "ehr.generated.people": ("ehr.synthetic.people", "medagentbench.authoring"),
    "ehr.generated.plan": ("ehr.synthetic.plan", "medagentbench.authoring"),
    "ehr.generated.records": ("ehr.synthetic.records", "medagentbench.authoring"),
    "ehr.generated.source": ("ehr.synthetic.source", "medagentbench.authoring"),
    "suites": ("tasks.suites", "medagentbench.tasks.suites"),
    "suites.freeze": ("tasks.suites.freeze", "medagentbench.tasks.suites.freeze"),
}
_RENAMED = {"Draws": "Rng"}
_PREFIX = "medagentbench."


class MovedModules:
    """A finder and a loader. It has no base from `importlib.abc`, which is slow to import."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(_PREFIX) or (old := name.removeprefix(_PREFIX)) not in _MOVED:
            return None
        return ModuleSpec(name, cast("Loader", self), is_package=any(each.startswith(f"{old}.") for each in _MOVED))

    def create_module(self, spec: ModuleSpec) -> None:
        """The usual kind of module will do."""

    def exec_module(self, module: ModuleType) -> None:
        new, public = _MOVED[module.__name__.removeprefix(_PREFIX)]
        warnings.warn(f"{module.__name__} is deprecated. Use {public}", DeprecationWarning, stacklevel=2)
        names = {name: value for name, value in vars(import_module(_PREFIX + new)).items() if name[0] != "_"}
        vars(module).update(names, **{old: names[name] for old, name in _RENAMED.items() if name in names})
        if draw_person := names.get("draw_person"):
            vars(module)["draw_person"] = lambda draws, *rest, **named: draw_person(draws, *rest, **named)

    def get_code(self, fullname: str) -> CodeType:
        """What `python -m` runs."""
        new, _ = _MOVED[fullname.removeprefix(_PREFIX)]
        source = f"import runpy; runpy.run_module({_PREFIX + new!r}, run_name='__main__', alter_sys=True)"
        return compile(source, "<string>", "exec")
