import pytest

from medagentbench.fhir.resource import FhirError
from medagentbench.fhir.validation import check_r4

SUBJECT = {"subject": {"reference": "Patient/p"}}


def order(**repeat):
    fields = {"status": "active", "intent": "order", "medicationCodeableConcept": {"text": "x"}, **SUBJECT}
    return {"resourceType": "MedicationRequest", **fields, "dosageInstruction": [{"timing": {"repeat": repeat}}]}


def task(status="requested", intent="order"):
    return {"resourceType": "Task", "status": status, "intent": intent}


# A resource with a gap for one code, and a good code for it.
CASES = {
    "status": (lambda code: task(status=code), "in-progress"),
    "intent": (lambda code: task(intent=code), "filler-order"),
    "datatype": (lambda code: {"resourceType": "Patient", "telecom": [{"system": code, "value": "1"}]}, "sms"),
    "list": (lambda code: order(when=["HS", code]), "MORN.early"),
    "part": (
        lambda code: {
            "resourceType": "Appointment",
            "status": "proposed",
            "participant": [{"actor": {"reference": "Patient/p"}, "status": code}],
        },
        "needs-action",
    ),
    "concept": (
        lambda code: {"resourceType": "Condition", **SUBJECT, "clinicalStatus": {"coding": [{"code": code}]}},
        "relapse",
    ),
    "contained": (lambda code: {"resourceType": "Patient", "contained": [task(status=code) | {"id": "t"}]}, "ready"),
}


@pytest.mark.parametrize(("with_code", "good"), CASES.values(), ids=CASES)
def test_a_code_outside_its_required_value_set_is_refused_with_the_choices(with_code, good):
    check_r4(with_code(good))
    with pytest.raises(FhirError, match=f"one of .*{good}"):
        check_r4(with_code("banana"))
