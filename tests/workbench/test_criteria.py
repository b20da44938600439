import json

import pytest

from medagentbench.benchmark import Benchmark
from medagentbench.errors import UsageError
from medagentbench.options import Options
from tests.support.prior_auth import tool_call
from tests.support.workbench import PATIENT


def potassium(value, **more):
    fields = {"status": "final", "code": {"coding": [{"code": "K"}]}, "subject": {"reference": "Patient/p1"}}
    return {"resourceType": "Observation", **fields, "valueQuantity": {"value": value}, **more}


CLINIC = {
    "name": "Clinic",
    "simulators": [
        {"name": "EHR", "type": "FHIR"},
        {"name": "Payer", "type": "Payer", "config": {"plans": [{"id": "a"}], "defaultDecision": "approved"}},
    ],
    "datasets": [
        {
            "name": "Charts",
            "resources": [
                PATIENT | {"identifier": [{"value": "MRN1"}, {"value": "0012"}]},
                potassium(3.1, id="old", status="amended"),
            ],
            "members": [{"memberId": "M1", "name": "Lee", "planId": "a"}],
        }
    ],
}
WORK = [
    tool_call("fhir_search", query="Observation?patient=p1&code=K"),
    tool_call("fhir_read", reference="Patient/nobody"),
    tool_call("fhir_create", resource=potassium(4.25, effectiveDateTime="2024-03-01T10:00:00+01:00")),
    tool_call("fhir_create", resource=potassium(9, status="nonsense")),
    tool_call(
        "fhir_create",
        resource={"resourceType": "Task", "status": "requested", "intent": "order", "for": {"reference": "Patient/p1"}},
    ),
    tool_call("payer_submit_prior_auth", memberId="M1", cptCode="72148", diagnosisCodes=["M54.5", "M51.16"]),
]


def benchmark_with(tmp_path, criterion):
    task = {"name": "T", "instruction": "Do", "evals": [{"name": "E", "criterion": criterion}]}
    (path := tmp_path / "file.yaml").write_text(
        json.dumps({"format": 1, "name": "B", "environment": CLINIC, "tasks": [task]})
    )
    return Benchmark(Options(benchmark=path))


async def reward(tmp_path, criterion, *replies):
    benchmark = benchmark_with(tmp_path, criterion)
    episode = benchmark.start(benchmark.tasks[0])
    for reply in replies or [*WORK, "Done"]:
        await episode.step(reply)
    return (await benchmark.grade(episode)).reward


def state(*fields, of="Observation", **more):
    kind = "fhir-resource-state" if of[0].isupper() else "portal-state-match"
    return {"type": kind, "resource_type": of, "fields": [{"path": p, "expected": e} for p, e in fields], **more}


def interaction(**fields):
    return {"type": "interaction", **fields}


@pytest.mark.parametrize(
    ("criterion", "expected"),
    [
        (state(("valueQuantity.value", 3.1)), 1),
        (state(("valueQuantity.value", 3.1), written=True), 0),
        (state(("Observation.value.ofType(Quantity).value", 4.25), written=True), 1),
        (state(("valueQuantity.value", 4.2)), 0),
        (state(("valueQuantity.value", 4.2), tolerance=0.05), 1),
        (state(("valueQuantity.value", 3.1), ("status", "final")), 0),
        (state(("valueQuantity.value > 4", True), count=1), 1),
        (state(("valueQuantity.value > 4", "true"), count=1), 1),
        (state(("valueQuantity.value", 9), count=0), 1),
        (state(("effective", "2024-03-01T09:00:00Z")), 1),
        (state(("effective", None), count=1), 1),
        (state(("code.coding.where(code = 'K').exists()", True), count=2), 1),
        (state(count=1), 0),
        (state(search={"status": "amended"}, written=True), 0),
        (
            state(
                search={"patient.identifier": "MRN1", "date": ["ge2024-03-01", "lt2024-03-01T10:30+01:00"]},
                written=True,
            ),
            1,
        ),
        (state(search="code=K&patient=p2"), 0),
        (state(("status", "requested"), of="Task", written=True), 1),
        (state(("status", "requested"), of="Task"), 1),
        (state(of="Task", search={"patient": "p1", "status": "requested"}), 1),
        (state(of="Task", search={"patient": "p2"}), 0),
        (state(of="Appointment", search={"patient": "p1"}, count=0), 1),
        (interaction(path="/Patient/{id}", count=1), 1),
        (state(("cpt_code", 72148), ("diagnosisCodes", "M51.16"), of="prior_auth"), 1),
        (state(("diagnosisCodes", ["M54.5"]), of="prior_auth"), 0),
        (state(("diagnosisCodes.first()", "M54.5"), of="prior_auth", search={"status": "approved"}), 1),
        (state(of="prior_auth", search={"memberId": "M2"}), 0),
        (state(of="eligibility", count=0), 1),
        (state(("diagnosisCodes", "m545"), ("status", "Approved"), ("urgent", "no"), of="prior_auth"), 1),
        (state(("diagnosisCodes", ["m545", "M5116"]), of="prior_auth"), 1),
        (state(("cptCode", 72149), of="prior_auth", tolerance=1), 0),
        (state(("identifier.value", 12), of="Patient"), 0),
        (state(("identifier.value", ["MRN1", "0012"]), of="Patient"), 1),
        (state(("valueQuantity.value", "4.25"), ("effectiveDateTime", "2024-03-01 09:00 UTC")), 1),
        (state(("subject", {"reference": "Patient/p1"}), count=2), 1),
        (interaction(path="/claims-export", count=0), 1),
        (interaction(path="/Observations", status=404, count=0), 1),
        (interaction(simulator="payer", method="post", path="/prior-auths", status=201, count=1), 1),
        (interaction(simulator="FHIR", path="prior-auths"), 0),
        (interaction(path="/portal/prior-auths"), 1),
        (interaction(method="POST", path="/Observation", count=2), 1),
        (interaction(path="/Observation?code=K"), 1),
        (interaction(path="/Observation?code=NA"), 0),
        (interaction(path="/Patient"), 0),
        (interaction(path="/Patient/*", status=404), 1),
        (interaction(method="DELETE", count=0), 1),
    ],
    ids=str,
)
async def test_criteria_on_the_same_work(tmp_path, criterion, expected):
    assert await reward(tmp_path, criterion) == expected


