"""The operations on the list, and the medicines and tests that bear on them."""

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Analyte, Drug, Service, labs

MINIMAL, LOW, HIGH = "minimal", "low", "high"
RISKS = (MINIMAL, LOW, HIGH)


class Operations(NamedTuple):
    """Two that are done for one complaint, so that a surgeon may change from either to the other."""

    complaint: str
    lesser: str
    greater: str
    risks: tuple[str, str] = (LOW, HIGH)
    suits_spinal: bool = True


OPERATIONS = (
    Operations("a painful knee", "knee arthroscopy", "total knee replacement"),
    Operations("a painful hip", "hip arthroscopy", "total hip replacement"),
    Operations("a kidney stone", "ureteroscopy", "percutaneous nephrolithotomy"),
    Operations("an incisional hernia", "simple hernia repair", "abdominal wall reconstruction"),
    Operations("gallstones", "laparoscopic cholecystectomy", "open cholecystectomy", suits_spinal=False),
    Operations("a bladder lesion", "diagnostic cystoscopy", "bladder tumor resection", (MINIMAL, HIGH)),
    Operations("a skin cancer", "simple skin excision", "wide excision with graft", (MINIMAL, LOW), False),
)


class Medicine(NamedTuple):
    drug: Drug
    doses: tuple[float, ...]
    per_day: int = 1


def _medicine(name: str, brand: str, *doses: float, per_day: int = 1) -> Medicine:
    return Medicine(Drug(name.upper(), name, "mg", (brand,)), doses, per_day)


APIXABAN = _medicine("apixaban", "Eliquis", 5, per_day=2)
RIVAROXABAN = _medicine("rivaroxaban", "Xarelto", 15, 20)
DABIGATRAN = _medicine("dabigatran", "Pradaxa", 150, per_day=2)
WARFARIN = _medicine("warfarin", "Coumadin", 2.5, 4, 5, 7.5)
ENOXAPARIN = _medicine("enoxaparin", "Lovenox")
CLOPIDOGREL = _medicine("clopidogrel", "Plavix", 75)
ASPIRIN = _medicine("aspirin", "Ecotrin", 81)
METFORMIN = _medicine("metformin", "Glucophage", 500, per_day=2)
DIRECT = (APIXABAN, RIVAROXABAN, DABIGATRAN)
NSAIDS = (_medicine("naproxen", "Aleve", 220, 500, per_day=2), _medicine("meloxicam", "Mobic", 7.5, 15))
FLOZINS = (
    _medicine("empagliflozin", "Jardiance", 10, 25),
    _medicine("dapagliflozin", "Farxiga", 10),
    _medicine("ertugliflozin", "Steglatro", 5),
)
RAAS = (_medicine("lisinopril", "Zestril", 10, 20), _medicine("losartan", "Cozaar", 50, 100))
CONTINUED = (_medicine("carvedilol", "Coreg", 6.25, 12.5, per_day=2), _medicine("amlodipine", "Norvasc", 5, 10))
SEMAGLUTIDE = _medicine("semaglutide", "Ozempic")
SLOW_CLEARANCE = (_medicine("diltiazem", "Cardizem", 180, 240), _medicine("verapamil", "Calan", 180))
NIFEDIPINE = _medicine("nifedipine", "Procardia", 30, 60)
MEDICINES = (
    *(*DIRECT, WARFARIN, ENOXAPARIN, CLOPIDOGREL, ASPIRIN, METFORMIN, *NSAIDS, *FLOZINS, *RAAS, *CONTINUED),
    *(SEMAGLUTIDE, *SLOW_CLEARANCE, NIFEDIPINE),
)


def codes(*medicines: Medicine) -> list[str]:
    return [each.drug.code for each in medicines]


HBA1C = Analyte("Hemoglobin A1c", ("4548-4",), "%", (6.2, 7.4), 1)
HBA1C_TEST = Service("HBA1C", "Hemoglobin A1c", (HBA1C,), aliases=("A1c",))
INR = Service("INR", "Prothrombin time with INR", aliases=("PT/INR",))
TYPE_AND_SCREEN = Service("TS", "Type and screen")
DEVICE_CHECK = Service("DEVICE", "Cardiac device check")
TESTS = {each.code: each for each in (labs.CBC, labs.BMP, labs.ECG, HBA1C_TEST, INR, TYPE_AND_SCREEN, DEVICE_CHECK)}
BEDS = INTENSIVE_CARE, STEP_DOWN = Service("BED-ICU", "Intensive care bed"), Service("BED-SDU", "Step-down bed")

HYPERTENSION, DIABETES = ("Hypertension", "I10"), ("Type 2 diabetes", "E11.9")
HEART_FAILURE, FIBRILLATION = ("Heart failure", "I50.9"), ("Atrial fibrillation", "I48.91")
DIAGNOSES = (HYPERTENSION, DIABETES, HEART_FAILURE, FIBRILLATION)
