"""Long-term problems: who has them, what is prescribed for them, and what they do to results."""

from collections.abc import Mapping
from typing import NamedTuple


class Problem(NamedTuple):
    code: str
    title: str
    percent: tuple[int, int, int]
    """How many hospital patients have it under 45, under 65, and older."""
    drugs: tuple[str, ...] = ()
    """Choices of drug, the most needed first."""
    shifts: Mapping[str, float] = {}
    """Factors on the usual values of measures, as they are under treatment."""
    follows: str = ""
    """It is twice as likely with this problem."""
    unless: str = ""
    """It is not drawn beside this problem."""
    gender: str = ""
    topic: str = ""
    """It is not drawn if the chart is silent on this."""


# Those that shape a chart most come first: a patient's list is cut off at the end.
PROBLEMS = {
    "diabetes": Problem(
        "E11.9",
        "Type 2 diabetes mellitus without complications",
        (14, 28, 32),
        ("metformin|insulin glargine", "insulin glargine|empagliflozin"),
        {"GLU": 1.5, "A1C": 1.37, "TG": 1.35, "WT": 1.08},
    ),
    "hypertension": Problem(
        "I10",
        "Essential (primary) hypertension",
        (18, 50, 68),
        ("lisinopril|losartan", "amlodipine|hydrochlorothiazide"),
        {"BP": 1.12},
        follows="diabetes",
    ),
    "kidney_disease": Problem(
        "N18.30",
        "Chronic kidney disease, stage 3 unspecified",
        (3, 9, 18),
        ("losartan|lisinopril",),
        {"CR": 1.85, "EGFR": 0.48, "BUN": 1.9, "K": 1.07, "PHOS": 1.14, "CO2": 0.93, "HGB": 0.91},
        follows="diabetes",
    ),
    "coronary_disease": Problem(
        "I25.10",
        "Atherosclerotic heart disease of native coronary artery without angina pectoris",
        (0, 9, 18),
        ("atorvastatin|rosuvastatin", "aspirin", "metoprolol succinate|carvedilol"),
        {"LDL": 0.7, "HR": 0.94},
        follows="diabetes",
    ),
    "heart_failure": Problem(
        "I50.22",
        "Chronic systolic (congestive) heart failure",
        (2, 7, 15),
        ("furosemide|torsemide", "carvedilol|metoprolol succinate", "losartan|lisinopril", "spironolactone"),
        {"BNP": 7, "BUN": 1.25, "NA": 0.99, "BP": 0.95, "TNI": 1.8},
        follows="coronary_disease",
    ),
    "atrial_fibrillation": Problem(
        "I48.0",
        "Paroxysmal atrial fibrillation",
        (0, 5, 16),
        ("apixaban", "metoprolol succinate|carvedilol"),
        {"HR": 1.06, "INR": 1.14, "BNP": 1.6},
        follows="heart_failure",
        topic="anticoagulants",
    ),
    "copd": Problem(
        "J44.9",
        "Chronic obstructive pulmonary disease, unspecified",
        (0, 11, 16),
        ("tiotropium", "albuterol"),
        {"SPO2": 0.962, "CO2": 1.12, "RR": 1.1},
        unless="asthma",
    ),
    "asthma": Problem(
        "J45.40",
        "Moderate persistent asthma, uncomplicated",
        (24, 10, 5),
        ("budesonide-formoterol", "albuterol"),
        {"EOS": 1.8},
        unless="copd",
    ),
    "cirrhosis": Problem(
        "K74.60",
        "Unspecified cirrhosis of liver",
        (2, 6, 3),
        ("lactulose", "furosemide", "spironolactone"),
        {"ALT": 1.8, "AST": 2.6, "TBIL": 3, "ALB": 0.76, "INR": 1.35, "PLT": 0.43, "NA": 0.975, "BP": 0.93},
    ),
    "crohns_disease": Problem(
        "K50.90",
        "Crohn's disease, unspecified, without complications",
        (16, 4, 1),
        ("azathioprine|cyanocobalamin",),
        {"CRP": 2, "ALB": 0.93, "WT": 0.92},
    ),
    "epilepsy": Problem(
        "G40.909", "Epilepsy, unspecified, not intractable, without status epilepticus", (13, 4, 3), ("levetiracetam",)
    ),
    "hypothyroidism": Problem(
        "E03.9", "Hypothyroidism, unspecified", (8, 13, 17), ("levothyroxine",), {"TSH": 1.5}, topic="thyroid_drugs"
    ),
    "hyperlipidemia": Problem(
        "E78.5",
        "Hyperlipidemia, unspecified",
        (8, 36, 48),
        ("atorvastatin|rosuvastatin",),
        {"LDL": 1.15, "TG": 1.4},
        follows="diabetes",
    ),
    "anemia": Problem(
        "D50.9",
        "Iron deficiency anemia, unspecified",
        (16, 11, 14),
        ("ferrous sulfate",),
        {"HGB": 0.8, "MCV": 0.87, "MCHC": 0.96, "RDW": 1.24, "FER": 0.18},
        follows="crohns_disease",
    ),
    "obesity": Problem("E66.9", "Obesity, unspecified", (22, 24, 14), (), {"WT": 1.42}, follows="diabetes"),
    "depression": Problem(
        "F33.1", "Major depressive disorder, recurrent, moderate", (28, 20, 14), ("sertraline|escitalopram|duloxetine",)
    ),
    "reflux": Problem(
        "K21.9",
        "Gastro-esophageal reflux disease without esophagitis",
        (22, 28, 30),
        ("pantoprazole|omeprazole|famotidine",),
    ),
    "osteoarthritis": Problem(
        "M17.0",
        "Bilateral primary osteoarthritis of knee",
        (0, 17, 30),
        ("acetaminophen", "meloxicam|naproxen"),
        {"PAIN": 1.4},
    ),
    "gout": Problem("M10.9", "Gout, unspecified", (1, 6, 8), ("allopurinol",), {"URIC": 1.3}, follows="kidney_disease"),
    "prostate_enlargement": Problem(
        "N40.1",
        "Benign prostatic hyperplasia with lower urinary tract symptoms",
        (0, 12, 36),
        ("tamsulosin",),
        gender="male",
    ),
    "osteoporosis": Problem(
        "M81.0",
        "Age-related osteoporosis without current pathological fracture",
        (0, 4, 28),
        ("cholecalciferol", "alendronate"),
        gender="female",
    ),
    "neuropathy": Problem("G62.9", "Polyneuropathy, unspecified", (2, 7, 9), ("gabapentin",), follows="diabetes"),
    "sleep_apnea": Problem("G47.33", "Obstructive sleep apnea (adult) (pediatric)", (6, 13, 11), follows="obesity"),
    "anxiety": Problem(
        "F41.1", "Generalized anxiety disorder", (26, 14, 8), ("sertraline|buspirone",), follows="depression"
    ),
    "back_pain": Problem("M54.50", "Low back pain, unspecified", (18, 20, 16), ("naproxen|acetaminophen",)),
    "migraine": Problem(
        "G43.009", "Migraine without aura, not intractable, without status migrainosus", (22, 8, 1), ("sumatriptan",)
    ),
    "vitamin_d_deficiency": Problem(
        "E55.9", "Vitamin D deficiency, unspecified", (16, 16, 16), ("cholecalciferol",), {"VITD": 0.65}
    ),
}
