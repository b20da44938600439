"""The public kit for writing charts and tasks."""

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.memory_source import MemorySource
from medagentbench.ehr.synthetic.people import draw_person
from medagentbench.ehr.synthetic.plan import ChartPlan, Result, Series
from medagentbench.ehr.synthetic.records import Dosage, medication_request
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.ehr.synthetic.source import GeneratedSource

__all__ = [
    "ChartPlan",
    "Dosage",
    "GeneratedSource",
    "LocalEhr",
    "MemorySource",
    "Result",
    "Rng",
    "Series",
    "draw_person",
    "medication_request",
]
