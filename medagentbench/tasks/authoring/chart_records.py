"""A task's orders and allergies, with the records beside them that look alike and don't count."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from medagentbench.ehr.synthetic import records
from medagentbench.ehr.synthetic.drugs import DRUGS, Drug
from medagentbench.ehr.synthetic.records import TERMINOLOGY, Dosage, coded
from medagentbench.fhir.resource import Resource
from medagentbench.tasks.authoring.chart_queries import Service, drug_concept
from medagentbench.tasks.authoring.family import TaskContext
from medagentbench.tasks.authoring.times import DAY, HOUR, MINUTE, THIS_STAY, ago, written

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


def unlisted_order(context: TaskContext, of_the_class: Sequence[str], on_the_list: Sequence[str]) -> Resource:
    """An active order for a drug of the class that the task's list leaves out."""
    drug = context.rng.choice([each for each in of_the_class if each not in on_the_list])
    return drug_order(context, drug, ago(context, HOUR, THIS_STAY))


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


def _long_ago(context: TaskContext) -> str:
    return written(context, ago(context, 30 * DAY, 1800 * DAY))
