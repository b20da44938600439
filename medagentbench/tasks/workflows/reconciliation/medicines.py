"""The medicines that patients take at home, by class, and those that the ward gives them."""

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Drug

RAAS, BETA, CALCIUM = "ACE inhibitor or ARB", "beta blocker", "calcium blocker"
LOOP, THIAZIDE, SPARING = "loop diuretic", "thiazide", "potassium-sparing diuretic"
STATIN, ACID, NERVE, GOUT, MOOD = "statin", "acid suppressant", "gabapentinoid", "urate lowering", "antidepressant"
BIGUANIDE, GLIPTIN, THYROID = "biguanide", "gliptin", "thyroid hormone"
ANTICOAGULANT, SUPPLEMENT = "anticoagulant", "supplement"


class Indication(NamedTuple):
    name: str
    code: str  # ICD-10-CM
    lay_name: str = ""  # What a patient calls the medicine, where that can mean no other.


_HYPERTENSION, _HEART_FAILURE = Indication("Hypertension", "I10"), Indication("Heart failure", "I50.9")
_DIABETES = Indication("Type 2 diabetes", "E11.9")
INDICATIONS = {
    RAAS: _HYPERTENSION,
    BETA: Indication("Coronary artery disease", "I25.10"),
    CALCIUM: _HYPERTENSION,
    LOOP: _HEART_FAILURE,
    THIAZIDE: _HYPERTENSION,
    SPARING: _HEART_FAILURE,
    STATIN: Indication("High cholesterol", "E78.00", "cholesterol pill"),
    ACID: Indication("Heartburn", "R12", "heartburn medicine"),
    NERVE: Indication("Nerve pain", "M79.2", "nerve pain medicine"),
    GOUT: Indication("Gout", "M10.9", "gout pill"),
    MOOD: Indication("Depression", "F32.A", "depression medicine"),
    BIGUANIDE: _DIABETES,
    GLIPTIN: _DIABETES,
    THYROID: Indication("Hypothyroidism", "E03.9", "thyroid pill"),
    ANTICOAGULANT: Indication("Atrial fibrillation", "I48.91", "blood thinner"),
    SUPPLEMENT: Indication("Joint pain", "M25.50"),
}


class Medicine(NamedTuple):
    drug: Drug
    kind: str
    doses: tuple[float, ...]  # Each is twice the one before.
    per_day: int
    substitute: str = ""  # The code of what is stocked in its place.
    equivalents: tuple[float, ...] = ()  # What a hospital may give in a day for the lowest dose's daily total.


def _drug(name: str, brand: str, unit: str = "mg") -> Drug:
    return Drug(name.upper().replace(" ", "-"), name, unit, (brand,))


def _medicine(
    name: str, brand: str, kind: str, lowest: float, per_day: int = 1, to: str = "", gives: tuple[float, ...] = ()
) -> Medicine:
    doses = (lowest,) if kind in (ANTICOAGULANT, SUPPLEMENT) else (lowest, 2 * lowest, 4 * lowest)
    return Medicine(_drug(name, brand, "mcg" if kind == THYROID else "mg"), kind, doses, per_day, to, gives)


