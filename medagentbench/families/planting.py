"""Plant orders, allergies and results, with the records beside them that look alike and don't count."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from medagentbench.ehr.generated import records
from medagentbench.ehr.generated.drugs import DRUGS, Drug
from medagentbench.ehr.generated.plan import Series
from medagentbench.ehr.generated.records import TERMINOLOGY, Dosage, coded
from medagentbench.families.family import Setting
from medagentbench.families.labs import Analyte
from medagentbench.families.on_file import Service, drug_concept
from medagentbench.families.traps import DAY, HOUR, MINUTE, Planter, ago, written
from medagentbench.fhir.resource import Resource

THIS_STAY = 70 * HOUR
"""An admitted patient has been in hospital for longer."""

_PRODUCTS = DRUGS | {
    "dalteparin": Drug("DALTEPARIN 5000 UNIT/0.2ML INJ SOSY", Dosage(5000, "unit", "Subcutaneous")),
    "fondaparinux": Drug("FONDAPARINUX 2.5 MG/0.5ML INJ SOSY", Dosage(2.5, "mg", "Subcutaneous")),
    "rivaroxaban": Drug("RIVAROXABAN 10 MG PO TABS", Dosage(10, "mg")),
    "heparin lock flush": Drug("HEPARIN LOCK FLUSH 10 UNIT/ML IV SOLN", Dosage(30, "unit", "Intravenous", "Q12H PRN")),
    "morphine": Drug("MORPHINE 15 MG PO TABS", Dosage(15, "mg", "Oral", "Q4H PRN")),
    "tramadol": Drug("TRAMADOL 50 MG PO TABS", Dosage(50, "mg", "Oral", "Q6H PRN")),
    "fentanyl": Drug("FENTANYL 25 MCG/HR TD PT72", Dosage(1, "patch", "Transdermal", "Q72H")),
    "methadone": Drug("METHADONE 5 MG PO TABS", Dosage(5, "mg", "Oral", "Q8H")),
    "tapentadol": Drug("TAPENTADOL 50 MG PO TABS", Dosage(50, "mg", "Oral", "Q6H PRN")),
    "naloxegol": Drug("NALOXEGOL 25 MG PO TABS", Dosage(25, "mg")),
    "haloperidol": Drug("HALOPERIDOL 2 MG PO TABS", Dosage(2, "mg", "Oral", "BID")),
    "quetiapine": Drug("QUETIAPINE 50 MG PO TABS", Dosage(50, "mg", "Oral", "QHS")),
    "levofloxacin": Drug("LEVOFLOXACIN 500 MG PO TABS", Dosage(500, "mg")),
    "fluconazole": Drug("FLUCONAZOLE 200 MG PO TABS", Dosage(200, "mg")),
    "citalopram": Drug("CITALOPRAM 20 MG PO TABS", Dosage(20, "mg")),
    "hydroxyzine": Drug("HYDROXYZINE 25 MG PO TABS", Dosage(25, "mg", "Oral", "Q8H PRN")),
    "metoprolol tartrate": Drug("METOPROLOL TARTRATE 25 MG PO TABS", Dosage(25, "mg", "Oral", "Q6H")),
    "amoxicillin": Drug("AMOXICILLIN 500 MG PO CAPS", Dosage(500, "mg", "Oral", "Q8H")),
    "cephalexin": Drug("CEPHALEXIN 500 MG PO CAPS", Dosage(500, "mg", "Oral", "Q6H")),
    "naproxen": Drug("NAPROXEN 500 MG PO TABS", Dosage(500, "mg", "Oral", "BID")),
    "verapamil": Drug("VERAPAMIL 80 MG PO TABS", Dosage(80, "mg", "Oral", "Q8H")),
    "propranolol": Drug("PROPRANOLOL 20 MG PO TABS", Dosage(20, "mg", "Oral", "Q8H")),
}
_OTHER_REQUESTS = (
    Service(records.CPT, "97161", "Physical therapy evaluation"),
    Service(records.CPT, "97802", "Nutrition assessment"),
    Service(records.CPT, "93306", "Transthoracic echocardiogram"),
    Service(records.LOINC, "58410-2", "Complete blood count"),
)
_OTHER_ALLERGIES = (
    ("Latex", "Hives"),
    ("Shellfish", "Lip swelling"),
    ("Peanut", "Anaphylaxis"),
    ("Bee venom", "Hives"),
)
_REACTIONS = {"high": ("Anaphylaxis", "Angioedema", "Wheezing"), "low": ("Rash", "Itching", "Nausea")}


def drug_order(setting: Setting, drug: str, at: datetime, status: str = "active", ndc: str | None = None) -> Resource:
    return product_order(_PRODUCTS[drug], written(setting, at), status, ndc)


def product_order(drug: Drug, authored: str, status: str, ndc: str | None) -> Resource:
    order = records.medication_request(drug.product, drug.dosage, authored, status)
    return order | {"medicationCodeableConcept": drug_concept(drug.product, ndc)}


def ended_order(setting: Setting, drug: str, ndc: str | None = None) -> Resource:
    """A recent order that is no longer in force, or never was."""
    status = setting.draws.choice(("stopped", "stopped", "completed", "cancelled", "entered-in-error"))
    return drug_order(setting, drug, ago(setting, 20 * MINUTE, THIS_STAY), status, ndc)


def request(setting: Setting, service: Service, at: datetime, status: str = "active") -> Resource:
    return records.service_request(service.concept, written(setting, at), status)


def idle_requests(setting: Setting, service: Service, within: timedelta) -> list[Resource]:
    """Open requests for other things, and often a withdrawn one for this."""
    draws = setting.draws
    asked = [(other, "active") for other in draws.sample(_OTHER_REQUESTS, draws.integer(0, 2))]
    asked += [(service, draws.choice(("revoked", "entered-in-error")))] if draws.chance(0.6) else []
    return [request(setting, what, ago(setting, HOUR, within), status) for what, status in asked]


def drug_allergy(setting: Setting, substance: str, criticality: str = "high", verified: str = "confirmed") -> Resource:
    reaction = setting.draws.choice(_REACTIONS[criticality])
    allergy = records.allergy(substance[0].upper() + substance[1:], reaction, _long_ago(setting), criticality, verified)
    return allergy | {"category": ["medication"]}


def discounted_allergy(setting: Setting, substance: str) -> Resource:
    """One that was refuted, entered in error, or has resolved."""
    verified = setting.draws.choice(("refuted", "entered-in-error", "confirmed"))
    allergy = drug_allergy(setting, substance, setting.draws.choice(("high", "high", "low")), verified)
    resolved = {"clinicalStatus": coded(TERMINOLOGY + "allergyintolerance-clinical", "resolved")}
    return allergy | resolved if verified == "confirmed" else allergy


def other_allergies(setting: Setting) -> list[Resource]:
    """Up to two, and to no drug."""
    drawn = setting.draws.sample(_OTHER_ALLERGIES, setting.draws.integer(0, 2))
    return [records.allergy(substance, reaction, _long_ago(setting)) for substance, reaction in drawn]


def split_values(setting: Setting, fitting: Sequence[float], values: Sequence[float]) -> tuple[float, list[float]]:
    """One of the `fitting` values, often at an end of their range; and all the `values` that don't fit."""
    draws = setting.draws
    value = draws.choice((fitting[0], fitting[-1]) if draws.chance(0.3) else fitting)
    return value, [each for each in values if each not in fitting] or list(values)


def latest_series(
    setting: Setting, analyte: Analyte, code: str, values: tuple[float, Sequence[float]], at: datetime, gap: timedelta
) -> Series:
    """The first of `values` is the latest result. The others mislead: about `gap` older, void, or dated after now."""
    value, misleading = values
    planter = Planter(setting, analyte, code, misleading)
    planter.add(value, at)
    planter.add_misleading(at - gap - setting.draws.integer(0, gap // MINUTE) * MINUTE)
    planter.add_void_and_future(after=at)
    return planter.series(gap=gap)


def around_window(setting: Setting, days: int, inside: bool) -> datetime:
    """A time in or before the last so many days, often close to the edge, but never so close that its day misleads."""
    near = setting.draws.chance(0.5)
    if inside:
        return ago(setting, max(days - 6, 1) * DAY if near else DAY, (days - 2) * DAY)
    return ago(setting, (days + 2) * DAY, (days + (6 if near else 200)) * DAY)


def _long_ago(setting: Setting) -> str:
    return written(setting, ago(setting, 30 * DAY, 1800 * DAY))
