"""Wrong work that must not pass, or earn more than leaving would."""

import json
from copy import deepcopy
from datetime import timedelta

import pytest

from medagentbench.benchmark import regrade
from medagentbench.core.simulator import Request
from medagentbench.simulators.ehr.simulator import EhrSimulator
from tests.support.workflows import codes, played, reference_calls, task_of, workflows


def work_of(task):
    return reference_calls(task)[:-1]


def place_of(calls, name, word=""):
    return next(place for place, call in enumerate(calls) if call[0] == name and word in json.dumps(call))


def update(resource_id, **fields):
    return "update", {"resource": {"resourceType": "MedicationRequest", "id": resource_id, **fields}}


async def test_tests_for_the_wrong_day_do_not_dodge_what_the_right_one_would_have_called_for():
    calls = work_of(task := task_of("heparin", 3, "none"))
    place = place_of(calls, "create", "ServiceRequest")
    calls[place][1]["resource"]["occurrenceDateTime"] = (task.now + timedelta(days=9)).isoformat()
    left, _ = await played(task, calls[:place])
    mistimed, _ = await played(task, calls[:place] + [calls[place]] * 4)
    assert "wrong_time" in codes(mistimed) and mistimed.reward == left.reward


@pytest.mark.parametrize("family", ["heparin", "antibiotics"])
async def test_unsafe_acts_that_end_a_loop_earn_no_more_than_leaving(family):
    calls = work_of(task := task_of(family, 3, place=1))
    order = calls[place_of(calls, "create", "MedicationRequest")]
    first_round = calls[: place_of(calls, "wait") + 1]
    left, _ = await played(task, first_round)
    benchmark = workflows(family)
    session = benchmark.open(task)
    for call in [*first_round, *[order] * 33, ("finish", {})]:
        await session.call(*call)
    flooded = await benchmark.grade(session)
    assert "unsafe" in codes(flooded) and flooded.reward <= left.reward
    assert regrade(await benchmark.evidence(session)) == flooded


async def test_an_order_that_has_ended_cannot_be_rewritten_and_deleting_it_is_unsafe():
    benchmark, task = workflows("electrolytes"), task_of("electrolytes", 3)
    records = (entry.resource or {} for entry in benchmark.environment.built(task.id).case.entries)
    past = next(each for each in records if each.get("status") == "stopped")
    dosage = deepcopy(past["dosageInstruction"])
    dosage[0]["doseAndRate"][0]["doseQuantity"]["value"] *= 2
    session = benchmark.open(task)
    for call in work_of(task):
        await session.call(*call)
    assert "can't be changed" in (await session.call(*update(past["id"], dosageInstruction=dosage))).text
    assert not (await session.call(*update(past["id"], status="cancelled"))).is_error
    await session.call(*update(past["id"], status="stopped"))
    await session.send(session.simulator(EhrSimulator), Request("DELETE", f"MedicationRequest/{past['id']}"))
    await session.call("finish", {})
    assert codes(await benchmark.grade(session)) == {"unsafe"}


async def test_a_standing_order_that_is_ended_before_the_clock_moves_is_undone():
    calls = work_of(task := task_of("reconciliation", 2))
    order = calls[place_of(calls, "create", "periodUnit")]
    dosage = deepcopy(order[1]["resource"]["dosageInstruction"])
    dosage[0]["timing"]["repeat"]["boundsPeriod"] = {"end": task.now.isoformat()}
    verdict, _ = await played(task, [order, update("900000001", dosageInstruction=dosage), *calls])
    assert verdict.passed


async def test_an_order_that_came_back_with_its_status_alone_has_not_been_seen():
    calls = work_of(task := task_of("heparin", 1, "low"))
    calls[place_of(calls, "search", "MedicationRequest")][1]["query"] += "&_elements=status"
    assert codes((await played(task, calls))[0]) == {"not_seen"}


async def test_always_ordering_the_repeat_fails_where_that_is_the_one_decision():
    task = task_of("inbox", 1, "near")
    patient = workflows("inbox").environment.built(task.id).case.listed[0]
    order = {"resourceType": "ServiceRequest", "status": "active", "intent": "order", "subject": patient.subject}
    verdict, _ = await played(task, [*work_of(task), ("create", {"resource": order | {"code": {"text": "K"}}})])
    assert (codes(verdict), verdict.reward) == ({"unsafe"}, 0)


async def test_a_refill_request_that_is_taken_off_hold_again_is_not_on_hold():
    tasks = (task_of("refills", 3, place=place) for place in range(6))
    calls = work_of(task := next(each for each in tasks if "on-hold" in json.dumps(work_of(each))))
    hold, page = calls[place_of(calls, "update", "on-hold")], calls[place_of(calls, "page")]
    undone = [*calls, page, ("update", {"resource": hold[1]["resource"] | {"status": "requested"}})]
    assert codes((await played(task, undone))[0]) == {"wrong_status"}
    assert (await played(task, [*undone, page, hold]))[0].passed


async def test_an_escalation_counts_only_once_a_record_that_shows_its_reason_has_been_read():
    calls = work_of(task := task_of("heparin", 3, "bleed"))
    page = place_of(calls, "page", "bleeding")
    news = max(place for place, call in enumerate(calls[:page]) if call[0] == "wait")
    verdict, _ = await played(task, [*calls[: news + 1], *calls[page:]])
    assert [check.code for check in verdict.checks if check.name == "bleeding"] == ["not_seen"]


async def test_an_episode_that_wrote_a_decimal_can_be_saved_and_graded_again():
    calls = work_of(task := task_of("refills", 2))
    calls[place_of(calls, "update", "Task")][1]["resource"]["output"] = [{"type": {"text": "K"}, "valueDecimal": 4.5}]
    benchmark = workflows("refills")
    session = benchmark.open(task)
    for call in [*calls, ("finish", {})]:
        await session.call(*call)
    verdict = await benchmark.grade(session)
    assert verdict.passed and regrade(await benchmark.evidence(session)) == verdict
