"""Earlier requests, decisions that take time, appeals, and a task's own rule."""

import json
from datetime import timedelta

import pytest

from medagentbench.core.events import ClockMoved, Exchange
from medagentbench.simulators.fields import SimulatorError, parse
from medagentbench.simulators.payer.config import PayerConfig
from medagentbench.simulators.payer.rules import Ruling
from medagentbench.simulators.payer.simulator import PayerSimulator
from tests.simulators.sessions import NOW, session_of

MRI = {"memberId": "M1", "cptCode": "72148", "diagnosisCodes": ["M54.5"]}


class Plan:
    def __init__(self, *rules, decide=None, **config):
        config = {"members": [{"memberId": "M1", "name": "Ines Okafor"}], "rules": rules} | config
        self.payer = PayerSimulator(parse(PayerConfig, config), decide=decide)
        self.session = session_of(self.payer)

    async def __call__(self, tool, **arguments):
        text, _ = await self.session.call(f"payer_{tool}", arguments)
        return json.loads(text[text.index("{") :])

    @property
    def tools(self):
        return {spec.name for spec in self.session.tools}


def test_appeals_and_waiting_are_offered_only_where_the_config_uses_them():
    plain = Plan({"decision": "denied"}).tools
    assert Plan({"decision": "denied", "afterAppeal": "approved"}).tools - plain == {"payer_appeal"}
    assert Plan({"decision": "denied", "delay": "1h"}).tools - plain == {"payer_wait"}


async def test_earlier_requests_are_there_from_the_start_and_keep_their_ids():
    earlier = [MRI | {"id": "pa_3", "status": "denied", "reason": "Too soon"}, MRI]
    plan = Plan({"decision": "approved"}, priorAuths=earlier)
    assert plan.session.log == []
    await plan("submit_prior_auth", **MRI)
    found = [(each["id"], each["status"], each["seeded"]) for each in plan.payer.records()["prior_auth"]]
    assert found == [("pa_3", "denied", True), ("pa_2", "approved", True), ("pa_4", "approved", False)]
    assert (await plan("get_prior_auth", id="pa_3"))["reason"] == "Too soon"


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"priorAuths": [MRI | {"memberId": "M9"}]}, "priorAuths.0: There is no member M9"),
        ({"priorAuths": [MRI | {"id": "a"}] * 2}, "listed twice"),
        ({"delay": 2}, "with its unit"),
        ({"delay": "-1 days"}, "with its unit"),
        ({"delay": "999 weeks"}, "a year"),
    ],
)
def test_a_bad_config_names_its_cause(config, cause):
    with pytest.raises(SimulatorError, match=cause):
        Plan(**config)


@pytest.mark.parametrize("delay", ["2 days", "2d", "48 Hours", "2880 min"])
async def test_a_decision_arrives_when_it_is_due_and_is_logged(delay):
    plan = Plan({"decision": "approved"}, delay=delay)
    filed = await plan("submit_prior_auth", **MRI)
    assert (filed["status"], filed["decisionDue"]) == ("pending", "2025-03-06T09:30:00Z")
    assert (await plan("wait", hours=47.5))["decided"] == []
    waited = await plan("wait")
    assert waited["now"] == "2025-03-06T09:30:00+00:00"
    assert waited["decided"] == [await plan("get_prior_auth", id="pa_1")]
    assert (waited["decided"][0]["status"], "decisionDue" in waited["decided"][0]) == ("approved", False)
    moved, decided = plan.session.log[-4:-2]
    assert moved == ClockMoved(NOW + timedelta(days=2))
    assert isinstance(decided, Exchange)
    assert decided.actor == "payer"
    assert (await plan("wait"))["error"] == "conflict"


async def test_an_urgent_request_is_decided_sooner():
    plan = Plan({"decision": "approved", "delay": "3 days"}, urgentDelay="4 hours")
    await plan("submit_prior_auth", **MRI)
    await plan("submit_prior_auth", **MRI, urgent=True)
    assert [each["id"] for each in (await plan("wait"))["decided"]] == ["pa_2"]


