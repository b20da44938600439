"""`report DIR --benchmark FILE` applies edited evals to a saved run."""

import json

import pytest

from medagentbench import read_episodes
from medagentbench.benchmark import regrade
from tests.support.commands import invoke
from tests.support.model_server import ModelServer
from tests.support.prior_auth import tool_call

FILE = """
format: 1
name: Codes
environment:
  name: Clinic
  now: 2025-03-04T09:00:00Z
  simulators:
    - {name: EHR, type: FHIR}
    - {name: Payer, type: Payer, config: {plans: [{id: a}]}}
  datasets:
    - name: Chart
      members: [{memberId: M1, name: Lee, planId: a}]
      resources:
        - {resourceType: Patient, id: p1, gender: female}
        - {resourceType: Condition, id: c1, subject: {reference: Patient/p1}, code: {coding: [{code: 250.10}]}}
        - {resourceType: Flag, id: f1, status: active, subject: {reference: Patient/p1}, code: {text: Falls}}
tasks:
  - name: Order
    instruction: Order it
    evals:
      - assert: It ordered something
      - criterion: {type: fhir-resource-state, resource_type: Condition, search: {code: 250.10}}
"""
SUBJECT = {"subject": {"reference": "Patient/p1"}}
STEPS = [
    tool_call(
        "fhir_create", resource={"resourceType": "ServiceRequest", "status": "active", "intent": "order", **SUBJECT}
    ),
    tool_call(
        "fhir_update",
        resource={"resourceType": "Flag", "id": "f1", "status": "inactive", "code": {"text": "Falls"}, **SUBJECT},
    ),
    tool_call("payer_check_eligibility", memberId="M1"),
    "7",
]


def judging(result):
    return lambda request: json.dumps({"result": result, "reasoning": "Because."})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    (file := folder / "file.yaml").write_text(FILE)
    with (
        ModelServer(lambda asked: STEPS[len(asked["messages"]) // 2 - 1]) as model,
        ModelServer(judging("pass")) as judge,
    ):
        flags = ["--model", "m", "--base-url", model.url, "--judge-model", "j", "--judge-base-url", judge.url]
        assert invoke("run", "--benchmark", file, *flags, "--out", folder).exit_code == 0
    file.unlink()
    return folder


def report(run, tmp_path, text, *flags):
    (file := tmp_path / "edited.yaml").write_text(text)
    return invoke("report", run, "--json", "--benchmark", file, *flags)


def test_saved_evidence_gives_its_verdict_with_no_file_and_no_judge(run):
    (saved,) = read_episodes(run)
    assert regrade(saved.evidence) == saved.verdict and saved.verdict.reward == 1
    assert regrade(saved.evidence | {"evals": []}) == saved.verdict


@pytest.mark.parametrize(
    ("criterion", "passes"),
    [
        ("{type: fhir-resource-state, resource_type: Patient, search: {gender: female}}", True),
        (
            "{type: fhir-resource-state, resource_type: ServiceRequest, search: patient.gender=female, written: true}",
            True,
        ),
        ("{type: fhir-resource-state, resource_type: Flag, fields: [{path: status, expected: active}]}", False),
        ("{type: portal-state-match, resource_type: eligibility, search: {memberId: M1}}", True),
        ("{type: interaction, method: PUT, path: /Flag/f1}", True),
        ("{type: answer, expected: 8}", False),
        ("{type: no-other-changes}", False),
    ],
)
def test_a_new_criterion_sees_records_that_no_eval_of_the_run_asked_for(run, tmp_path, criterion, passes):
    edited = FILE.replace("name: Clinic", "name: Renamed") + f"      - {{weight: 2, criterion: {criterion}}}\n"
    figures = json.loads(report(run, tmp_path, edited).stdout)
    assert (figures["reward"], figures["regraded"]) == (1 if passes else 0.5, True)


def test_only_a_new_assert_is_put_to_a_judge(run, tmp_path):
    edited = FILE + "      - {weight: 2, assert: It was polite}\n"
    refused = report(run, tmp_path, edited)
    assert refused.exit_code == 2 and "It was polite" in refused.output and "--judge-model" in refused.output
    with ModelServer(judging("fail")) as judge:
        flags = ["--judge-model", "j", "--judge-base-url", judge.url, "--html", tmp_path / "page.html"]
        assert json.loads(report(run, tmp_path, edited, *flags).stdout)["reward"] == 0.5
    (asked,) = judge.requests
    assert "It was polite" in asked["messages"][0]["content"] and "/Flag/f1" in asked["messages"][1]["content"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("gender: female", "gender: male", "another time, simulator or dataset"),
        ("09:00", "10:00", "another time, simulator or dataset"),
        ("Order it", "Order two", "another instruction"),
        ("name: Order", "name: Refer", "no task named Order"),
    ],
)
def test_an_edit_that_the_agent_would_have_noticed_is_refused(run, tmp_path, old, new, cause):
    result = report(run, tmp_path, FILE.replace(old, new))
    assert result.exit_code == 2 and cause in " ".join(result.output.split())


def test_a_suite_and_a_file_do_not_grade_each_other(run, tmp_path):
    assert "Leave out --rules" in invoke("report", run, "--rules", "paper").output
    invoke("run", "--agent", "reference", "--tasks", "task1_1", "--out", tmp_path / "suite")
    assert "Leave out --benchmark" in report(tmp_path / "suite", tmp_path, FILE).output
