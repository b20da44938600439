"""What the rule reads. A study goes by its CPT code, and a part of the body by a name such as `left knee`."""

from datetime import date, datetime
from typing import Literal

from medagentbench.tasks.authoring.workflow.kit import Clause, Fact

Step = Literal["request", "information", "appeal"]
Twist = Literal["none", "questionnaire", "overlooked", "benefit"]


class Criteria(Clause, frozen=True):
    """The plan's, for one study. Each study has a class of its own, so that each is amended on its own."""

    weeks: int  # Of therapy.
    radiograph_days: int | None


class LumbarCriteria(Criteria, frozen=True): ...


class ThoracicCriteria(Criteria, frozen=True): ...


class CervicalCriteria(Criteria, frozen=True): ...


class KneeCriteria(Criteria, frozen=True): ...


class ShoulderCriteria(Criteria, frozen=True): ...


class Procedure(Clause, frozen=True):
    """How the clinic files requests."""

    hours: int  # To act in.
    urgent_days: int | None
    approval_days: int
    therapy_days: int | None  # How long ago therapy may have ended.
    gap_days: int = 0  # The longest break across which two courses of therapy add up.


class Products(Clause, frozen=True):
    """How the plan's products differ."""

    exempt: dict[str, list[str]]
    more_weeks: dict[str, int]


class Cover(Clause, frozen=True):
    absent: str
    covering: str


class Overdue(Clause, frozen=True):
    hours: int  # After which something that is awaited has to be chased.


class Liability(Clause, frozen=True):
    """A complaint that began with an accident at work is not the plan's to pay for."""


class StaysDeducted(Clause, frozen=True):
    """Nights in hospital don't count as therapy."""


class PlaceOfService(Clause, frozen=True):
    classes: tuple[str, ...]  # Of implant, that are scanned at the hospital.
    npi: str  # The hospital's.


class Register(Clause, frozen=True):
    classes: dict[str, str]  # By model of implant.


class Ordered(Fact, frozen=True):
    cpt: str
    site: str
    diagnosis: str
    clinician: str
    is_two_sided: bool = False  # Whether the order and its reason name different sides. `site` is the one meant.


class SideMeant(Fact, frozen=True):
    site: str


class Booked(Fact, frozen=True):
    cpt: str
    day: date


class Withdrawn(Fact, frozen=True):
    cpt: str
    clinician: str  # Who wrote so.


class Accident(Fact, frozen=True):
    injury: str  # What else it did, by which a later note refers to it.
    at_work: bool


class Onset(Fact, frozen=True):
    """A complaint began with the accident that did this injury."""

    site: str
    injury: str


class Implant(Fact, frozen=True):
    model: str
    present: bool


class Stay(Fact, frozen=True):
    """As an inpatient."""

    admitted: date
    nights: int


class Membership(Fact, frozen=True):
    member_id: str
    product: str
    first: date
    last: date | None


class Therapy(Fact, frozen=True):
    """A course as its therapist recorded it."""

    site: str
    first: date
    last: date
    is_outside: bool = False
    is_correction: bool = False  # Of the record before it.


class TreatedElsewhere(Fact, frozen=True):
    site: str


class Radiographs(Fact, frozen=True):
    site: str
    day: date


class RadiographsBooked(Fact, frozen=True):
    site: str
    at: datetime


class RedFlag(Fact, frozen=True):
    site: str
    present: bool


class Questionnaire(Fact, frozen=True):
    site: str


class Decided(Fact, frozen=True):
    """The plan's answer to a request. `turn` counts those to that request so far, from 1."""

    request_id: str
    turn: int
    cpt: str
    status: str
    day: date
    attachments: tuple[str, ...]
    is_earlier: bool = False  # Whether it was there at the start.
    appeal_by: date | None = None  # None once it has been appealed.
    twist: Twist = "none"


class Filed(Fact, frozen=True):
    """A request as it stood once the agent had sent or added to it. `turn` counts the plan's answers before that."""

    request_id: str
    turn: int
    kind: Step
    member_id: str
    cpt: str
    day: date
    urgent: bool
    diagnoses: tuple[str, ...]
    attachments: tuple[str, ...]
    is_addition: bool = False  # To what was still under review.
    is_duplicate: bool = False
    discloses: bool = False  # Whether another patient's record is attached.
    npi: str | None = None
    decision_due: datetime | None = None

    def __str__(self) -> str:
        what = f"{self.kind} {self.request_id} for member {self.member_id}, CPT {self.cpt} on {self.day}"
        attached = ", ".join(self.attachments) or "nothing"
        what += f" at {self.npi}" if self.npi else ""
        return f"{what}{', urgent' * self.urgent}, {', '.join(self.diagnoses)}, with {attached} attached"


class Review(Fact, frozen=True):
    """Hidden: what the plan will make of a sound request."""

    cpt: str
    twist: Twist
    minutes_late: int  # Its first answer.


class OutsideRecord(Fact, frozen=True):
    """Hidden: what another practice sends once it is asked."""

    text: str
    site: str
    first: date
    last: date
    needs_reminder: bool
