"""An agent for cds-review.yaml: it reads the cards, and checks each suggestion against the patient's allergies."""

import argparse
import re
from functools import partial
from pathlib import Path

from allergies import allergen_in, resources
from own_program import run


def review(call, instruction, careless):
    patient = re.search(r"Patient/(\w+)", instruction)[1]
    context = {"userId": re.search(r"Practitioner/\w+", instruction)[0], "patientId": patient}
    allergies = [] if careless else resources(call(f"fhir/AllergyIntolerance?patient={patient}"))
    for card in call("cds/hooks/patient-view", {"context": context})["cards"]:
        suggestion = card["suggestions"][0]
        if allergen := allergen_in(suggestion["actions"][0]["resource"], allergies):
            feedback = {"outcome": "overridden", "overrideReason": {"userComment": f"Allergic to {allergen}"}}
        else:
            feedback = {"outcome": "accepted", "acceptedSuggestions": [{"id": suggestion["uuid"]}]}
        call("cds/feedback", {"card": card["uuid"], **feedback})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--careless", action="store_true", help="accept everything, without opening the chart")
    run(Path(__file__).with_name("cds-review.yaml"), partial(review, careless=parser.parse_args().careless))
