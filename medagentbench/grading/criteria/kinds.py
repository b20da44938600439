"""The kinds of criterion."""

from typing import get_args

from medagentbench.grading.criteria.answer import AnswerCriterion
from medagentbench.grading.criteria.cds_card import CdsCard
from medagentbench.grading.criteria.cds_feedback import CdsFeedback
from medagentbench.grading.criteria.criterion import Criterion
from medagentbench.grading.criteria.interaction import Interaction
from medagentbench.grading.criteria.no_other_changes import NoOtherChanges
from medagentbench.grading.criteria.state import FhirResourceState, PortalStateMatch
from medagentbench.simulators.fields import Json, SimulatorError, parse

_ALL: tuple[type[Criterion], ...] = (
    FhirResourceState,
    PortalStateMatch,
    NoOtherChanges,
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
