"""What the inbox can order, what its policies lay down, and what its reports and notes can say."""

from datetime import date, datetime

from medagentbench.tasks.authoring.workflow.kit import Analyte, Clause, Drug, Fact, Service, Topic, labs

INBOX_DAYS = 3  # A result is in the inbox if it is dated this many days before the task, or later.
ORGANS = ("lung", "thyroid", "adrenal", "kidney", "aorta")

TSH = Analyte("Thyrotropin", ("3016-3",), "m[IU]/L", (0.8, 3.8), 2)
EGFR = Analyte("eGFR", ("98979-8",), "mL/min/{1.73_m2}", (65, 100))
MCV = Analyte("Mean corpuscular volume", ("787-2",), "fL", (84, 96))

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
STEROIDS = {"prednisone": "Deltasone", "methylprednisolone": "Medrol", "dexamethasone": "Decadron"}
TRIMETHOPRIM = "trimethoprim"
FUROSEMIDE = Drug("FUROSEMIDE", "furosemide", "mg", ("Lasix",))
AMLODIPINE = Drug("AMLODIPINE", "amlodipine", "mg", ("Norvasc",))

TSH_TEST = labs.lab_test("TSH", "Thyrotropin", TSH, aliases=("thyroid stimulating hormone",))
FERRITIN = Service("FERRITIN", "Ferritin")
MONITORING = tuple(
    Service(code, analyte.name, (analyte,))
    for code, analyte in (
        ("URATE", Analyte("Urate", ("3084-1",), "mg/dL", (3.5, 6.0), 1)),
        ("CALCIUM", Analyte("Calcium", ("17861-6",), "mg/dL", (8.8, 10.1), 1)),
        ("CK", Analyte("Creatine kinase", ("2157-6",), "U/L", (50, 160))),
        ("FOLATE", Analyte("Folate", ("2284-8",), "ng/mL", (6, 18), 1)),
    )
)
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
REFERRALS = (PULMONOLOGY, ENDOCRINE_SURGERY, UROLOGY, VASCULAR_SURGERY)
FOLLOW_UPS = (
    *(CHEST_CT, PULMONOLOGY, THYROID_ULTRASOUND, UPTAKE_SCAN, AORTIC_ULTRASOUND, VASCULAR_SURGERY),
    *(*ADRENAL_STUDIES, ENDOCRINE_SURGERY, ALDOSTERONE, *RENAL_STUDIES, UROLOGY),
)

URGENT = Topic("urgent_result", "a blood result needs a physician now")
ONCOLOGY = Topic("oncology_finding", "an imaging finding is one for the oncologist")
SMOKING = Topic("smoking_history", "how much has the patient smoked", ("nurse",))
IMPLANTS = Topic("implants", "what implanted device does the patient have", ("nurse",))
MISSED_DOSES = Topic("missed_doses", "is the patient missing doses of a medicine", ("nurse",))
IDENTITY = Topic("sample_identity", "is a blood sample really this patient's", ("laboratory",))
NO_RESPONSE = Topic("no_response", "nobody has taken a result that was paged")
MISSED_TEST = Topic("missed_test", "a test that was booked has no result")
DIRECTOR = "medical director"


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


class OverdueRule(Clause, frozen=True):
    minutes: int  # For a physician to take an urgent result.
    hours: int  # For today's test to be reported.
    days: int  # How far back a missed test is ordered again.


class IdentityRule(Clause, frozen=True):
    femtoliters: int


class FastTrack(Clause, frozen=True):
    slots: int
    working_days: int
    lung: int  # Points for a referral.
    kidney: int
    adrenal: int
    aorta: int


class Closures(Clause, frozen=True):
    days: tuple[date, ...]


class SteroidRule(Clause, frozen=True):
    days: int
    milligrams: int


class Equivalents(Clause, frozen=True):
    dexamethasone: int

    def factor(self, drug: str) -> float:
        return {"prednisone": 1, "methylprednisolone": 1.25, "dexamethasone": self.dexamethasone}[drug]


class AntibacterialRule(Clause, frozen=True):
    pass


class BiotinRule(Clause, frozen=True):
    milligrams: int
    first: int
    last: int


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


class SampleChecked(Fact, frozen=True):
    is_own: bool


class TrueValue(Fact, frozen=True):
    """What a fresh sample will show."""

    analyte: str
    value: float


class Acknowledged(Fact, frozen=True):
    """A physician has taken today's urgent result."""


class Response(Fact, frozen=True):
    """What will come of an urgent page: taken, relayed or nothing."""

    story: str


class Anticoagulated(Fact, frozen=True):
    applies: bool


class DoseChanged(Fact, frozen=True):
    """Of levothyroxine, with no new order."""

    dose: float
    on: date


class MissedDoses(Fact, frozen=True):
    a_week: int | None


class Fill(Fact, frozen=True):
    """What a pharmacy handed over, for another prescriber."""

    drug: str
    milligrams: float
    day: date
    days: int


class SupplementUse(Fact, frozen=True):
    a_day: int


class SupplementLabel(Fact, frozen=True):
    micrograms: int  # Of biotin, in one capsule.


class DrawMoved(Fact, frozen=True):
    """Of the blood test that a colleague has booked."""

    at: datetime
