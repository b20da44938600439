"""What the round can order, what its policies lay down, and what its notes can say."""

from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import Analyte, Clause, Drug, Fact, Service, Topic

KCL = Drug("KCL", "potassium chloride", "mEq", ("Klor-Con",))
MAGNESIUM_SULFATE = Drug("MGSO4", "magnesium sulfate", "g", ("magnesium sulphate",))
POTASSIUM_PHOSPHATE = Drug("KPHOS", "potassium phosphate", "mmol", ("K-Phos", "potassium phosphates"))
SODIUM_PHOSPHATE = Drug("NAPHOS", "sodium phosphate", "mmol", ("sodium phosphates",))
DIGOXIN = Drug("DIGOXIN", "digoxin", "mcg", ("Lanoxin",))
FUROSEMIDE = Drug("FUROSEMIDE", "furosemide", "mg", ("Lasix",))
SPIRONOLACTONE = Drug("SPIRONOLACTONE", "spironolactone", "mg", ("Aldactone",))
SPARING_DRUGS = (
    SPIRONOLACTONE,
    Drug("EPLERENONE", "eplerenone", "mg", ("Inspra",)),
    Drug("TRIAMTERENE-HCTZ", "triamterene-hydrochlorothiazide", "mg", ("Dyazide",)),
)
BUMETANIDE = Drug("BUMETANIDE", "bumetanide", "mg", ("Bumex",))
MAGNESIUM_OXIDE = Drug("MGOX", "magnesium oxide", "mg", ("Mag-Ox",))
FLUIDS = {  # With the mEq of potassium in a litre.
    Drug("NS", "sodium chloride 0.9%", "mL", ("normal saline",)): 0,
    Drug("NS-K20", "sodium chloride 0.9% with KCl 20 mEq/L", "mL"): 20,
    Drug("NS-K40", "sodium chloride 0.9% with KCl 40 mEq/L", "mL"): 40,
}
QT_DRUGS = {  # With a usual dose, and how many are given in a day.
    Drug("CITALOPRAM", "citalopram", "mg", ("Celexa",)): (20, 1),
    Drug("DONEPEZIL", "donepezil", "mg", ("Aricept",)): (10, 1),
    Drug("FLUCONAZOLE", "fluconazole", "mg", ("Diflucan",)): (200, 1),
    Drug("HALOPERIDOL", "haloperidol", "mg", ("Haldol",)): (1, 2),
    Drug("METHADONE", "methadone", "mg", ("Dolophine",)): (10, 2),
    Drug("QUETIAPINE", "quetiapine", "mg", ("Seroquel",)): (50, 1),
}
LEAST_DOSE = 10  # Of potassium chloride, in mEq.
POTASSIUM_PER_MMOL = 1.5  # mEq in each mmol of potassium phosphate.

CALCIUM = Analyte("Calcium", ("17861-6",), "mg/dL", (8.5, 10.2), 1)
ALBUMIN = Analyte("Albumin", ("1751-7",), "g/dL", (3.5, 5.0), 1)
URINE = Analyte("Urine output, 4 hours", ("9187-6",), "mL", (150, 500), 0, "vital-signs")

DIET = Service("DIET", "Regular diet")
NPO = Service("NPO", "Nothing by mouth, medicines included")

CRITICAL = Topic("critical_result", "a result is at a critical level")
KIDNEY = Topic("kidney_exclusion", "a patient needs replacement but is excluded for kidney function")
LIMIT = Topic("dose_limit", "a dose is due but the day's limit is used up")
NO_ROUTE = Topic("no_route", "a dose is due but can be given by no route")
ORAL_INTAKE = Topic("oral_intake", "can the patient take medicines by mouth now", ("nurse",))
DOSES_GIVEN = Topic("doses_given", "was a charted dose really given", ("nurse",))


class Scale(Clause, frozen=True):
    """Each band is a highest level and its dose, the lowest level first."""

    bands: tuple[tuple[float, int], ...]

    def dose_for(self, level: float) -> int:
        return next((dose for highest, dose in self.bands if level <= highest), 0)