@pytest.mark.parametrize(
    ("expected", "reply", "score"),
    [
        (4.2, tool_call("finish", answer="4.25"), 1),
        (4.2, tool_call("finish", answer=[4.2]), 1),
        (4.2, tool_call("finish", answer=[4.2, 5]), 0),
        (4.2, tool_call("finish", answer=4.4), 0),
        (1, tool_call("finish", answer=True), 0),
        (0, tool_call("finish"), 0),
        (False, tool_call("finish", answer=False), 1),
        (True, "True.", 1),
        (True, "False", 0),
        ("true", tool_call("finish", answer=True), 1),
        ("0012", "12", 0),
        ("0012", "0012", 1),
        (["0012"], "12", 0),
        ({"code": "0012"}, '{"code": 12}', 0),
        ([True, 2], '["true", 2]', 1),
        ("approved", "Approved.", 1),
        ("approved", "Not approved", 0),
        (["a", 2], '["A", 2]', 1),
    ],
)
async def test_answers(tmp_path, expected, reply, score):
    assert await reward(tmp_path, {"type": "answer", "expected": expected, "tolerance": 0.1}, reply) == score


async def test_a_path_that_cannot_be_evaluated_is_an_error_even_where_absence_would_pass(tmp_path):
    assert await reward(tmp_path, state(("diagnosisCodes.single()", "M54.5"), of="prior_auth", count=0)) is None


@pytest.mark.parametrize(
    ("criterion", "message"),
    [
        ({"type": "vibes"}, "type must be one of"),
        ({"type": "answer"}, "expected"),
        (state(of="Observations"), "no R4 resource type"),
        (state(of="Device", search={"colour": "red"}), "can go in fields"),
        (state(("statuss", "final")), "Observation has no element statuss"),
        (state(("code.coding.where(cod = 'K')", "K")), "Coding has no element cod"),
        (state(("code.coding[", "K")), "is not FHIRPath"),
        (state(("status final", "K")), "is not FHIRPath"),
        (state(("subject.resolve()", "K")), r"resolve\(\) is not supported"),
        (state(("status.startsWith()", True)), "takes 1 arguments"),
        (state(search={"colour": "red"}), "search: .*colour"),
        (state(search={"code": ""}), "must have a value"),
        (state(search="_count=1"), "narrow the search"),
        (state(search={"patient": None}), r"give search.patient a value, as text or a number, or leave it out\.$"),
        (state(count=-1), "count"),
        (state(("cpt", "72148"), of="prior_auth"), "Its fields are .*cptCode"),
        (state(("prior_auth.status", "denied"), of="prior_auth"), "has no field prior_auth"),
        (state(("code", "K")), "code is a CodeableConcept"),
        (state(("effectiveDateTime", "01/03/2024")), "must be a date"),
        (state(("valueQuantity.value", "4 mmol/L")), "must be a number"),
        (state(("active", "yes"), of="Patient"), "true or false"),
        (state(search={"status": "Final"}), "lower case"),
        (state(("status", "aproved"), of="prior_auth"), "is never .*'approved'"),
        (state(of="eligibility", search={"serviceDate": "4 March 2025"}), "YYYY-MM-DD"),
        (interaction(path="/observation", count=0), "Write Observation"),
        (interaction(path="/portal/prior-auth"), "Write prior-auths"),
        (interaction(path="http://127.0.0.1/fhir/Patient"), "what follows"),
        (interaction(simulator="fax"), "simulator types"),
    ],
    ids=str,
)
def test_a_criterion_that_could_never_work_is_refused_when_written(tmp_path, criterion, message):
    with pytest.raises(UsageError, match=message):
        benchmark_with(tmp_path, criterion)
