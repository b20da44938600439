import pytest
import yaml

from medagentbench.simulators.fields import SimulatorError, parse
from medagentbench.simulators.payer.config import PayerConfig
from medagentbench.simulators.payer.simulator import PayerSimulator
from tests.simulators.sessions import ask, session_of
from tests.support.venvs import CHECKOUT

MEMBER = {"memberId": "M1", "name": "Ines Okafor", "birthDate": "1961-04-09", "patientId": "p1", "planId": "gold"}
CONFIG = {
    "today": "2025-03-04",
    "plans": [{"id": "gold", "type": "ppo"}, {"id": "strict", "type": "HMO", "requires_auth": ["7*"]}],
    "members": [
        MEMBER | {"coverageStart": "2025-01-01", "coverageEnd": "2025-12-31"},
        {"member_id": "M2", "name": "Tom Okafor", "plan_id": "strict", "active": False},
    ],
    "providers": [{"npi": 1234567893, "name": "Mara Lind", "inNetwork": False}],
    "rules": [
        {"cptCodes": [72148], "diagnosisCodes": ["M54.5"], "decision": "approved"},
        {"cptCodes": [72148], "diagnosisCodes": ["M54.*"], "decision": "need_more_info", "afterInfo": "approved"},
        {"cptCodes": [72148], "decision": "denied", "reason": "Not indicated"},
    ],
}


def started(config, members=()):
    return session_of(PayerSimulator(config, members))


def records(payer):
    return payer.simulators[0].records()


@pytest.fixture
def payer():
    return started(parse(PayerConfig, CONFIG))


async def send(payer, method, target, **body):
    return (await ask(payer, method, target, body)).body


async def submit(payer, diagnoses, **fields):
    request = {"memberId": "M1", "cptCode": "72148", "diagnosisCodes": diagnoses} | fields
    return await send(payer, "POST", "prior-auths", **request)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("", ["M1", "M2"]),
        ("?name=okafor,+INES", ["M1"]),
        ("?birth_date=1961/04/09", ["M1"]),
        ("?patientId=Patient/p1", ["M1"]),
        ("?memberId=m2", ["M2"]),
        ("?name=Lind", []),
    ],
)
async def test_members_are_found(payer, query, found):
    assert [each["memberId"] for each in (await send(payer, "GET", f"patients{query}"))["items"]] == found


async def test_providers_are_found(payer):
    assert (await send(payer, "GET", "providers?name=lind"))["items"][0]["npi"] == "1234567893"
    assert (await send(payer, "GET", "providers?npi=1"))["items"] == []


async def test_eligibility_carries_what_a_271_does(payer):
    answer = await send(payer, "POST", "eligibility", member_id="m1", cpt_code=72148, providerNpi="1234567893")
    expected = {"transaction": "271", "memberId": "M1", "active": True, "planType": "PPO", "coverageEnd": "2025-12-31"}
    assert answer.items() >= (expected | {"authorizationRequired": True, "inNetwork": False}).items()
    assert records(payer) == {"eligibility": [answer], "prior_auth": []}


@pytest.mark.parametrize(
    ("member", "code", "needed"), [("M1", "71045", False), ("M2", "71045", True), ("M2", "99213", False)]
)
async def test_the_plan_or_else_the_rules_say_what_needs_authorisation(payer, member, code, needed):
    assert (await send(payer, "POST", "eligibility", memberId=member, cptCode=code))["authorizationRequired"] is needed


@pytest.mark.parametrize(
    ("day", "active"), [("2024-12-31", False), ("2025-01-01", True), ("2025-12-31", True), ("2026-01-01", False)]
)
async def test_coverage_includes_its_first_and_last_days(payer, day, active):
    assert (await send(payer, "POST", "eligibility", memberId="M1", serviceDate=day))["active"] is active
    assert (await submit(payer, "M54.5", serviceDate=day))["status"] == ("approved" if active else "denied")


@pytest.mark.parametrize(
    ("code", "diagnoses", "status"),
    [
        ("72148", ["M54.5"], "approved"),
        (72148, " m545", "approved"),
        ("72148", "I10, M54.5", "approved"),
        ("72148", ["M54.50"], "need_more_info"),
        ("72148", ["I10"], "denied"),
        ("70551", ["M54.5"], "pending"),
    ],
)
async def test_the_first_rule_that_matches_decides(payer, code, diagnoses, status):
    record = await submit(payer, diagnoses, cptCode=code)
    assert (record["status"], "authorizationNumber" in record) == (status, status == "approved")
    assert await send(payer, "GET", f"prior-auths/{record['id']}") == record
    assert (await send(payer, "GET", f"prior-auths?status={status}"))["items"] == [record]


