"""The lab tests and vital signs that charts hold: their usual values, and when they are taken."""

from typing import NamedTuple

ON_ADMISSION = 1000


class Panel(NamedTuple):
    """Measures that are taken together."""

    code: str
    title: str
    stay_days: int
    """In hospital it is taken on admission and then every so many days; never, if 0."""
    lab_visits: int
    """In clinic it is taken at every so many visits with a blood draw; never, if 0."""
    monitors: str = ""
    """With this problem it is taken at every such visit."""
    prompted_by: str = ""
    """In hospital it is taken only for an illness that moves this measure."""


CHEMISTRY = Panel("80048", "Basic metabolic panel", 1, 1)
BLOOD_COUNT = Panel("85025", "Blood count with differential", 1, 1)
MAGNESIUM = Panel("83735", "Magnesium level", 1, 0)
PHOSPHORUS = Panel("84100", "Phosphorus level", 2, 0, "kidney_disease")
LIVER = Panel("80076", "Hepatic function panel", 3, 2, "cirrhosis")
CLOTTING = Panel("85610", "Prothrombin time with INR", 4, 0, "cirrhosis")
GLYCATED = Panel("83036", "Hemoglobin A1c", 0, 4, "diabetes")
THYROID = Panel("84443", "Thyroid function tests", 0, 5, "hypothyroidism")
LIPIDS = Panel("80061", "Lipid panel", 0, 3)
IRON = Panel("82728", "Ferritin level", 0, 9, "anemia")
VITAMIN_D = Panel("82306", "Vitamin D level", 0, 7)
URATE = Panel("84550", "Uric acid level", 0, 0, "gout")
LACTATE = Panel("83605", "Lactate level", ON_ADMISSION, 0, prompted_by="LAC")
INFLAMMATION = Panel("86140", "C-reactive protein", 3, 0, "crohns_disease", "CRP")
NATRIURETIC = Panel("83880", "B-type natriuretic peptide", 3, 0, "heart_failure", "BNP")
TROPONIN = Panel("84484", "Troponin I level", 2, 0, prompted_by="TNI")
ECG = Panel("93000", "Electrocardiogram, 12 leads", 5, 6)
# Flowsheet rows are taken at the bedside and at visits, and leave no procedure behind.
ROUNDS = Panel("", "Vital signs", 1, 1)
WEIGHING = Panel("", "Weight", 1, 1)
HEIGHT = Panel("", "Height", ON_ADMISSION, 4)


class Measure(NamedTuple):
    title: str
    loinc: str
    unit: str
    panel: Panel
    decimals: int
    usual: float
    spread: float
    """How much results vary, as a share of the usual value."""
    normal: tuple[float, float]
    limits: tuple[float, float]
    """No background result lies outside them, unless the plan sets a level."""
    male: float = 1.0
    """A man's usual value over a woman's."""

    @property
    def is_vital_sign(self) -> bool:
        return not self.panel.code


