"""The forms that the released grader demands of a write, some of which are not R4."""

from medagentbench.fhir.resource import Resource

VITAL_SIGNS = {"system": "http://hl7.org/fhir/observation-category", "code": "vital-signs", "display": "Vital Signs"}


def in_paper_form(resource: Resource) -> Resource:
    """One of the reference agent's writes, respelled. The clinical rules accept it too."""
    changes: Resource = {}
    if resource["resourceType"] == "Observation":
        changes["category"] = [{"coding": [VITAL_SIGNS]}]
    if "note" in resource:
        changes["note"] = resource["note"][0]
    if "dosageInstruction" in resource:
        (dosage,) = resource["dosageInstruction"]
        (dose,) = dosage["doseAndRate"]
        if "timing" in dosage:
            dose = dose | {"rateQuantity": {"value": dosage["timing"]["repeat"]["duration"], "unit": "h"}}
        changes["dosageInstruction"] = [{"route": dosage["route"]["text"], "doseAndRate": [dose]}]
    return resource | changes
