"""What the policies on preparing for surgery lay down, and what the chart can say."""

from datetime import date

from medagentbench.tasks.authoring.workflow.kit import Clause, Fact, Topic

RECENT_STENT = Topic("recent_stent", "the operation falls too soon after a coronary stent")
NOT_OPTIMIZED = Topic("not_optimized", "a result is outside the limits for the operation")
UNLISTED = Topic("unlisted_medicine", "the patient takes something without an order that has to be held")
ANESTHESIA_PLAN = Topic("anesthesia_plan", "which anesthetic has been decided on", ("anesthesiologist",))
STENT_DATE = Topic("stent_date", "when was the coronary stent placed", ("cardiologist",))
CURRENT_MEDICINES = Topic("current_medicines", "which of the ordered medicines is really taken", ("pharmacist",))
NOT_REACHED = Topic("not_reached", "the patient has not been given instructions")


class Method(Clause, frozen=True):
    """The policy that says how to prepare a list."""


class Risks(Clause, frozen=True):
    of: dict[str, str]  # By operation.


class Anticoagulants(Clause, frozen=True):
    """A hold is a number of days before the day of surgery on which no dose is taken."""

    clearance: int
    direct: dict[str, tuple[int, int, int, int]]  # At low risk with good and poor kidneys, then the same at high risk.
    warfarin: int
    restart: tuple[int, int]  # Days after surgery, at low and at high risk.


class NeuraxialRule(Clause, frozen=True):
    pass


class Bridging(Clause, frozen=True):
    clot_days: int
    score: int
    first_day: int  # Before surgery.
    clearance: int  # Below it, once a day.


class Antiplatelets(Clause, frozen=True):
    clopidogrel: int
    aspirin: int
    stent_days: int


class OtherHolds(Clause, frozen=True):
    days: dict[str, int]
    metformin_clearance: int  # Below it, metformin is held for two days more.
    ejection_fraction: int


class Validity(Clause, frozen=True):
    """For each test, how many days before surgery it may have been done."""

    days: dict[str, int]


class Screening(Clause, frozen=True):
    ecg_age: int
    screen_days: int


class Limits(Clause, frozen=True):
    hemoglobin: float
    hba1c: float
    role: str


class Beds(Clause, frozen=True):
    beds: int  # In intensive care, each week.
    points: int
    age: int


class Calendar(Clause, frozen=True):
    """No test is done on these days, or at a weekend."""

    closed: tuple[date, ...]


class FollowThrough(Clause, frozen=True):
    """The policy on calls and tests that were due today."""


class DuplicateOrders(Clause, frozen=True):
    pass


class ChannelBlockers(Clause, frozen=True):
    pass


class WeeklyInjections(Clause, frozen=True):
    days: int


class DeviceChecks(Clause, frozen=True):
    days: dict[str, int]  # Of validity, by kind.


class Transfusions(Clause, frozen=True):
    days: int


class Operation(Fact, frozen=True):
    name: str


class SurgeryDay(Fact, frozen=True):
    day: date | None  # None once it is cancelled.


class Neuraxial(Fact, frozen=True):
    planned: bool | None  # None where the chart says that it is undecided.


class Diagnosis(Fact, frozen=True):
    name: str


class Stent(Fact, frozen=True):
    """In a coronary artery."""

    placed: date | None  # None where the chart says that it isn't known.


class Clot(Fact, frozen=True):
    day: date
    is_stroke: bool


class MechanicalMitral(Fact, frozen=True):
    pass


class EjectionFraction(Fact, frozen=True):
    percent: int


class Tested(Fact, frozen=True):
    test: str
    day: date


class NotTaken(Fact, frozen=True):
    drug: str


class Unlisted(Fact, frozen=True):
    drug: str


class Advice(Fact, frozen=True):
    """A specialist's own hold for this operation."""

    drug: str
    days: int


class InjectionDay(Fact, frozen=True):
    weekday: int  # Monday is 0.


class Device(Fact, frozen=True):
    kind: str


class HospitalStay(Fact, frozen=True):
    day: date


class RedCellsInHospital(Fact, frozen=True):
    pass


class Called(Fact, frozen=True):
    """Today, about the medicines."""

    was_reached: bool
