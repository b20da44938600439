"""Every name that a family is written with. `medagentbench.authoring` exports them to outside packages."""

from medagentbench.core.actions import Call
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.simulators.staff.directory import Staff, Topic
from medagentbench.tasks.authoring.workflow import labs
from medagentbench.tasks.authoring.workflow.case import Case
from medagentbench.tasks.authoring.workflow.catalogue import Analyte, Drug, Service, concept_of
from medagentbench.tasks.authoring.workflow.chart import Chart
from medagentbench.tasks.authoring.workflow.duties import (
    DAY,
    HOUR,
    MINUTE,
    Duty,
    Escalate,
    LeaveAlone,
    OrderService,
    Prescribe,
    StopOrder,
)
from medagentbench.tasks.authoring.workflow.facts import (
    Clause,
    Dose,
    DrugOrder,
    Fact,
    LabResult,
    Lapsed,
    Paged,
    Retracted,
    ServiceOrder,
    Stopped,
    Wrote,
)
from medagentbench.tasks.authoring.workflow.suite import WorkflowSuite
from medagentbench.tasks.authoring.workflow.view import View
from medagentbench.tasks.authoring.workflow.wording import listed
from medagentbench.tasks.authoring.workflow.workflow import Level, Outcome, Workflow

__all__ = [
    "DAY",
    "HOUR",
    "MINUTE",
    "Analyte",
    "Call",
    "Case",
    "Chart",
    "Clause",
    "Dose",
    "Drug",
    "DrugOrder",
    "Duty",
    "Escalate",
    "Fact",
    "LabResult",
    "Lapsed",
    "LeaveAlone",
    "Level",
    "OrderService",
    "Outcome",
    "Paged",
    "Prescribe",
    "Retracted",
    "Rng",
    "Service",
    "ServiceOrder",
    "Staff",
    "StopOrder",
    "Stopped",
    "Topic",
    "View",
    "Workflow",
    "WorkflowSuite",
    "Wrote",
    "concept_of",
    "labs",
    "listed",
]
