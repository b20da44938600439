"""The drugs that the background prescribes, by ingredient."""

from typing import NamedTuple

from medagentbench.ehr.synthetic.records import Dosage


class Drug(NamedTuple):
    product: str
    dosage: Dosage
    kind: str = ""
    """A patient takes one drug of a kind at a time."""
    topics: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    """Problems that rule it out."""


def _tablet(ingredient: str, dose: float, frequency: str = "DAILY", unit: str = "mg", form: str = "TABS") -> Drug:
    return Drug(f"{ingredient.upper()} {dose} {unit.upper()} PO {form}", Dosage(dose, unit, "Oral", frequency))


def _infusion(ingredient: str, dose: float, unit: str, frequency: str) -> Drug:
    return Drug(f"{ingredient.upper()} {dose} {unit.upper()} IV SOLN", Dosage(dose, unit, "Intravenous", frequency))


def _injection(product: str, dose: float, unit: str, frequency: str) -> Drug:
    return Drug(product, Dosage(dose, unit, "Subcutaneous", frequency))


def _inhaler(product: str, puffs: int, frequency: str) -> Drug:
    return Drug(product, Dosage(puffs, "puff", "Inhalation", frequency))


def _of(kind: str, *drugs: Drug, topics: tuple[str, ...] = (), unless: tuple[str, ...] = ()) -> list[Drug]:
    return [drug._replace(kind=kind, topics=topics, unless=unless) for drug in drugs]


_KIDNEYS = ("kidney_disease",)
_NO_NSAIDS = ("kidney_disease", "heart_failure", "atrial_fibrillation", "coronary_disease", "cirrhosis")

