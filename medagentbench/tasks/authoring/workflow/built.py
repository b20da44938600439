"""A task with all that its sessions share. Nothing in it changes once it is built."""

from functools import cache, cached_property

from medagentbench.core.task import Task
from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.memory_source import MemorySource
from medagentbench.ehr.synthetic.people import Pool
from medagentbench.simulators.policies.library import Library
from medagentbench.tasks.authoring.workflow.case import Case
from medagentbench.tasks.authoring.workflow.orders import OrderReader
from medagentbench.tasks.authoring.workflow.workflow import Workflow

_reader_for = cache(OrderReader)


class BuiltTask:
    def __init__(self, workflow: Workflow, task_id: str, level: int, branch: str, pool: Pool) -> None:
        self.workflow = workflow
        avoided = {*workflow.avoids, *(drug.code for drug in workflow.drugs)}
        self.case = case = Case(task_id, level, branch, pool, not workflow.held_out, avoided)
        workflow.build(case)
        if not (case.request and case.listed and case.end > case.now):
            raise ValueError(f"The build of {workflow.name} must call case.begin, add a patient and set case.request")
        case.complete()
        params = {"level": level, "branch": branch, "held_out": workflow.held_out, "end": case.end.isoformat()}
        self.task = Task(task_id, workflow.name, case.request, case.now, kind="action", params=params)
        self.first_facts = [fact for entry in case.entries if entry.time <= case.now for fact in entry.facts]
        self.later = [entry for entry in case.entries if entry.time > case.now]
        self.library = Library(case.policies)

    @property
    def reader(self) -> OrderReader:
        return _reader_for(self.workflow)

    @cached_property
    def charts(self) -> LocalEhr:
        now = self.case.now
        return LocalEhr(MemorySource(each.resource for each in self.case.entries if each.resource and each.time <= now))
