"""What the policies on home medicines lay down, and what the chart can say of them."""

from datetime import date, datetime

from medagentbench.tasks.authoring.workflow.kit import Clause, Fact, Topic

BACKUP = "supervisor"  # Who is paged when nobody answers.

MISSED = Topic("missed_medicine", "the patient has been going without a medicine that matters")
DUPLICATE = Topic("duplicate_therapy", "the patient takes two medicines of one class")
NO_SUBSTITUTE = Topic("no_substitute", "the formulary's substitute can't be given")
BLEEDING = Topic("anticoagulant_held", "an anticoagulant is withheld for a fall in hemoglobin")
HOME_DOSE = Topic("home_dose", "what was found out about a home medicine that was in doubt", ("pharmacist",))


class Method(Clause, frozen=True):
    """The policy that says how to reconcile."""


class Lapse(Clause, frozen=True):
    days: int  # For which a supply may have run out.


class Formulary(Clause, frozen=True):
    """For each medicine that is not stocked: a daily amount of it, and the daily amount of its substitute."""

    swaps: dict[str, tuple[float, float]]


class KidneyLimits(Clause, frozen=True):
    """For each drug, the most in one dose below the upper clearance, and below the lower."""

    upper: int
    lower: int
    most: dict[str, tuple[float, float]]


class IdealWeight(Clause, frozen=True):
    """Clearance goes by the lesser of actual and ideal weight."""


class PotassiumHold(Clause, frozen=True):
    level: float


class InjuryHold(Clause, frozen=True):
    ratio: float  # Of creatinine to its baseline.


class OverloadException(Clause, frozen=True):
    pass


class VitalLimits(Clause, frozen=True):
    systolic: int
    pulse: int


class ContrastHold(Clause, frozen=True):
    pass


class AnticoagulantRule(Clause, frozen=True):
    fall: float  # Of hemoglobin from its baseline.


class Interactions(Clause, frozen=True):
    """Each is a ward drug, a home drug, and the most of that in one dose."""

    limits: tuple[tuple[str, str, float], ...]


class Referrals(Clause, frozen=True):
    role: str  # Who is told of a missed medicine.


class Precaution(Clause, frozen=True):
    """For a patient with another condition, the most of each drug in one dose."""

    condition: str
    most: dict[str, float]


class SodiumHold(Clause, frozen=True):
    level: int  # Once corrected for glucose.


class StayRule(Clause, frozen=True):
    """An earlier stay in hospital gives no baseline, and uses up no supply."""


class LooseEnds(Clause, frozen=True):
    """The policy on tests that are not done, pages that are not answered, holds that end and records in error."""


class Shortage(Clause, frozen=True):
    places: int  # For pantoprazole.


class Taking(Fact, frozen=True):
    """What an entry makes of one medicine. The dose is 0 if it was stopped, and None if it is in doubt."""

    drug: str
    dose: float | None
    per_day: int
    since: date | None = None  # Of a step that was laid down in advance.
    unadvised: bool = False  # Whether the patient stopped it without a prescriber.


class Fill(Fact, frozen=True):
    drug: str
    strength: float
    quantity: int
    days: int


class OtherSupply(Fact, frozen=True):
    drug: str


class Reaction(Fact, frozen=True):
    drug: str


class Hemolyzed(Fact, frozen=True):
    drawn: datetime


class Overloaded(Fact, frozen=True):
    applies: bool


class Contrast(Fact, frozen=True):
    pass


class OwnDose(Fact, frozen=True):
    """A dose of anticoagulant that the patient took on the ward, and that is not in the administration record."""

    at: datetime


class Has(Fact, frozen=True):
    condition: str


class EarlierStay(Fact, frozen=True):
    began: datetime
    ended: datetime


class GoesWithout(Fact, frozen=True):
    """Whether other patients now have all the places in the shortage."""

    applies: bool


class Undrawn(Fact, frozen=True):
    """The potassium that a booked test would have shown, and that any from then on will."""

    at: datetime
    value: float
