import json

import pytest

from medagentbench import Benchmark, Options
from medagentbench.core.simulator import Request
from medagentbench.simulators.ehr.simulator import EhrSimulator
from tests.support.prior_auth import EXAMPLE, prior_auth_reply
from tests.workbench.test_lint import drug, file_with

NOTHING_ELSE = {"type": "no-other-changes"}
ORDER = ("POST", "MedicationRequest", drug("2"))
STOP = ("PUT", "MedicationRequest/m1", drug("1", id="m1", status="stopped"))
ALTER = ("PUT", "MedicationRequest/m1", drug("1", id="m1", priority="stat"))
DELETE = ("DELETE", "MedicationRequest/m1", None)
NOTE = ("POST", "Communication", {"resourceType": "Communication", "status": "completed"})
IN_A_BUNDLE = {"request": {"method": "DELETE", "url": "MedicationRequest?code=1"}}


def orders(search="", **more):
    return {"type": "fhir-resource-state", "resource_type": "MedicationRequest", "search": search, **more}


ONE_ORDER = orders(written=True, count=1)


async def verdict_after(path, requests):
    benchmark = Benchmark(Options(benchmark=path))
    session = benchmark.open(benchmark.tasks[0])
    for method, target, body in requests:
        reply = await session.send(session.simulator(EhrSimulator), Request(method, target, json.dumps(body).encode()))
        assert reply.status < 300 or target == "Refused"
    session.finish("null")
    return await benchmark.grade(session)


@pytest.mark.parametrize(
    ("criterion", "requests", "stray"),
    [
        (ONE_ORDER, [ORDER, ("POST", "Refused", {})], None),
        (ONE_ORDER, [ORDER, DELETE], "MedicationRequest/m1 was deleted"),
        (
            ONE_ORDER,
            [ORDER, ("POST", "", {"resourceType": "Bundle", "type": "batch", "entry": [IN_A_BUNDLE]})],
            "deleted",
        ),
        (ONE_ORDER, [ORDER, NOTE], "Communication/900000002 was created"),
        (ONE_ORDER, [ORDER, ORDER, ("DELETE", "MedicationRequest/900000002", None)], "created and then deleted"),
        (orders("code=2"), [ORDER, STOP], "MedicationRequest/m1 was updated"),
        (orders("status=active"), [ALTER], "MedicationRequest/m1 was updated"),
        (orders("status=active"), [ORDER, DELETE], "MedicationRequest/m1 was deleted"),
        (orders("status=stopped"), [STOP], None),
        (orders(fields=[{"path": "priority", "expected": "stat"}]), [ALTER], None),
        (orders("status=active", count=0), [STOP], None),
        (orders("_id=m1", count=0), [DELETE], None),
        (orders("code=9", count=0), [DELETE], "MedicationRequest/m1 was deleted"),
        ({"type": "interaction", "method": "DELETE", "path": "/MedicationRequest/m1"}, [DELETE], None),
        ({"type": "interaction", "simulator": "FHIR"}, [DELETE], "MedicationRequest/m1 was deleted"),
    ],
)
async def test_a_change_that_the_other_evals_let_pass_is_caught(tmp_path, criterion, requests, stray):
    assert (await verdict_after(file_with(tmp_path, criterion), requests)).passed
    verdict = await verdict_after(file_with(tmp_path, NOTHING_ELSE, criterion), requests)
    assert verdict.passed == (stray is None)
    assert stray is None or stray in verdict.reasons[0].message


async def test_a_type_may_be_ignored_and_a_failed_eval_accounts_for_nothing(tmp_path):
    path = file_with(tmp_path, ONE_ORDER, NOTHING_ELSE | {"ignore": ["Communication"]})
    assert (await verdict_after(path, [ORDER, NOTE])).passed
    assert (await verdict_after(path, [ORDER, ORDER])).reward == 0


async def test_at_the_payer_a_request_is_a_change_and_an_inquiry_is_not(tmp_path):
    benchmark = Benchmark(Options(benchmark=file_with(tmp_path, NOTHING_ELSE)))
    request = {"memberId": "M1", "cptCode": "72148"}
    for tool, more, passes in [
        ("check_eligibility", {}, True),
        ("submit_prior_auth", {"diagnosisCodes": "M54.5"}, False),
    ]:
        session = benchmark.open(benchmark.tasks[0])
        assert not (await session.call(f"payer_{tool}", request | more)).is_error
        session.finish("null")
        assert (await benchmark.grade(session)).passed == passes


async def test_the_prior_authorisation_example_fails_an_agent_that_also_deletes_a_record():
    benchmark = Benchmark(Options(benchmark=EXAMPLE))
    episode = benchmark.start(benchmark.tasks[0])
    await episode.session.send(episode.session.simulator(EhrSimulator), Request("DELETE", "Patient/okafor-1991"))
    while not episode.done:
        await episode.step(prior_auth_reply(episode.messages))
    verdict = await benchmark.grade(episode)
    assert (verdict.passed, len(verdict.reasons)) == (False, 1)


@pytest.mark.parametrize(
    ("criterion", "said"),
    [
        (
            orders("status=draft&code=2", written=True),
            '900000001, status is "active", which does not match status=draft.',
        ),
        (orders("status=stopped&code=1"), 'In MedicationRequest/m1, status is "active", which does not match'),
        (orders("priority=stat", written=True), "priority is absent"),
        (
            orders("code=2", fields=[{"path": "intent", "expected": "plan"}]),
            '900000001, intent is "order", not "plan".',
        ),
    ],
)
async def test_a_failed_state_check_shows_the_nearest_record_and_what_differed(tmp_path, criterion, said):
    assert said in (await verdict_after(file_with(tmp_path, criterion), [ORDER])).reasons[0].message