_FORMULARY = [
    *_of("angiotensin", _tablet("lisinopril", 10), _tablet("losartan", 50)),
    *_of("beta blocker", _tablet("metoprolol succinate", 50, form="TB24"), _tablet("carvedilol", 6.25, "BID")),
    *_of("statin", _tablet("atorvastatin", 40, "QHS"), _tablet("rosuvastatin", 10)),
    *_of("acid", _tablet("pantoprazole", 40), _tablet("omeprazole", 20, form="CPDR"), _tablet("famotidine", 20)),
    *_of("diuretic", _tablet("furosemide", 40), _tablet("torsemide", 20)),
    *_of(
        "diuretic", _tablet("hydrochlorothiazide", 25), unless=("gout", "kidney_disease", "heart_failure", "cirrhosis")
    ),
    *_of("", _tablet("metformin", 1000, "BID"), unless=("kidney_disease", "cirrhosis")),
    *_of("", _tablet("spironolactone", 25), _tablet("alendronate", 70, "WEEKLY"), unless=_KIDNEYS),
    *_of("", _tablet("levothyroxine", 75, "QAM", "mcg"), topics=("thyroid_drugs",)),
    *_of("antidepressant", _tablet("sertraline", 50), _tablet("escitalopram", 10), topics=("qt_drugs",)),
    *_of("antidepressant", _tablet("duloxetine", 30, form="CPEP"), unless=("cirrhosis",)),
    *_of("", _infusion("ondansetron", 4, "mg", "Q8H PRN"), topics=("qt_drugs",)),
    *_of(
        "nsaid", _tablet("naproxen", 500, "BID PRN"), _tablet("meloxicam", 7.5), topics=("nsaids",), unless=_NO_NSAIDS
    ),
    *_of("", _tablet("aspirin", 81), topics=("nsaids",), unless=("atrial_fibrillation",)),
    *_of("", _tablet("sumatriptan", 50, "DAILY PRN"), unless=("coronary_disease",)),
    *_of(
        "anticoagulant",
        _tablet("apixaban", 5, "BID"),
        _injection("HEPARIN 5000 UNIT/ML INJ SOLN", 5000, "unit", "Q8H"),
        topics=("anticoagulants",),
    ),
    *_of(
        "anticoagulant",
        _injection("ENOXAPARIN 40 MG/0.4ML INJ SOSY", 40, "mg", "DAILY"),
        topics=("anticoagulants",),
        unless=_KIDNEYS,
    ),
    *_of(
        "opioid",
        _tablet("oxycodone", 5, "Q4H PRN"),
        _infusion("hydromorphone", 0.5, "mg", "Q3H PRN"),
        topics=("opioids",),
    ),
    *_of(
        "",
        _infusion("ceftriaxone", 1, "g", "Q24H"),
        _infusion("cefazolin", 2, "g", "Q8H"),
        _infusion("piperacillin-tazobactam", 3.375, "g", "Q8H"),
        _tablet("metronidazole", 500, "TID"),
        _tablet("doxycycline", 100, "BID"),
        topics=("antibiotics",),
    ),
    *_of("", _tablet("azithromycin", 500), topics=("antibiotics", "qt_drugs")),
    *_of(
        "",
        _tablet("potassium chloride", 20, "ONCE", "mEq", "TBCR"),
        _infusion("magnesium sulfate", 2, "g", "ONCE"),
        topics=("electrolytes",),
    ),
    *_of("", _infusion("lactated ringers", 1000, "mL", "Q12H"), unless=("heart_failure",)),
    _injection("INSULIN GLARGINE 100 UNIT/ML SC SOLN", 18, "unit", "QHS"),
    _injection("INSULIN LISPRO 100 UNIT/ML SC SOLN", 4, "unit", "TID AC"),
    _inhaler("ALBUTEROL 90 MCG/ACT INH AERS", 2, "Q4H PRN"),
    _inhaler("TIOTROPIUM 2.5 MCG/ACT INH AERS", 2, "DAILY"),
    _inhaler("BUDESONIDE-FORMOTEROL 160-4.5 MCG/ACT INH AERO", 2, "BID"),
    _infusion("bumetanide", 1, "mg", "BID"),
    _infusion("thiamine", 100, "mg", "DAILY"),
    _infusion("methylprednisolone", 40, "mg", "DAILY"),
    _infusion("lorazepam", 1, "mg", "Q6H PRN"),
    _infusion("diltiazem", 10, "mg", "ONCE")._replace(unless=("heart_failure",)),
    _tablet("acetaminophen", 500, "Q6H PRN"),
    _tablet("allopurinol", 100),
    _tablet("amlodipine", 5),
    _tablet("azathioprine", 100)._replace(unless=("gout",)),
    _tablet("buspirone", 10, "BID"),
    _tablet("cholecalciferol", 25, unit="mcg"),
    _tablet("cyanocobalamin", 500, unit="mcg"),
    _tablet("docusate", 100, "BID PRN", form="CAPS"),
    _tablet("empagliflozin", 10),
    _tablet("ferrous sulfate", 325, "EVERY OTHER DAY"),
    _tablet("gabapentin", 300, "BID", form="CAPS"),
    _tablet("lactulose", 20, "TID", "g", "PACK"),
    _tablet("levetiracetam", 500, "BID"),
    _tablet("loratadine", 10, "DAILY PRN"),
    _tablet("meclizine", 25, "TID PRN"),
    _tablet("melatonin", 3, "QHS PRN"),
    Drug("NITROGLYCERIN 0.4 MG SL SUBL", Dosage(0.4, "mg", "Sublingual", "Q5MIN PRN")),
    _tablet("polyethylene glycol", 17, "DAILY PRN", "g", "PACK"),
    _tablet("prednisone", 40),
    _tablet("senna", 8.6, "QHS PRN"),
    _tablet("tamsulosin", 0.4, form="CAPS"),
]


def _ingredient(drug: Drug) -> str:
    words = drug.product.lower().split()
    return " ".join(words[: next(place for place, word in enumerate(words) if word[0].isdigit())])


DRUGS = {_ingredient(drug): drug for drug in _FORMULARY}

# Each choice is of one drug, from ingredients that are divided by `|`.
HOSPITAL_ROUTINE = ("acetaminophen", "ondansetron", "senna|docusate", "melatonin")
EVERYDAY = ("acetaminophen", "cholecalciferol", "loratadine", "polyethylene glycol", "melatonin", "cyanocobalamin")
