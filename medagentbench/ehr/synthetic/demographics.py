"""The Patient resource. It needs no history, so a search among thousands of patients stays quick."""

from medagentbench.ehr.synthetic.filing import meta_for
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import TERMINOLOGY, coded
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.fhir.resource import Resource

_RACES = {
    ("2106-3", "White"): 55,
    ("2028-9", "Asian"): 18,
    ("2054-5", "Black or African American"): 12,
    ("2131-1", "Other Race"): 15,
}
_ETHNICITIES = {("2186-5", "Non-Hispanic"): 4, ("2135-2", "Hispanic or Latino"): 1}
_STREETS = ("Alder", "Birch", "Canyon", "Foothill", "Harbor", "Juniper", "Laurel", "Mission", "Orchard", "Willow")
_TOWNS = (("Bayhaven", "94110"), ("Cedar Flats", "95020"), ("Mill Landing", "94560"), ("Port Alder", "94019"))


def patient(plan: ChartPlan) -> Resource:
    person = plan.person
    rng = Rng(plan.seed, person.mrn, "demographics")
    town, postal_code = rng.choice(_TOWNS)
    street = f"{rng.integer(10, 4999)} {rng.choice(_STREETS)} {rng.choice(('Street', 'Avenue', 'Road'))}"
    # Numbers from 555-0100 to 555-0199 are set aside for fiction.
    phone = f"{rng.choice((408, 415, 510, 650))}-555-01{rng.integer(0, 99):02}"
    mrn_type = coded(TERMINOLOGY + "v2-0203", "MR", "Medical Record Number")
    return {
        "resourceType": "Patient",
        "id": person.mrn,
        "meta": meta_for(plan, "Patient"),
        "extension": [_us_core("Race", rng.weighted(_RACES)), _us_core("Ethnicity", rng.weighted(_ETHNICITIES))],
        "identifier": [{"use": "usual", "type": mrn_type, "value": person.mrn}],
        "name": [{"use": "official", "family": person.family, "given": person.given.split()}],
        "telecom": [{"system": "phone", "value": phone, "use": "home"}],
        "gender": person.gender,
        "birthDate": person.birth_date.isoformat(),
        "address": [{"line": [street], "city": town, "state": "CA", "postalCode": postal_code}],
    }


def _us_core(topic: str, coding: tuple[str, str]) -> Resource:
    return {
        "url": f"http://hl7.org/fhir/us/core/StructureDefinition/us-core-{topic.lower()}",
        "valueCodeableConcept": coded(f"http://hl7.org/fhir/v3/{topic}", *coding),
    }