async def test_a_change_replaces_the_decision_that_was_on_its_way():
    plan = Plan({"diagnosis": "M51.16", "decision": "approved"}, {"decision": "denied"}, delay="1 day")
    await plan("submit_prior_auth", **MRI)
    await plan("wait", hours=12)
    await plan("add_information", id="pa_1", diagnosisCodes=["M51.16"])
    assert (await plan("wait", hours=13))["decided"] == []
    assert [each["status"] for each in (await plan("wait"))["decided"]] == ["approved"]


async def test_the_payers_own_date_moves_with_the_clock():
    plan = Plan(today="2021-03-15", delay="1 day")
    await plan("wait", hours=48)
    assert (await plan("submit_prior_auth", **MRI))["serviceDate"] == "2021-03-17"


@pytest.mark.parametrize("decision", ["denied", "pending"])
async def test_after_info_reopens_a_request(decision):
    plan = Plan({"decision": decision, "afterInfo": "approved"})
    assert (await plan("submit_prior_auth", **MRI))["status"] == decision
    assert (await plan("add_information", id="pa_1", information="Six weeks of therapy"))["status"] == "approved"


async def test_a_denial_with_no_after_info_stays_closed():
    plan = Plan({"decision": "denied"})
    await plan("submit_prior_auth", **MRI)
    refusal = await plan("add_information", id="pa_1", information="More")
    assert refusal == {"error": "conflict", "message": "pa_1 is already denied. Submit a new request instead"}


@pytest.mark.parametrize(("rule", "outcome"), [({"afterAppeal": "approved"}, "approved"), ({}, "denied")])
async def test_a_denial_is_appealed_once(rule, outcome):
    plan = Plan({"decision": "denied"} | rule, appealDays=30)
    assert (await plan("submit_prior_auth", **MRI))["appealBy"] == "2025-04-03"
    appealed = await plan("appeal", id="pa_1", reason="Therapy failed", attachments=["DocumentReference/n1"])
    assert (appealed["status"], appealed["attachments"]) == (outcome, ["DocumentReference/n1"])
    assert "appealBy" not in appealed
    assert plan.payer.records()["prior_auth"][0]["appealed"] is True
    assert "already been appealed" in (await plan("appeal", id="pa_1", reason="Again"))["message"]


@pytest.mark.parametrize(
    ("earlier", "answer"),
    [
        ({"status": "denied", "appealBy": "2025-03-04"}, "approved"),
        ({"status": "denied", "appealBy": "2025-03-03"}, "The last day to appeal"),
        ({"status": "pending"}, "Only a denial"),
        ({"status": "denied", "memberId": "M2"}, "no active coverage"),
    ],
)
async def test_what_can_be_won_on_appeal(earlier, answer):
    members = [{"memberId": "M1", "name": "Ines"}, {"memberId": "M2", "name": "Tom", "active": False}]
    plan = Plan({"decision": "denied", "afterAppeal": "approved"}, priorAuths=[MRI | earlier], members=members)
    assert answer in json.dumps(await plan("appeal", id="pa_1", reason="It is needed"))


async def test_a_task_may_bring_its_own_rule():
    def decide(request):
        if "DocumentReference/other" in request.attachments:
            raise SimulatorError("not_found", "That is another patient's record")
        return Ruling("approved" if request.attachments else "need_more_info", delay=timedelta(hours=1))

    plan = Plan(decide=decide)
    assert (await plan("submit_prior_auth", **MRI, attachments="DocumentReference/other"))["error"] == "not_found"
    assert (await plan("submit_prior_auth", **MRI, attachments="DocumentReference/n1"))["id"] == "pa_1"
    await plan.session.clock.advance(NOW + timedelta(hours=1))
    assert (await plan("get_prior_auth", id="pa_1"))["status"] == "approved"
