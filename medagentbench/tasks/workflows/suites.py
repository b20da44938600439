"""The suites `workflows` and `workflows-train`."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from medagentbench.tasks.authoring.workflow.suite import WorkflowSuite

WORKFLOWS = tuple(
    import_module(f"{__package__}.{folder.name}.family").WORKFLOW
    for folder in iter_modules([str(Path(__file__).parent)])
    if folder.ispkg
)
FROZEN = WorkflowSuite("workflows", WORKFLOWS)
TRAIN = WorkflowSuite("workflows-train", WORKFLOWS, endless=True)