# A measure's place in this table is part of its records' ids, so add new ones at the end.
MEASURES = {
    "NA": Measure("Sodium", "2951-2", "mmol/L", CHEMISTRY, 0, 139, 0.013, (135, 145), (122, 150)),
    "K": Measure("Potassium", "2823-3", "mmol/L", CHEMISTRY, 1, 4.1, 0.075, (3.5, 5.1), (3.0, 5.4)),
    "CL": Measure("Chloride", "2075-0", "mmol/L", CHEMISTRY, 0, 103, 0.02, (98, 107), (82, 118)),
    "CO2": Measure("Bicarbonate", "2028-9", "mmol/L", CHEMISTRY, 0, 25, 0.06, (22, 29), (14, 38)),
    "AG": Measure("Anion gap", "33037-3", "mmol/L", CHEMISTRY, 0, 10, 0.16, (5, 15), (3, 22)),
    "BUN": Measure("Urea nitrogen", "3094-0", "mg/dL", CHEMISTRY, 0, 14, 0.16, (7, 22), (4, 110), 1.1),
    "CR": Measure("Creatinine", "2160-0", "mg/dL", CHEMISTRY, 2, 0.74, 0.06, (0.5, 1.2), (0.4, 6), 1.27),
    "EGFR": Measure("Estimated GFR", "98979-8", "mL/min/1.73m2", CHEMISTRY, 0, 88, 0.07, (60, 200), (5, 135)),
    "GLU": Measure("Glucose", "2345-7", "mg/dL", CHEMISTRY, 0, 95, 0.11, (70, 140), (64, 324)),
    "CA": Measure("Calcium", "17861-6", "mg/dL", CHEMISTRY, 1, 9.2, 0.033, (8.4, 10.5), (7.2, 11)),
    "MG": Measure("Magnesium", "19123-9", "mg/dL", MAGNESIUM, 1, 2.1, 0.08, (1.7, 2.6), (1.6, 2.7)),
    "PHOS": Measure("Phosphorus", "2777-1", "mg/dL", PHOSPHORUS, 1, 3.4, 0.12, (2.5, 4.5), (1.6, 7)),
    "WBC": Measure("White cells", "6690-2", "10*3/uL", BLOOD_COUNT, 1, 6.9, 0.14, (4, 11), (2.4, 28)),
    "HGB": Measure("Hemoglobin", "718-7", "g/dL", BLOOD_COUNT, 1, 13.3, 0.033, (12, 17), (6.4, 17.5), 1.1),
    "HCT": Measure("Hematocrit", "4544-3", "%", BLOOD_COUNT, 1, 40, 0.033, (36, 51), (19, 53), 1.1),
    "RBC": Measure("Red cells", "789-8", "10*6/uL", BLOOD_COUNT, 2, 4.4, 0.033, (3.9, 5.9), (2, 6.5), 1.1),
    "MCV": Measure("Mean cell volume", "787-2", "fL", BLOOD_COUNT, 1, 90, 0.014, (80, 100), (68, 108)),
    "MCH": Measure("Mean cell hemoglobin", "785-6", "pg", BLOOD_COUNT, 1, 30, 0.016, (27, 34), (21, 37)),
    "MCHC": Measure("Mean cell hemoglobin level", "786-4", "g/dL", BLOOD_COUNT, 1, 33.3, 0.014, (32, 36), (30, 37)),
    "RDW": Measure("Red cell width", "788-0", "%", BLOOD_COUNT, 1, 13.2, 0.03, (11.5, 14.5), (11, 22)),
    "PLT": Measure("Platelets", "777-3", "10*3/uL", BLOOD_COUNT, 0, 245, 0.11, (150, 400), (45, 620)),
    "NEUT": Measure("Neutrophils", "770-8", "%", BLOOD_COUNT, 1, 59, 0.07, (40, 75), (35, 86)),
    "LYMPH": Measure("Lymphocytes", "736-9", "%", BLOOD_COUNT, 1, 30, 0.14, (18, 45), (1, 58)),
    "MONO": Measure("Monocytes", "5905-5", "%", BLOOD_COUNT, 1, 7, 0.14, (2, 11), (2, 10)),
    "EOS": Measure("Eosinophils", "713-8", "%", BLOOD_COUNT, 1, 2, 0.25, (0, 6), (0, 6)),
    "ALT": Measure("Alanine transaminase", "1742-6", "U/L", LIVER, 0, 22, 0.2, (7, 50), (6, 600), 1.2),
    "AST": Measure("Aspartate transaminase", "1920-8", "U/L", LIVER, 0, 23, 0.18, (10, 40), (8, 600)),
    "ALKP": Measure("Alkaline phosphatase", "6768-6", "U/L", LIVER, 0, 78, 0.12, (40, 130), (30, 500)),
    "TBIL": Measure("Total bilirubin", "1975-2", "mg/dL", LIVER, 1, 0.6, 0.22, (0.1, 1.2), (0.2, 9)),
    "ALB": Measure("Albumin", "1751-7", "g/dL", LIVER, 1, 4.1, 0.045, (3.5, 5.2), (2, 5.2)),
    "TP": Measure("Total protein", "2885-2", "g/dL", LIVER, 1, 7, 0.04, (6, 8.3), (4.8, 8.8)),
    "INR": Measure("INR", "6301-6", "{INR}", CLOTTING, 1, 1.03, 0.05, (0.8, 1.2), (0.9, 3)),
    "PT": Measure("Prothrombin time", "5902-2", "s", CLOTTING, 1, 12.6, 0.05, (10, 14.7), (10, 38)),
    "A1C": Measure("Hemoglobin A1c", "4548-4", "%", GLYCATED, 1, 5.3, 0.03, (4, 5.6), (4.6, 8.3)),
    "TSH": Measure("Thyrotropin", "3016-3", "mIU/L", THYROID, 2, 1.9, 0.22, (0.4, 4.5), (0.3, 9)),
    "FT4": Measure("Free thyroxine", "3024-7", "ng/dL", THYROID, 2, 1.22, 0.09, (0.8, 1.8), (0.7, 1.9)),
    "CHOL": Measure("Total cholesterol", "2093-3", "mg/dL", LIPIDS, 0, 178, 0.07, (0, 199), (90, 340)),
    "LDL": Measure("LDL cholesterol", "13457-7", "mg/dL", LIPIDS, 0, 98, 0.12, (0, 129), (35, 220)),
    "HDL": Measure("HDL cholesterol", "2085-9", "mg/dL", LIPIDS, 0, 58, 0.09, (40, 120), (24, 100), 0.83),
    "TG": Measure("Triglycerides", "2571-8", "mg/dL", LIPIDS, 0, 108, 0.2, (0, 149), (40, 390)),
    "FER": Measure("Ferritin", "2276-4", "ng/mL", IRON, 0, 90, 0.22, (25, 330), (4, 600), 1.5),
    "VITD": Measure("Vitamin D", "62292-8", "ng/mL", VITAMIN_D, 0, 39, 0.14, (30, 100), (8, 80)),
    "URIC": Measure("Uric acid", "3084-1", "mg/dL", URATE, 1, 4.8, 0.11, (2.5, 7), (2, 12), 1.15),
    "LAC": Measure("Lactate", "2524-7", "mmol/L", LACTATE, 1, 1.2, 0.22, (0.5, 2), (0.5, 6)),
    "CRP": Measure("C-reactive protein", "1988-5", "mg/L", INFLAMMATION, 1, 4, 0.28, (0, 8), (0.3, 280)),
    "BNP": Measure("B-type natriuretic peptide", "30934-4", "pg/mL", NATRIURETIC, 0, 42, 0.24, (0, 100), (5, 3500)),
    "TNI": Measure("Troponin I", "89579-7", "ng/L", TROPONIN, 0, 7, 0.25, (0, 20), (2, 5000)),
    "QTC": Measure("Corrected QT interval", "8636-3", "ms", ECG, 0, 428, 0.025, (350, 460), (375, 478), 0.975),
    "BP": Measure("Blood pressure", "85354-9", "mmHg", ROUNDS, 0, 119, 0.07, (90, 139), (84, 196)),
    "HR": Measure("Heart rate", "8867-4", "/min", ROUNDS, 0, 74, 0.085, (60, 100), (48, 158)),
    "RR": Measure("Respiratory rate", "9279-1", "/min", ROUNDS, 0, 16, 0.08, (12, 20), (11, 34)),
    "TEMP": Measure("Temperature", "8310-5", "Cel", ROUNDS, 1, 36.7, 0.006, (36, 37.9), (35.7, 40)),
    "SPO2": Measure("Oxygen saturation", "59408-5", "%", ROUNDS, 0, 97.5, 0.011, (92, 100), (84, 100)),
    "PAIN": Measure("Pain score", "72514-3", "{score}", ROUNDS, 0, 1, 0.5, (0, 3), (0, 10)),
    "GCS": Measure("Glasgow coma score", "9269-2", "{score}", ROUNDS, 0, 15, 0, (15, 15), (12, 15)),
    "WT": Measure("Weight", "29463-7", "kg", WEIGHING, 1, 66, 0.009, (0, 300), (40, 190), 1.2),
    "HT": Measure("Height", "8302-2", "cm", HEIGHT, 0, 163, 0.002, (0, 300), (145, 200), 1.08),
}

# People differ from each other by about half of a measure's spread, except in these.
BETWEEN_PEOPLE = {"WT": 0.08, "HT": 0.03, "CR": 0.08, "PLT": 0.13, "MCV": 0.025, "HDL": 0.13, "LDL": 0.13}
