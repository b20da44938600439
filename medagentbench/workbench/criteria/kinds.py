"""The kinds of criterion."""

from typing import get_args

from medagentbench.simulators.exchange import Json, SimulatorError, parse
from medagentbench.workbench.criteria.answer import AnswerCriterion
from medagentbench.workbench.criteria.cds_card import CdsCard
from medagentbench.workbench.criteria.cds_feedback import CdsFeedback
from medagentbench.workbench.criteria.criterion import Criterion
from medagentbench.workbench.criteria.interaction import Interaction
from medagentbench.workbench.criteria.state import FhirResourceState, PortalStateMatch

_ALL: tuple[type[Criterion], ...] = (
    FhirResourceState,
    PortalStateMatch,
    Interaction,
    AnswerCriterion,
    CdsFeedback,
    CdsCard,
)
CRITERIA: dict[str, type[Criterion]] = {get_args(kind.model_fields["type"].annotation)[0]: kind for kind in _ALL}


def criterion_from(data: Json) -> Criterion:
    name = str(data.get("type")).strip().lower().replace("_", "-")
    if name not in CRITERIA:
        raise SimulatorError("validation_error", f"type must be one of {', '.join(CRITERIA)}")
    return parse(CRITERIA[name], data | {"type": name})
