"""A toy allergy check for the CDS examples. It matches names, and knows one class of drugs."""

CLASSES = {"penicillin": ("amoxicillin", "ampicillin", "piperacillin")}


def resources(bundle):
    return [entry["resource"] for entry in bundle.get("entry", [])]


def allergen_in(order, allergies):
    """The substance in a MedicationRequest that one of the AllergyIntolerances names, if there is one."""
    drug = order["medicationCodeableConcept"]["text"].lower()
    for allergy in allergies:
        substance = allergy["code"]["text"].lower()
        if any(name in drug for name in (substance, *CLASSES.get(substance, ()))):
            return substance
    return None
