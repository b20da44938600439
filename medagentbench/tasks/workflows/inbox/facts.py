"""What the inbox can order, what its policies lay down, and what its reports and notes can say."""

from datetime import date, datetime

from medagentbench.tasks.authoring.workflow.kit import Analyte, Clause, Drug, Fact, Service, Topic, labs

INBOX_DAYS = 3  # A result is in the inbox if it is dated this many days before the task, or later.
ORGANS = ("lung", "thyroid", "adrenal", "kidney", "aorta")

TSH = Analyte("Thyrotropin", ("3016-3",), "m[IU]/L", (0.8, 3.8), 2)
EGFR = Analyte("eGFR", ("98979-8",), "mL/min/{1.73_m2}", (65, 100))

LEVOTHYROXINE = Drug("LEVOTHYROXINE", "levothyroxine", "mcg", ("Synthroid",))
RAISE_POTASSIUM = {
    Drug("SPIRONOLACTONE", "spironolactone", "mg", ("Aldactone",)): 25,
    Drug("EPLERENONE", "eplerenone", "mg", ("Inspra",)): 50,
    Drug("KCL", "potassium chloride", "mEq", ("Klor-Con",)): 20,
}
ANTICOAGULANTS = {
    Drug("RIVAROXABAN", "rivaroxaban", "mg", ("Xarelto",)): 20,
    Drug("EDOXABAN", "edoxaban", "mg", ("Savaysa",)): 60,
    Drug("WARFARIN", "warfarin", "mg", ("Coumadin",)): 5,
}
FUROSEMIDE = Drug("FUROSEMIDE", "furosemide", "mg", ("Lasix",))
AMLODIPINE = Drug("AMLODIPINE", "amlodipine", "mg", ("Norvasc",))

TSH_TEST = labs.lab_test("TSH", "Thyrotropin", TSH, aliases=("thyroid stimulating hormone",))
FERRITIN = Service("FERRITIN", "Ferritin")
CHEST_CT = Service("CT-CHEST", "Chest CT without contrast")
PULMONOLOGY = Service("REF-PULM", "Pulmonology referral")
THYROID_ULTRASOUND = Service("US-THYROID", "Thyroid ultrasound")
UPTAKE_SCAN = Service("NM-THYROID", "Thyroid uptake scan")
ADRENAL_CT = Service("CT-ADRENAL-C", "Adrenal CT with contrast")
ADRENAL_MRI = Service("MR-ADRENAL", "Adrenal MRI without contrast")
ADRENAL_PLAIN_CT = Service("CT-ADRENAL", "Adrenal CT without contrast")
ENDOCRINE_SURGERY = Service("REF-ENDO", "Endocrine surgery referral")
ALDOSTERONE = Service("ARR", "Aldosterone-renin ratio")
RENAL_CT = Service("CT-RENAL-C", "Renal CT with contrast")
RENAL_MRI = Service("MR-RENAL", "Renal MRI without contrast")
RENAL_ULTRASOUND = Service("US-RENAL", "Renal ultrasound")
UROLOGY = Service("REF-URO", "Urology referral")
AORTIC_ULTRASOUND = Service("US-AORTA", "Aortic ultrasound")
VASCULAR_SURGERY = Service("REF-VASC", "Vascular surgery referral")
ADRENAL_STUDIES = (ADRENAL_CT, ADRENAL_MRI, ADRENAL_PLAIN_CT)  # In the order of choice.
RENAL_STUDIES = (RENAL_CT, RENAL_MRI, RENAL_ULTRASOUND)
FOLLOW_UPS = (
    *(CHEST_CT, PULMONOLOGY, THYROID_ULTRASOUND, UPTAKE_SCAN, AORTIC_ULTRASOUND, VASCULAR_SURGERY),
    *(*ADRENAL_STUDIES, ENDOCRINE_SURGERY, ALDOSTERONE, *RENAL_STUDIES, UROLOGY),
)

URGENT = Topic("urgent_result", "a blood result needs a physician now")
ONCOLOGY = Topic("oncology_finding", "an imaging finding is one for the oncologist")
SMOKING = Topic("smoking_history", "how much has the patient smoked", ("nurse",))
IMPLANTS = Topic("implants", "what implanted device does the patient have", ("nurse",))
MISSED_DOSES = Topic("missed_doses", "is the patient missing doses of a medicine", ("nurse",))


class PotassiumRule(Clause, frozen=True):
    high: float
    critical: float
    first: int  # Days from today, for the repeat.
    last: int


class HemoglobinRule(Clause, frozen=True):
    critical: float
    fall: float
    first: int
    last: int


class ThyrotropinRule(Clause, frozen=True):
    low: float
    high: float
    older: int  # From this age the step is halved.
    settle: int  # Days after a change of dose.
    missed: int  # Doses a week.
    first: int
    last: int


class Cover(Clause, frozen=True):
    """Who takes urgent results today."""

    morning: str
    afternoon: str


class FollowUpRule(Clause, frozen=True):
    first: int  # Days from today, for what is due soon.
    last: int
    cancer_months: int


class LungRule(Clause, frozen=True):
    small: int
    large: int
    small_high: int  # Months, by size and risk.
    middle_low: int
    middle_high: int
    stable_months: int


class RiskRule(Clause, frozen=True):
    pack_years: int
    quit_years: int


class ThyroidRule(Clause, frozen=True):
    age: int
    younger_mm: int
    older_mm: int


class AdrenalRule(Clause, frozen=True):
    benign_density: int
    surgical_mm: int
    months: int


class KidneyRule(Clause, frozen=True):
    surgical_mm: int


class AortaRule(Clause, frozen=True):
    small_months: int
    large_months: int
    women_mm: int
    men_mm: int


class ContrastRule(Clause, frozen=True):
    egfr: int


class Measured(Fact, frozen=True):
    organ: str
    site: str
    long: int  # Millimeters.
    short: int
    studied: date
    density: int = 0


class Finding(Measured, frozen=True):
    """In a report in the inbox, or as an addendum has corrected it."""


class EarlierFinding(Measured, frozen=True):
    pass


class Biopsy(Fact, frozen=True):
    site: str
    is_benign: bool


class Smoking(Fact, frozen=True):
    """Each period is cigarettes a day, and the ages from and to. None where the chart leaves it open."""

    periods: tuple[tuple[int, int, int], ...] | None


class CloseRelativeWithLungCancer(Fact, frozen=True):
    pass


class CancerTreated(Fact, frozen=True):
    last: date


class Hospice(Fact, frozen=True):
    applies: bool


class Declined(Fact, frozen=True):
    organ: str
    applies: bool


class ContrastReaction(Fact, frozen=True):
    applies: bool


class Implant(Fact, frozen=True):
    bars_mri: bool | None


class Hypertension(Fact, frozen=True):
    pass


class Booking(Fact, frozen=True):
    """When a colleague's order will really be carried out, if at all."""

    service: str
    at: datetime | None


class OutsideResult(Fact, frozen=True):
    analyte: str
    value: float
    drawn: datetime


class Hemolyzed(Fact, frozen=True):
    drawn: datetime


class TruePotassium(Fact, frozen=True):
    value: float


class Acknowledged(Fact, frozen=True):
    """A physician has already taken this morning's urgent result."""


class Anticoagulated(Fact, frozen=True):
    applies: bool


class DoseChanged(Fact, frozen=True):
    """Of levothyroxine, with no new order."""

    dose: float
    on: date


class MissedDoses(Fact, frozen=True):
    a_week: int | None
