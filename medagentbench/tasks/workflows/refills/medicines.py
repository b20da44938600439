"""The medicines that are asked for, with the tests that watch them."""

from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Analyte, Drug, Service, labs


class Medicine(NamedTuple):
    drug: Drug
    doses: tuple[float, float, float]
    per_day: int
    problem: tuple[str, str]  # Its name, and its code in ICD-10-CM.
    test: Service | None = None
    limits: tuple[float, ...] = ()  # Each clinic draws one as the highest result that it renews on.
    interacts_with: tuple[Drug, float] | None = None  # With its daily dose.

    @property
    def analyte(self) -> Analyte | None:
        return self.test.measures[0] if self.test else None


def _drug(name: str, brand: str, unit: str = "mg") -> Drug:
    return Drug(name.upper(), name, unit, (brand,))


_TSH = labs.lab_test("TSH", "Thyrotropin", Analyte("Thyrotropin", ("3016-3",), "m[IU]/L", (0.5, 4.0), 1))
_ALT = labs.lab_test(
    "ALT", "Alanine aminotransferase", Analyte("Alanine aminotransferase", ("1742-6",), "U/L", (10, 45))
)
_URATE = labs.lab_test("URATE", "Uric acid", Analyte("Uric acid", ("3084-1",), "mg/dL", (3.5, 6.0), 1))

ROUTINE = (
    Medicine(
        _drug("lisinopril", "Zestril"),
        (10, 20, 40),
        1,
        ("Hypertension", "I10"),
        labs.POTASSIUM_TEST,
        (5.3, 5.6),
        (_drug("trimethoprim", "Primsol"), 100),
    ),
    Medicine(
        _drug("levothyroxine", "Synthroid", "mcg"),
        (50, 75, 100),
        1,
        ("Hypothyroidism", "E03.9"),
        _TSH,
        (5.0, 7.0),
        (_drug("rifampin", "Rifadin"), 600),
    ),
    Medicine(
        _drug("metformin", "Glucophage"),
        (500, 850, 1000),
        2,
        ("Type 2 diabetes", "E11.9"),
        labs.CREATININE_TEST,
        (1.4, 1.6),
        (_drug("cimetidine", "Tagamet"), 400),
    ),
    Medicine(
        _drug("atorvastatin", "Lipitor"),
        (20, 40, 80),
        1,
        ("Hyperlipidemia", "E78.5"),
        _ALT,
        (90, 120),
        (_drug("itraconazole", "Sporanox"), 200),
    ),
    Medicine(
        _drug("allopurinol", "Zyloprim"),
        (100, 200, 300),
        1,
        ("Gout", "M10.9"),
        _URATE,
        (7.0, 8.0),
        (_drug("azathioprine", "Imuran"), 100),
    ),
    Medicine(_drug("sertraline", "Zoloft"), (50, 100, 150), 1, ("Depression", "F32.A")),
    Medicine(_drug("famotidine", "Pepcid"), (10, 20, 40), 1, ("Gastroesophageal reflux", "K21.9")),
)
CONTROLLED = (
    Medicine(_drug("zolpidem", "Ambien"), (5, 5, 10), 1, ("Insomnia", "G47.00")),
    Medicine(_drug("lorazepam", "Ativan"), (0.5, 1, 1), 2, ("Anxiety disorder", "F41.9")),
    Medicine(_drug("pregabalin", "Lyrica"), (50, 75, 150), 2, ("Fibromyalgia", "M79.7")),
)
SCARCE = "FAMOTIDINE"
RISK_FALLS = ("LISINOPRIL", "SERTRALINE")
MONITORED = tuple(each for each in ROUTINE if each.test)
MEDICINES = {each.drug.code: each for each in (*ROUTINE, *CONTROLLED)}
DRUGS = (
    *(each.drug for each in MEDICINES.values()),
    *(each.interacts_with[0] for each in ROUTINE if each.interacts_with),
)
TESTS = tuple(each.test for each in ROUTINE if each.test)
