"""What the two criteria on decision support share: how they pick cards, and how they read the evidence."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from medagentbench.grading.criteria.criterion import Count, Criterion
from medagentbench.simulators.cds.config import Hook
from medagentbench.simulators.cds.operations import in_lower_case
from medagentbench.simulators.exchange import Json
from medagentbench.tasks.files.evidence import Event
from medagentbench.tasks.files.sandboxes.cds import CdsSandbox

Words = Annotated[str | None, Field(min_length=1, description="Text that it must contain, in any letter case.")]
Indicator = Literal["info", "warning", "critical"]


def _as_list(indicators: object) -> object:
    return [in_lower_case(each) for each in (indicators if isinstance(indicators, list) else [indicators])]


class CardCriterion(Criterion):
    """A card matches if it has all that is given."""

    hook: Hook | None = None
    patient_id: str | None = Field(default=None, min_length=1, description="The patientId of the hook's context.")
    service: str | None = Field(default=None, min_length=1, description="The id of the service.")
    summary: Words = None
    detail: Words = None
    source: Words = None
    indicator: Annotated[list[Indicator], BeforeValidator(_as_list), Field(min_length=1)] | None = Field(
        default=None, description="One indicator, or a list of those that will do."
    )
    count: Count = None

    @property
    def needs(self) -> str:
        return CdsSandbox.type

    def _covers(self, hook: object, patient_id: object) -> bool:
        wanted = self.patient_id and self.patient_id.removeprefix("Patient/")
        return self.hook in (None, hook) and wanted in (None, patient_id)

    def _matches(self, card: Json) -> bool:
        source = card.get("source")
        return (
            self.service in (None, card["service"])
            and (self.indicator is None or card.get("indicator") in self.indicator)
            and contains(card["summary"], self.summary)
            and contains(card.get("detail"), self.detail)
            and contains(source.get("label") if isinstance(source, dict) else source, self.source)
        )


def with_details(events: Sequence[Event], key: str, actor: str) -> Iterator[tuple[Event, Json]]:
    for event in events:
        if event.simulator == CdsSandbox.type and event.actor == actor and event.details and key in event.details:
            yield event, event.details


def contains(text: object, words: str | None) -> bool:
    return words is None or (isinstance(text, str) and _folded(words) in _folded(text))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