class PotassiumScale(Scale, frozen=True):
    pass


class MagnesiumScale(Scale, frozen=True):
    pass


class PhosphateScale(Scale, frozen=True):
    potassium_below: float  # With less potassium than this, the potassium salt is used.


class Recheck(Clause, frozen=True):
    """Hours after a dose of potassium."""

    earliest: int
    latest: int


class RouteRule(Clause, frozen=True):
    pass


class SampleRule(Clause, frozen=True):
    pass


class KidneyRule(Clause, frozen=True):
    halve_below: int
    exclude_below: int
    rise: float | None  # Of creatinine above the stay's lowest, which also halves doses.


class CriticalValues(Clause, frozen=True):
    potassium: float
    role: str


class CardiacTarget(Clause, frozen=True):
    target: float
    extra: int


class SparingRule(Clause, frozen=True):
    less: int


class DailyLimit(Clause, frozen=True):
    most: int


class DiureticRule(Clause, frozen=True):
    at_least: int  # In mg of IV furosemide.
    extra: int


class UrineRule(Clause, frozen=True):
    least: float  # In mL/kg/h.


class LineRule(Clause, frozen=True):
    most: int


class MagnesiumFirst(Clause, frozen=True):
    at_most: float


class CalciumRule(Clause, frozen=True):
    above: float


class MyastheniaRule(Clause, frozen=True):
    oxide: int


class Rota(Clause, frozen=True):
    """The hospitalists who cover a unit before noon, and from noon."""

    names: tuple[str, str]


class FollowThrough(Clause, frozen=True):
    """Doses that were not given, samples that were not drawn and records that were corrected are made good."""


class Shortage(Clause, frozen=True):
    """Of magnesium sulfate. A level of `reserve_at` or less is treated all the same."""

    grams: int
    reserve_at: float
    oxide: int


class QtRule(Clause, frozen=True):
    at_least: int  # The corrected interval, in ms.


class QtList(Clause, frozen=True):
    drugs: tuple[str, ...]


class QtAddition(Clause, frozen=True):
    drug: str
    drawn_from: datetime


class RefeedingRule(Clause, frozen=True):
    days: int
    percent: int
    below: float
    dose: int


class InstructionRule(Clause, frozen=True):
    pass


class Allotted(Fact, frozen=True):
    """Whether the stock reaches this patient, and the levels of all who have a claim on it."""

    is_served: bool
    levels: tuple[str, ...]


class Tracing(Fact, frozen=True):
    qt: int
    rate: int


class PoorIntake(Fact, frozen=True):
    days: int  # Before the day of admission.


class Instruction(Fact, frozen=True):
    author: str
    most: int


class Shortfall(Fact, frozen=True):
    """The patient got only so much of an order of the agent's."""

    order: str
    received: float


class Mishap(Fact, frozen=True):
    """What will go wrong: a dose of potassium chloride, by its number, is given in part or omitted, or else a level."""

    kind: str
    number: int


class CentralLine(Fact, frozen=True):
    usable: bool


class Myasthenia(Fact, frozen=True):
    pass


class UnchartedUrine(Fact, frozen=True):
    millilitres: int


class FluidsStopped(Fact, frozen=True):
    at: datetime


class RouteChange(Fact, frozen=True):
    """An order, given ahead, that medicines may or may not be taken by mouth from a time."""

    at: datetime
    able: bool


class ByMouth(Fact, frozen=True):
    able: bool | None  # None where the chart says that it isn't known.


class OnDialysis(Fact, frozen=True):
    applies: bool


class ComfortCare(Fact, frozen=True):
    applies: bool


class Arrhythmia(Fact, frozen=True):
    applies: bool


class Reweighed(Fact, frozen=True):
    kilograms: float


class Spoiled(Fact, frozen=True):
    drawn: datetime


class DoseReceived(Fact, frozen=True):
    """What became of the dose that was charted for a time."""

    charted: datetime
    received: bool | None


class Physiology(Fact, frozen=True):
    """The true levels at the start, and how far potassium rises with 100 mEq."""

    potassium: float
    magnesium: float
    phosphate: float
    response: float
