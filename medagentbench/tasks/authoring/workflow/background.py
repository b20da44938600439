"""What charts hold beside the point: problems, reasons for admission, and their drugs.

A tag says what something bears on, so that a family can keep it out of its charts.
"""

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.catalogue import Drug


class Regimen(NamedTuple):
    drug: Drug
    dose: float
    route: str
    per_day: float
    as_needed: bool = False
    tag: str = ""


class Problem(NamedTuple):
    name: str
    code: str  # ICD-10-CM
    regimens: tuple[Regimen, ...] = ()
    tag: str = ""


def _regimen(
    name: str, brand: str, dose: float, per_day: float = 1, route: str = "oral", unit: str = "mg", tag: str = ""
) -> Regimen:
    return Regimen(Drug(name.upper().replace(" ", "-"), name, unit, (brand,)), dose, route, per_day, False, tag)


def _as_needed(name: str, brand: str, dose: float, per_day: float, route: str = "oral", tag: str = "") -> Regimen:
    return _regimen(name, brand, dose, per_day, route, tag=tag)._replace(as_needed=True)


_CEFTRIAXONE = _regimen("ceftriaxone", "Rocephin", 1, 1, "IV", "g", "antibiotic")
_HYDROMORPHONE = _as_needed("hydromorphone", "Dilaudid", 0.5, 6, "IV", "opioid")

PROBLEMS = (
    Problem("Hypertension", "I10", (_regimen("amlodipine", "Norvasc", 5),), "blood pressure"),
    Problem("Hyperlipidemia", "E78.5", (_regimen("atorvastatin", "Lipitor", 40),), "statin"),
    Problem(
        "Type 2 diabetes", "E11.9", (_regimen("insulin glargine", "Lantus", 18, 1, "subcutaneous", "unit"),), "diabetes"
    ),
    Problem("Hypothyroidism", "E03.9", (_regimen("levothyroxine", "Synthroid", 75, unit="mcg"),), "thyroid"),
    Problem("Gastroesophageal reflux", "K21.9", (_regimen("pantoprazole", "Protonix", 40),), "stomach"),
    Problem("Depression", "F32.A", (_regimen("sertraline", "Zoloft", 50),), "mood"),
    Problem("Gout", "M10.9", (_regimen("allopurinol", "Zyloprim", 100),), "gout"),
    Problem("Asthma", "J45.909", (_regimen("montelukast", "Singulair", 10),), "lung"),
    Problem("Peripheral neuropathy", "G62.9", (_regimen("gabapentin", "Neurontin", 100, 3),), "nerve"),
    Problem(
        "Coronary artery disease",
        "I25.10",
        (_regimen("aspirin", "Ecotrin", 81, tag="antiplatelet"), _regimen("metoprolol tartrate", "Lopressor", 25, 2)),
        "heart",
    ),
    Problem("Allergic rhinitis", "J30.9", (_regimen("loratadine", "Claritin", 10),)),
    Problem("Vitamin D deficiency", "E55.9", (_regimen("cholecalciferol", "Vitamin D3", 1000, unit="unit"),)),
    Problem("Vitamin B12 deficiency", "E53.8", (_regimen("cyanocobalamin", "Vitamin B12", 1000, unit="mcg"),)),
    Problem("Osteoarthritis of knee", "M17.9"),
    Problem("Obstructive sleep apnea", "G47.33"),
    Problem("Hearing loss", "H91.90"),
    Problem("Psoriasis", "L40.9"),
    Problem("Cataract", "H26.9"),
)
ADMISSIONS = (
    Problem("Pneumonia", "J18.9", (_CEFTRIAXONE, _regimen("doxycycline", "Vibramycin", 100, 2)), "infection"),
    Problem("Cellulitis", "L03.90", (_regimen("cefazolin", "Ancef", 1, 3, "IV", "g"),), "infection"),
    Problem("Urinary tract infection", "N39.0", (_CEFTRIAXONE,), "infection"),
    Problem("COPD exacerbation", "J44.1", (_regimen("prednisone", "Deltasone", 40),), "lung"),
    Problem("Low back pain", "M54.50", (_HYDROMORPHONE, _regimen("methocarbamol", "Robaxin", 500, 3))),
    Problem("Vertigo", "R42", (_as_needed("meclizine", "Antivert", 25, 3),)),
    Problem("Repeated falls", "R29.6", (_regimen("thiamine", "Vitamin B1", 100),)),
)
WARD_DRUGS = (
    _regimen("heparin", "heparin sodium", 5000, 3, "subcutaneous", "unit", "anticoagulant"),
    _regimen("senna", "Senokot", 8.6),
    _regimen("docusate", "Colace", 100, 2),
    _regimen("folic acid", "Folvite", 1),
    _regimen("polyethylene glycol", "Miralax", 17, unit="g"),
    _as_needed("acetaminophen", "Tylenol", 650, 4),
    _as_needed("ondansetron", "Zofran", 4, 3, "IV", "qt"),
    _as_needed("melatonin", "Circadin", 3, 1),
    _as_needed("oxycodone", "Roxicodone", 5, 4, tag="opioid"),
    _as_needed("guaifenesin", "Robitussin", 200, 4),
    _as_needed("simethicone", "Mylicon", 80, 4),
    _as_needed("bisacodyl", "Dulcolax", 5, 1),
    _as_needed("hydralazine", "Apresoline", 10, 4, "IV", "blood pressure"),
    _as_needed("benzonatate", "Tessalon", 100, 3),
)
ALLERGIES = (("Latex", "Contact rash"), ("Shellfish", "Hives"), ("Adhesive tape", "Blisters"), ("Nickel", "Rash"))

DRUGS = tuple(
    regimen.drug for regimen in (*WARD_DRUGS, *(each for one in (*PROBLEMS, *ADMISSIONS) for each in one.regimens))
)
