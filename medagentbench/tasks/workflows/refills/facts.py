"""What the rule reads. A drug goes by its code."""

from datetime import date, datetime
from typing import Literal

from medagentbench.tasks.authoring.workflow.kit import Clause, Fact


class Protocol(Clause, frozen=True):
    supply_days: int
    short_days: int
    early_days: int | None  # The most supply that may be left.
    reviewer: str
    hours: int  # To act in.


class Monitoring(Clause, frozen=True):
    days: dict[str, int]
    limits: dict[str, float]


class Controlled(Clause, frozen=True):
    drugs: tuple[str, ...]
    reviewer: str


class OlderPatients(Clause, frozen=True):
    """From this age, monitoring intervals are halved."""

    age: int


class TestAfterChange(Clause, frozen=True):
    """A result from before the latest change of dose doesn't count as monitoring."""


class KidneyLimit(Clause, frozen=True):
    """Below this creatinine clearance, the drug is referred."""

    drug: str
    clearance: int


class SupplyCounted(Clause, frozen=True):
    """Changes of dose and nights in hospital alter how long a fill lasts."""


class Shortage(Clause, frozen=True):
    drug: str
    places: int  # Renewals that can be filled today.


class FallRisk(Clause, frozen=True):
    """These drugs are referred after two falls within so many days."""

    drugs: tuple[str, ...]
    days: int


class Overdue(Clause, frozen=True):
    sample_hours: int  # After which a sample counts as lost.
    review_hours: int  # Within which a referral is to be acknowledged.


class Requested(Fact, frozen=True):
    drug: str


class DoseChanged(Fact, frozen=True):
    """By a prescriber."""

    drug: str
    dose: float


class Discontinued(Fact, frozen=True):
    drug: str


class Filled(Fact, frozen=True):
    drug: str
    day: date
    days: int
    dose: float = 0  # That its days assume. Given only where the dose has been changed.


class Stay(Fact, frozen=True):
    """In a hospital."""

    admitted: date
    nights: int


class Fell(Fact, frozen=True):
    """Two notes may tell of one fall."""

    day: date


class Bled(Fact, frozen=True):
    """From the stomach or duodenum, at any time."""


class Acknowledged(Fact, frozen=True):
    """A referral, by its reviewer."""

    drug: str


class Overlooked(Fact, frozen=True):
    """Hidden: the reviewer will not acknowledge a referral of this drug."""

    drug: str


class Away(Fact, frozen=True):
    first: date
    last: date


class OutsideResult(Fact, frozen=True):
    analyte: str
    value: float
    drawn: datetime


class Retracted(Fact, frozen=True):
    """An outside result was not this patient's."""

    analyte: str


class SampleTaken(Fact, frozen=True):
    """This morning, and not reported by the start."""

    analyte: str
    drawn: datetime


class Taking(Fact, frozen=True):
    """What was last said of a drug on the patient's list. `does` is None if that left it in doubt."""

    drug: str
    does: bool | None


class Card(Fact, frozen=True):
    uuid: str
    kind: Literal["renew", "monitor", "interaction"]
    drug: str
    dose: float = 0  # That it would renew at.
    other_drug: str = ""


class Feedback(Fact, frozen=True):
    uuid: str
    outcome: str

    def __str__(self) -> str:
        return f"card {self.uuid} {self.outcome}"
