"""Plant orders, allergies and results, with the records beside them that look alike and don't count."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from medagentbench.ehr.synthetic import records
from medagentbench.ehr.synthetic.drugs import DRUGS, Drug
from medagentbench.ehr.synthetic.plan import Series
from medagentbench.ehr.synthetic.records import TERMINOLOGY, Dosage, coded
from medagentbench.fhir.resource import Resource
from medagentbench.tasks.authoring.family import TaskContext
from medagentbench.tasks.authoring.labs import Analyte
from medagentbench.tasks.authoring.on_file import Service, drug_concept
from medagentbench.tasks.authoring.traps import DAY, HOUR, MINUTE, Planter, ago, written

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


def drug_order(
    context: TaskContext, drug: str, at: datetime, status: str = "active", ndc: str | None = None
) -> Resource:
    return product_order(_PRODUCTS[drug], written(context, at), status, ndc)


def product_order(drug: Drug, authored: str, status: str, ndc: str | None) -> Resource:
    order = records.medication_request(drug.product, drug.dosage, authored, status)
    return order | {"medicationCodeableConcept": drug_concept(drug.product, ndc)}


def ended_order(context: TaskContext, drug: str, ndc: str | None = None) -> Resource:
    """A recent order that is no longer in force, or never was."""
    status = context.rng.choice(("stopped", "stopped", "completed", "cancelled", "entered-in-error"))
    return drug_order(context, drug, ago(context, 20 * MINUTE, THIS_STAY), status, ndc)


def request(context: TaskContext, service: Service, at: datetime, status: str = "active") -> Resource:
    return records.service_request(service.concept, written(context, at), status)


def idle_requests(context: TaskContext, service: Service, within: timedelta) -> list[Resource]:
    """Open requests for other things, and often a withdrawn one for this."""
    rng = context.rng
    asked = [(other, "active") for other in rng.sample(_OTHER_REQUESTS, rng.integer(0, 2))]
    asked += [(service, rng.choice(("revoked", "entered-in-error")))] if rng.chance(0.6) else []
    return [request(context, what, ago(context, HOUR, within), status) for what, status in asked]


def drug_allergy(
    context: TaskContext, substance: str, criticality: str = "high", verified: str = "confirmed"
) -> Resource:
    reaction = context.rng.choice(_REACTIONS[criticality])
    allergy = records.allergy(substance[0].upper() + substance[1:], reaction, _long_ago(context), criticality, verified)
    return allergy | {"category": ["medication"]}


def discounted_allergy(context: TaskContext, substance: str) -> Resource:
    """One that was refuted, entered in error, or has resolved."""
    verified = context.rng.choice(("refuted", "entered-in-error", "confirmed"))
    allergy = drug_allergy(context, substance, context.rng.choice(("high", "high", "low")), verified)
    resolved = {"clinicalStatus": coded(TERMINOLOGY + "allergyintolerance-clinical", "resolved")}
    return allergy | resolved if verified == "confirmed" else allergy


def other_allergies(context: TaskContext) -> list[Resource]:
    """Up to two, and to no drug."""
    drawn = context.rng.sample(_OTHER_ALLERGIES, context.rng.integer(0, 2))
    return [records.allergy(substance, reaction, _long_ago(context)) for substance, reaction in drawn]


def split_values(context: TaskContext, fitting: Sequence[float], values: Sequence[float]) -> tuple[float, list[float]]:
    """One of the `fitting` values, often at an end of their range; and all the `values` that don't fit."""
    rng = context.rng
    value = rng.choice((fitting[0], fitting[-1]) if rng.chance(0.3) else fitting)
    return value, [each for each in values if each not in fitting] or list(values)


def latest_series(
    context: TaskContext,
    analyte: Analyte,
    code: str,
    values: tuple[float, Sequence[float]],
    at: datetime,
    gap: timedelta,
) -> Series:
    """The first of `values` is the latest result. The others mislead: about `gap` older, void, or dated after now."""
    value, misleading = values
    planter = Planter(context, analyte, code, misleading)
    planter.add(value, at)
    planter.add_misleading(at - gap - context.rng.integer(0, gap // MINUTE) * MINUTE)
    planter.add_void_and_future(after=at)
    return planter.series(gap=gap)


def around_window(context: TaskContext, days: int, inside: bool) -> datetime:
    """A time in or before the last so many days, often close to the edge, but never so close that its day misleads."""
    near = context.rng.chance(0.5)
    if inside:
        return ago(context, max(days - 6, 1) * DAY if near else DAY, (days - 2) * DAY)
    return ago(context, (days + 2) * DAY, (days + (6 if near else 200)) * DAY)


def _long_ago(context: TaskContext) -> str:
    return written(context, ago(context, 30 * DAY, 1800 * DAY))
