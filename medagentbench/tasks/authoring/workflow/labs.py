"""The analytes and tests that every hospital has."""

from medagentbench.tasks.authoring.workflow.catalogue import Analyte, Service

SODIUM = Analyte("Sodium", ("2951-2",), "mmol/L", (135, 145))
POTASSIUM = Analyte("Potassium", ("2823-3", "6298-4"), "mmol/L", (3.5, 5.1), 1)
BICARBONATE = Analyte("Bicarbonate", ("2028-9",), "mmol/L", (22, 29))
UREA = Analyte("Urea nitrogen", ("3094-0",), "mg/dL", (7, 22))
CREATININE = Analyte("Creatinine", ("2160-0", "38483-4"), "mg/dL", (0.6, 1.2), 2)
GLUCOSE = Analyte("Glucose", ("2345-7",), "mg/dL", (70, 140))
MAGNESIUM = Analyte("Magnesium", ("19123-9",), "mg/dL", (1.7, 2.4), 1)
PHOSPHATE = Analyte("Phosphate", ("2777-1",), "mg/dL", (2.5, 4.5), 1)
HEMOGLOBIN = Analyte("Hemoglobin", ("718-7",), "g/dL", (11.5, 16.0), 1)
WHITE_CELLS = Analyte("White cells", ("6690-2",), "10*3/uL", (4.0, 11.0), 1)
PLATELETS = Analyte("Platelets", ("777-3",), "10*3/uL", (150, 400))
WEIGHT = Analyte("Body weight", ("29463-7",), "kg", (55, 100), 1, "vital-signs")
HEIGHT = Analyte("Body height", ("8302-2",), "cm", (155, 185), 0, "vital-signs")
HEART_RATE = Analyte("Heart rate", ("8867-4",), "/min", (60, 100), 0, "vital-signs")
SYSTOLIC = Analyte("Systolic blood pressure", ("8480-6",), "mm[Hg]", (105, 150), 0, "vital-signs")
TEMPERATURE = Analyte("Body temperature", ("8310-5",), "Cel", (36.3, 37.5), 1, "vital-signs")

CHEMISTRY = (SODIUM, POTASSIUM, BICARBONATE, UREA, CREATININE, GLUCOSE)
BLOOD_COUNT = (HEMOGLOBIN, WHITE_CELLS, PLATELETS)
VITAL_SIGNS = (HEART_RATE, SYSTOLIC, TEMPERATURE)


def lab_test(code: str, name: str, *measures: Analyte, aliases: tuple[str, ...] = ()) -> Service:
    return Service(code, name, measures, aliases=aliases, harmless=True)


BMP = lab_test("BMP", "Basic metabolic panel", *CHEMISTRY)
CBC = lab_test("CBC", "Complete blood count", *BLOOD_COUNT)
POTASSIUM_TEST = lab_test("K", "Potassium", POTASSIUM, aliases=("serum potassium", "potassium level"))
MAGNESIUM_TEST = lab_test("MG", "Magnesium", MAGNESIUM, aliases=("serum magnesium", "magnesium level"))
PHOSPHATE_TEST = lab_test("PHOS", "Phosphate", PHOSPHATE, aliases=("phosphorus", "serum phosphate", "phosphate level"))
CREATININE_TEST = lab_test("CREAT", "Creatinine", CREATININE, aliases=("serum creatinine",))
ECG = lab_test("ECG", "Electrocardiogram", aliases=("EKG", "12-lead ECG"))
SERVICES = (BMP, CBC, POTASSIUM_TEST, MAGNESIUM_TEST, PHOSPHATE_TEST, CREATININE_TEST, ECG)


def ideal_weight(gender: str, centimetres: float) -> float:
    """In kilograms."""
    return (45.5 if gender == "female" else 50) + 0.9 * (centimetres - 152)


def creatinine_clearance(age: int, gender: str, kilograms: float, creatinine: float) -> float:
    """Cockcroft and Gault's estimate, in mL/min."""
    return (140 - age) * kilograms / (72 * creatinine) * (0.85 if gender == "female" else 1)
