"""What the review's policies lay down, and what its reports and notes can say."""

from datetime import date, datetime

from medagentbench.tasks.authoring.workflow.kit import Clause, Fact, Topic
from medagentbench.tasks.workflows.antibiotics.formulary import Doses

MORNING, AFTERNOON = 8, 15  # The hours of the reviews. All news reaches the charts at one of them.
SPECIALIST = "infectious diseases"

AUREUS_IN_BLOOD = Topic("aureus_bacteremia", "a blood culture grows Staphylococcus aureus")
ORAL_INTAKE = Topic("oral_intake", "can the patient take medicines by mouth now", ("nurse",))
ALLERGY_HISTORY = Topic("allergy_history", "what was the patient's reaction to a drug", ("pharmacist",))
WEIGHT_CHECK = Topic("weight_check", "which of the patient's charted weights is true", ("nurse",))


class Method(Clause, frozen=True):
    """The policy that says how to review."""


class Safeguards(Clause, frozen=True):
    """The policy on blood that was not drawn, doses that were not given and weights that disagree."""

    weight_gap: float  # As a share of the greater.


class OneReduction(Clause, frozen=True):
    """The whole rule of level 1."""

    creatinine: float
    dose: int
    hours: int


class Choices(Clause, frozen=True):
    """By the site of infection, in the order of choice."""

    empirical: dict[str, tuple[str, ...]]
    by_vein: dict[str, tuple[str, ...]]
    by_mouth: dict[str, tuple[str, ...]]


class Dosing(Clause, frozen=True):
    doses: dict[str, Doses]
    upper: int  # Of creatinine clearance, between the bands.
    lower: int


class IdealWeight(Clause, frozen=True):
    """Clearance goes by the lesser of the actual and the ideal weight."""


class Breakpoints(Clause, frozen=True):
    highest: dict[str, float]


class AllergyRule(Clause, frozen=True):
    pass


class Cautions(Clause, frozen=True):
    qtc: int
    potassium: float


class OralRule(Clause, frozen=True):
    fever: float


class Durations(Clause, frozen=True):
    days: dict[str, int]


class Extensions(Clause, frozen=True):
    blood: int  # Days in all.
    aureus: int
    immune: int  # Days more.


class Precaution(Clause, frozen=True):
    """What follows from another condition of the patient's."""

    condition: str
    bars: tuple[str, ...] = ()
    is_iv_only: bool = False
    days: int = 0  # More, in the course.
    columns: int = 0  # Further right, in the table of doses.
    at_least: float = 0  # The measurement from which it applies.
    weeks: int = 0  # For which it applies, if not for good.


class Consultants(Clause, frozen=True):
    names: tuple[str, ...]  # Of those whose advice binds.


class Shortage(Clause, frozen=True):
    drugs: tuple[str, ...]
    places: int


class Infected(Fact, frozen=True):
    site: str


class NotInfected(Fact, frozen=True):
    pass


class Routine(Fact, frozen=True):
    """A result of the morning's blood, as against a test that the agent has ordered."""

    analyte: str
    value: float


class Susceptibility(Fact, frozen=True):
    mics: dict[str, float]


class BloodCulture(Fact, frozen=True):
    organism: str


class Reaction(Fact, frozen=True):
    group: str
    severity: str | None  # "none", "mild" or "severe". None where the chart leaves it open.


class ToleratedCephalosporin(Fact, frozen=True):
    pass


class Taking(Fact, frozen=True):
    drug: str
    applies: bool


class Qtc(Fact, frozen=True):
    value: int


class ByMouth(Fact, frozen=True):
    able: bool | None


class NotedTemperature(Fact, frozen=True):
    value: float
    drawn: datetime


class FalseReading(Fact, frozen=True):
    drawn: datetime


class StartedElsewhere(Fact, frozen=True):
    on: date


class Drained(Fact, frozen=True):
    on: date


class Immunosuppressed(Fact, frozen=True):
    pass


class Has(Fact, frozen=True):
    condition: str
    value: float = 0


class Advice(Fact, frozen=True):
    days: int
    doctor: str
    in_person: bool


class GoesWithout(Fact, frozen=True):
    """At the review at which it is filed, other patients have all the places in the shortage."""


class TrueWeight(Fact, frozen=True):
    kilograms: float


class Undrawn(Fact, frozen=True):
    """The creatinine that a morning's blood would have shown."""

    on: date
    value: float