async def test_added_information_decides_an_open_request_again(payer):
    path = f"prior-auths/{(await submit(payer, 'M54.16'))['id']}"
    assert (await send(payer, "PATCH", path))["error"] == "validation_error"
    assert (await send(payer, "PATCH", path, diagnosisCodes=["I10"]))["status"] == "need_more_info"
    record = await send(payer, "PATCH", path, information="Six weeks of therapy")
    assert (record["status"], record["diagnosisCodes"]) == ("approved", ["M54.16", "I10"])
    assert (await send(payer, "PATCH", path, information="More"))["error"] == "conflict"
    assert records(payer)["prior_auth"] == [record | {"seeded": False, "appealed": False}]


@pytest.mark.parametrize(
    ("fields", "error", "cause"),
    [
        ({"memberId": "M9"}, "not_found", "no member M9"),
        ({"providerNpi": "1"}, "not_found", "NPI 1"),
        ({"cptCode": "MRI"}, "validation_error", "five characters"),
        ({"diagnosisCodes": []}, "validation_error", "diagnosisCodes"),
        ({"serviceDate": "03/04/2025"}, "validation_error", "YYYY-MM-DD"),
        ({"status": "approved"}, "validation_error", "The fields are memberId"),
    ],
)
async def test_a_bad_request_names_its_cause_and_leaves_no_record(payer, fields, error, cause):
    refusal = await submit(payer, "M54.5", **fields)
    assert refusal["error"] == error
    assert cause in refusal["message"]
    assert records(payer)["prior_auth"] == []


async def test_an_unknown_route_lists_the_routes(payer):
    assert "POST eligibility" in (await send(payer, "GET", "claims"))["message"]
    assert (await ask(payer, "POST", "eligibility", [])).status == 400


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"plans": []}, "add it to plans"),
        ({"members": [MEMBER, MEMBER]}, "listed twice"),
        ({"members": [MEMBER | {"coverageStart": "2025-02-01", "coverageEnd": "2025-01-01"}]}, "before coverageStart"),
        ({"rules": [{"cptCodes": [0o100], "decision": "denied"}]}, "quote one that starts with 0"),
        ({"rules": [{"decision": "maybe"}]}, "need_more_info"),
    ],
)
def test_a_bad_config_names_its_cause(change, cause):
    with pytest.raises(SimulatorError, match=cause):
        parse(PayerConfig, CONFIG | change)


async def test_members_of_a_dataset_join_those_of_the_config():
    config = parse(PayerConfig, CONFIG)
    assert len((await send(started(config, [MEMBER | {"memberId": "M3"}]), "GET", "patients"))["items"]) == 3
    with pytest.raises(SimulatorError, match="listed twice"):
        started(config, [MEMBER])


async def test_a_tool_call_leaves_the_log_that_its_request_would(payer):
    await submit(payer, "M54.16")
    await payer.call("payer_add_information", {"id": "pa_1", "information": "Notes"})
    by_http = started(parse(PayerConfig, CONFIG))
    await submit(by_http, "M54.16")
    await send(by_http, "PATCH", "prior-auths/pa_1", information="Notes")
    assert payer.log == by_http.log
    assert len(payer.log) == 2


async def test_an_argument_stays_a_value(payer):
    assert (await payer.call("payer_get_prior_auth", {"id": "../patients"})).text.startswith("Error 404: ")
    found = await payer.call("payer_find_members", {"name": "Tom&memberId=M1", "birthDate": None})
    assert found.text == '{"items": []}'


async def test_the_config_in_the_manual():
    page = (CHECKOUT / "docs" / "payer.md").read_text()
    payer = started(parse(PayerConfig, yaml.safe_load(page.partition("```yaml")[2].partition("```")[0])))
    decided = [(await submit(payer, diagnosis))["status"] for diagnosis in ("M54.5", "M54.16", "I10")]
    assert decided == ["approved", "need_more_info", "denied"]


@pytest.mark.parametrize(("plans", "plan_type"), [([], "PPO"), ([{"id": "only", "type": "HMO"}], "HMO")])
async def test_the_least_config_in_other_words(plans, plan_type):
    member = {"id": "M1", "name": "Lee", "dateOfBirth": "1961-04-09"}
    rule = {"cpt": "72148", "diagnosis": "M54.5", "status": "denied"}
    payer = started(parse(PayerConfig, {"members": [member], "plans": plans, "rules": [rule]}))
    assert (await send(payer, "POST", "eligibility", memberId="M1", cpt="72148"))["planType"] == plan_type
    assert (await send(payer, "POST", "prior-auths", memberId="M1", cpt=72148, diagnosis="M54.5"))["status"] == "denied"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"members": [{"id": "M1", "name": "Lee"}]}, "needs a planId"),
        ({"rules": [{"decision": "denied", "icd": "M54.5"}]}, "rules.0.icd: no such.*of rules are cptCodes, diagnosis"),
    ],
)
def test_a_refusal_says_what_to_write(change, message):
    with pytest.raises(SimulatorError, match=message):
        parse(PayerConfig, CONFIG | change)