MEDICINES = {
    each.drug.code: each
    for each in (
        _medicine("lisinopril", "Zestril", RAAS, 10),
        _medicine("losartan", "Cozaar", RAAS, 25),
        _medicine("ramipril", "Altace", RAAS, 2.5, 1, "LISINOPRIL", (5, 10)),
        _medicine("enalapril", "Vasotec", RAAS, 2.5, 2, "LISINOPRIL", (5, 10)),
        _medicine("valsartan", "Diovan", RAAS, 80, 1, "LOSARTAN", (12.5, 25)),
        _medicine("metoprolol tartrate", "Lopressor", BETA, 25, 2),
        _medicine("carvedilol", "Coreg", BETA, 6.25, 2),
        _medicine("atenolol", "Tenormin", BETA, 25, 1, "METOPROLOL-TARTRATE", (25, 50)),
        _medicine("bisoprolol", "Zebeta", BETA, 2.5, 1, "METOPROLOL-TARTRATE", (25, 50)),
        _medicine("amlodipine", "Norvasc", CALCIUM, 2.5),
        _medicine("felodipine", "Plendil", CALCIUM, 2.5, 1, "AMLODIPINE", (2.5,)),
        _medicine("furosemide", "Lasix", LOOP, 20),
        _medicine("torsemide", "Demadex", LOOP, 5, 1, "FUROSEMIDE", (10, 20)),
        _medicine("bumetanide", "Bumex", LOOP, 0.5, 1, "FUROSEMIDE", (10, 20)),
        _medicine("hydrochlorothiazide", "Microzide", THIAZIDE, 12.5),
        _medicine("spironolactone", "Aldactone", SPARING, 25),
        _medicine("atorvastatin", "Lipitor", STATIN, 20),
        _medicine("rosuvastatin", "Crestor", STATIN, 5, 1, "ATORVASTATIN", (10, 20)),
        _medicine("simvastatin", "Zocor", STATIN, 10, 1, "ATORVASTATIN", (5, 10)),
        _medicine("pantoprazole", "Protonix", ACID, 20),
        _medicine("omeprazole", "Prilosec", ACID, 10, 1, "PANTOPRAZOLE", (10, 20)),
        _medicine("lansoprazole", "Prevacid", ACID, 15, 1, "PANTOPRAZOLE", (10, 20)),
        _medicine("gabapentin", "Neurontin", NERVE, 200, 3),
        _medicine("pregabalin", "Lyrica", NERVE, 50, 2, "GABAPENTIN", (300, 600)),
        _medicine("allopurinol", "Zyloprim", GOUT, 100),
        _medicine("sertraline", "Zoloft", MOOD, 25),
        _medicine("citalopram", "Celexa", MOOD, 10),
        _medicine("escitalopram", "Lexapro", MOOD, 5, 1, "CITALOPRAM", (10,)),
        _medicine("metformin", "Glucophage", BIGUANIDE, 250, 2),
        _medicine("sitagliptin", "Januvia", GLIPTIN, 25),
        _medicine("saxagliptin", "Onglyza", GLIPTIN, 1.25, 1, "SITAGLIPTIN", (25,)),
        _medicine("levothyroxine", "Synthroid", THYROID, 50),
        _medicine("apixaban", "Eliquis", ANTICOAGULANT, 5, 2),
        _medicine("rivaroxaban", "Xarelto", ANTICOAGULANT, 20),
        _medicine("glucosamine", "Cosamin", SUPPLEMENT, 500, 2),
        _medicine("turmeric", "Curcumin", SUPPLEMENT, 500),
    )
}


class Combination(NamedTuple):
    brand: str
    parts: tuple[tuple[str, float], ...]  # Each ingredient's code, and how much of it a tablet holds.
    per_day: int


COMBINATIONS = (
    Combination("Zestoretic", (("LISINOPRIL", 20), ("HYDROCHLOROTHIAZIDE", 12.5)), 1),
    Combination("Hyzaar", (("LOSARTAN", 100), ("HYDROCHLOROTHIAZIDE", 25)), 1),
    Combination("Exforge", (("AMLODIPINE", 10), ("VALSARTAN", 160)), 1),
    Combination("Caduet", (("AMLODIPINE", 10), ("ATORVASTATIN", 40)), 1),
    Combination("Janumet", (("SITAGLIPTIN", 50), ("METFORMIN", 1000)), 2),
)


class Regimen(NamedTuple):
    drug: Drug
    dose: float
    route: str
    per_day: int


HEPARIN = Regimen(_drug("heparin", "heparin sodium", "unit"), 5000, "subcutaneous", 3)
CLARITHROMYCIN = Regimen(_drug("clarithromycin", "Biaxin"), 500, "oral", 2)
LEVOFLOXACIN = Regimen(_drug("levofloxacin", "Levaquin"), 250, "oral", 1)
COTRIMOXAZOLE = Regimen(_drug("sulfamethoxazole-trimethoprim", "Bactrim"), 480, "oral", 2)
CEFTRIAXONE = Regimen(_drug("ceftriaxone", "Rocephin", "g"), 1, "IV", 1)
DOXYCYCLINE = Regimen(_drug("doxycycline", "Vibramycin"), 100, "oral", 2)
WARD_REGIMENS = (HEPARIN, CLARITHROMYCIN, LEVOFLOXACIN, COTRIMOXAZOLE, CEFTRIAXONE, DOXYCYCLINE)


def of_kind(kind: str) -> list[Medicine]:
    return [each for each in MEDICINES.values() if each.kind == kind]
