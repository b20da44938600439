"""The public kit for families of one patient and one instant, as in the suites `builtin` and `extended`."""

from medagentbench.fhir.units import Amount
from medagentbench.grading.answers import Declined, Number, Text
from medagentbench.grading.forms import Phrase, Quantity
from medagentbench.grading.orders.dosage import Dosing
from medagentbench.grading.orders.fields import Code
from medagentbench.grading.orders.writes import DrugOrder, ServiceOrder, StatusChange
from medagentbench.grading.outcome import Outcome
from medagentbench.grading.reads import RecordRead
from medagentbench.tasks.authoring.chart import Chart
from medagentbench.tasks.authoring.chart_queries import active_orders, no_other_order
from medagentbench.tasks.authoring.family import Case, Family, Phrasings, TaskContext
from medagentbench.tasks.authoring.labs import Analyte, LabFamily, LabParams, RecentLabParams
from medagentbench.tasks.authoring.local_protocol import LocalProtocol, standing_order
from medagentbench.tasks.authoring.reading import search
from medagentbench.tasks.authoring.results import SeriesBuilder
from medagentbench.tasks.family_suite import FamilySuite

__all__ = [
    "Amount",
    "Analyte",
    "Case",
    "Chart",
    "Code",
    "Declined",
    "Dosing",
    "DrugOrder",
    "Family",
    "FamilySuite",
    "LabFamily",
    "LabParams",
    "LocalProtocol",
    "Number",
    "Outcome",
    "Phrase",
    "Phrasings",
    "Quantity",
    "RecentLabParams",
    "RecordRead",
    "SeriesBuilder",
    "ServiceOrder",
    "StatusChange",
    "TaskContext",
    "Text",
    "active_orders",
    "no_other_order",
    "search",
    "standing_order",
]
