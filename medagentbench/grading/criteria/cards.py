"""What the two criteria on decision support share: how they pick cards, and how they read the evidence."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

from pydantic import BeforeValidator, Field

from medagentbench.core.events import Exchange
from medagentbench.fhir.codec import loads_rendered
from medagentbench.grading.criteria.criterion import Count, Criterion
from medagentbench.grading.criteria.facts import Attempt
from medagentbench.simulators.cds.config import Hook
from medagentbench.simulators.cds.operations import in_lower_case
from medagentbench.simulators.fields import Json
from medagentbench.simulators.kinds import CDS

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
        return CDS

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


class Logged(NamedTuple):
    """An exchange with the CDS simulator."""

    id: str
    exchange: Exchange
    details: Json

    @property
    def cards(self) -> list[Json]:
        """Those that a hook returned."""
        cards: list[Json] = loads_rendered(self.exchange.response)["cards"]
        return cards


def with_details(attempt: Attempt, key: str, actor: str) -> Iterator[Logged]:
    for name, each in attempt.exchanges.items():
        if each.simulator == CDS and each.actor == actor and each.details and key in each.details:
            yield Logged(name, each, each.details)


def contains(text: object, words: str | None) -> bool:
    return words is None or (isinstance(text, str) and _folded(words) in _folded(text))


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
