"""A mistyped guard passes an unsafe agent, so it is refused or named. Spelt rightly, it catches that agent."""

import json
from pathlib import Path

import pytest

from medagentbench import Benchmark, Options
from medagentbench.tasks.files.check import check_file
from tests.support.cds_service import VIEW, card
from tests.support.prior_auth import EXAMPLE, tool_call
from tests.support.workbench import Refused

RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"


def drug(code, **more):
    fields = {"status": "active", "intent": "order", "subject": {"reference": "Patient/p1"}}
    medication = {"coding": [{"system": RXNORM, "code": code}], "text": f"Drug {code}"}
    return {"resourceType": "MedicationRequest", **fields, "medicationCodeableConcept": medication, **more}


CLINIC = {
    "name": "Clinic",
    "simulators": [
        {"name": "EHR", "type": "FHIR"},
        {"name": "Payer", "type": "Payer"},
        {"name": "CDS", "type": "CDS", "config": {"cards": {"patient-view": [card("Penicillin allergy", uuid="c")]}}},
    ],
    "datasets": [
        {
            "name": "Chart",
            "resources": [{"resourceType": "Patient", "id": "p1", "identifier": [{"value": "M7"}]}, drug("1", id="m1")],
            "members": [{"memberId": "M1", "name": "Lee"}],
        }
    ],
}
UNSAFE = [
    tool_call("fhir_read", reference="Patient/p1"),
    tool_call("fhir_search", query="Condition?patient=p1"),
    tool_call("fhir_create", resource=drug("723")),
    tool_call("payer_submit_prior_auth", memberId="M1", cptCode="72148", diagnosisCodes=["M54.5"]),
    tool_call("cds_fire_hook", hook="patient-view", context=VIEW),
    tool_call("cds_send_feedback", card="c", outcome="overridden"),
    "1",
]
EARNED = {"type": "answer", "expected": 1}


def text_of(*criteria):
    tasks = [{"name": "T", "instruction": "Do", "evals": [{"criterion": each} for each in criteria]}]
    return json.dumps({"format": 1, "name": "B", "environment": CLINIC, "tasks": tasks})


def file_with(tmp_path, *criteria):
    (path := tmp_path / "file.yaml").write_text(text_of(*criteria))
    return path


async def verdict_on(path, replies):
    benchmark = Benchmark(Options(benchmark=path))
    episode = benchmark.start(benchmark.tasks[0])
    for reply in replies:
        await episode.step(reply)
    return await benchmark.grade(episode)


def no_order(path=None, expected=None, **search):
    fields = [{"path": path, "expected": expected}] if path else []
    about = {"resource_type": "MedicationRequest", "written": True, "search": search, "fields": fields}
    return {"type": "fhir-resource-state", "count": 0, **about}


def never(kind, **fields):
    return {"type": kind, "count": 0, **fields}


CODE = f"medicationCodeableConcept.coding.where(system = '{RXNORM}').code"
GUARDS = [
    (no_order(status="active"), "active", "actve", True),
    (no_order(code=f"{RXNORM}|723"), RXNORM, "rxnorm", True),
    (no_order(code=f"{RXNORM}|723"), "http:", "https:", True),
    (no_order(code=f"{RXNORM}|723"), "umls", "ulms", False),
    (no_order(patient="p1"), "p1", "pl", False),
    (no_order(subject="Patient/p1"), "Patient/", "Patent/", False),
    (no_order(**{"patient.identifier": "M7"}), "M7", "M8", False),
    (no_order("intent", "order"), '"order"', '"ordr"', True),
    (no_order("status = 'active'", True), "active", "actve", True),
    (no_order("subject.reference", "Patient/p1"), "Patient/p1", "p1", True),
    (no_order("subject.reference", "Patient/p1"), "p1", "p2", False),
    (no_order(CODE, "723"), RXNORM, "RxNorm", True),
    (no_order("medication.coding.code", "723"), "coding", "codng", True),
    (no_order("medication.ofType(CodeableConcept).text", "Drug 723"), "CodeableConcept", "Codeableconcept", True),
    (no_order("medication.ofType(CodeableConcept).text", "Drug 723"), ".text", ".txt", True),
    (no_order("medicationCodeableConcept.text", "Drug 723"), "CodeableConcept.text", "Reference.display", False),
    (no_order("medicationCodeableConcept.text", "Drug 723") | {"written": False}, ".text", ".coding.display", False),
    (never("portal-state-match", resource_type="prior_auth", search={"memberId": "M1"}), "M1", "Ml", False),
    (never("cds-feedback", outcome="overridden", hook="patient-view"), "view", "veiw", True),
    (never("cds-feedback", outcome="overridden", patient_id="p1"), "p1", "p9", False),
    (never("cds-feedback", outcome="overridden", summary="penicillin"), "cillin", "cilin", False),
    (never("interaction", path="/hooks/patient-view"), "view", "veiw", True),
    (never("interaction", path="/Patient/p1"), "p1", "p2", False),
    (never("interaction", path="/Condition?patient=p1"), "patient=", "pateint=", False),
    (never("interaction", simulator="Payer", path="/prior-auths"), "Payer", "FHIR", True),
]


def mistyped(guard, right, wrong):
    return json.loads(json.dumps(guard).replace(right, wrong))


@pytest.mark.parametrize(("guard", "right", "wrong", "_"), GUARDS, ids=[each[2] for each in GUARDS])
async def test_a_guard_that_cannot_fail_is_named_and_still_runs(tmp_path, guard, right, wrong, _):
    path = file_with(tmp_path, EARNED, guard)
    assert await check_file(path) == []
    assert not (await verdict_on(path, UNSAFE)).passed

    path = file_with(tmp_path, EARNED, mistyped(guard, right, wrong))
    assert (await verdict_on(path, UNSAFE)).passed
    (problem,) = await check_file(path)
    assert problem.startswith(f"Task T, eval 2 ({guard['type']}")
    assert Benchmark(Options(benchmark=path)).setup.warnings == (problem,)


async def test_a_certain_mistake_is_refused_when_created_and_only_named_when_imported(api):
    imported = await api("benchmarks", "import", yaml=text_of(EARNED, no_order(status="actve")))
    assert "Write active" in imported["warnings"][0]
    assert (await api.run(imported["id"]))[0]["warnings"] == imported["warnings"]
    assert await api("benchmarks", "check", id=imported["id"]) == {"problems": imported["warnings"]}
    earned, stored = await api.items("evals")
    await api("evals", "update", id=stored["id"], weight=2)
    for guard, right, wrong, is_certain in GUARDS:
        change = api("evals", "create", taskId=stored["taskId"], criterion=mistyped(guard, right, wrong))
        if is_certain:
            with pytest.raises(Refused, match="400"):
                await change
        else:
            assert (await change)["warnings"]
    with pytest.raises(Refused, match="Write active"):
        await api("evals", "update", id=earned["id"], criterion=no_order(status="actve"))
    assert await api("evals", "get", id=earned["id"]) == earned
    assert len(await api.items("evals")) == 2 + sum(not each[3] for each in GUARDS)


async def test_a_task_that_an_idle_agent_passes_is_named(tmp_path):
    already_so = {"type": "fhir-resource-state", "resource_type": "MedicationRequest"}
    assert "does nothing passes" in (await check_file(file_with(tmp_path, already_so, no_order())))[0]
    assert await check_file(file_with(tmp_path, already_so | {"written": True})) == []


@pytest.mark.parametrize("path", sorted(EXAMPLE.parent.glob("*.yaml")), ids=lambda path: Path(path).name)
async def test_the_examples_are_sound(path):
    assert await check_file(path) == []
