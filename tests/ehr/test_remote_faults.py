"""An outage is never the agent's fault, and the agent's fault is never an outage."""

import asyncio
import itertools
import json
import random
import time
from dataclasses import replace

import pytest

from medagentbench.errors import EhrError
from medagentbench.fhir.address import target_of
from tests.support.faulty_server import BRISK, FaultyServer, in_turn, only_for
from tests.support.lab_records import next_link, small_ehr

SEARCH = "Observation?patient=S1&_format=json"
OUTCOME = {"resourceType": "OperationOutcome", "issue": []}
FAILURES = [
    (500, OUTCOME),
    (502, "<html>Bad Gateway</html>"),
    (503, "", {"Retry-After": "3600"}),
    (404, "<html>No such route</html>"),
    (404, OUTCOME),
    (400, "The plain HTTP request was sent to HTTPS port"),
    (401, OUTCOME),
    (403, "Forbidden"),
    (200, "<html>Down for maintenance</html>"),
    (200, '{"resourceType": "Bundle", "entry": [ {}'),
]


@pytest.fixture
def server():
    with FaultyServer(small_ehr()) as server:
        yield server


def hanging_on(word):
    return lambda url: asyncio.sleep(60) if word in url else None


@pytest.mark.parametrize("failure", FAILURES)
async def test_a_failure_of_one_request_alone_is_that_requests_fault(server, failure):
    server.fault = only_for("Observation", failure)
    assert (await server.client().get(SEARCH)).status == failure[0]


@pytest.mark.parametrize("failure", [*FAILURES, (429, OUTCOME), (429, "", {"Retry-After": "3600"})])
async def test_a_failure_of_every_request_is_an_outage(server, failure):
    server.fault = lambda url: failure
    with pytest.raises(EhrError):
        await server.client().get(SEARCH)


async def test_a_refusal_is_not_retried(server):
    status, text = await server.client().get("Patient?legal-sex=F")
    assert (status, "HAPI-0524" in text, len(server.requests)) == (400, True, 2)


@pytest.mark.parametrize("failure", [(503, ""), (404, "No such route")])
async def test_a_restart_of_any_length_is_never_laid_on_the_request(server, failure):
    outcomes = []
    for length in range(14):
        server.fault = in_turn(*[failure] * length)
        try:
            outcomes.append((await server.client().get(SEARCH)).status)
        except EhrError:
            outcomes.append("error")
    assert outcomes == [200] * 12 + ["error"] * 2


@pytest.mark.parametrize("failures_in_a_row", [1, 2, 3, 4])
async def test_a_server_that_fails_in_a_rhythm_is_never_laid_on_the_request(server, failures_in_a_row):
    rhythm = itertools.cycle([(503, "")] * failures_in_a_row + [None])
    server.fault = lambda url: next(rhythm)
    [outcome] = await asyncio.gather(server.client().get(SEARCH), return_exceptions=True)
    assert isinstance(outcome, EhrError) or outcome.status == 200


async def test_a_server_that_fails_at_random_is_never_laid_on_the_request(server):
    draw, ehr = random.Random(0), server.client(replace(BRISK, pause=0))
    server.fault = lambda url: (502, "") if draw.random() < 0.5 else None
    outcomes = [(await asyncio.gather(ehr.get("Patient/S1"), return_exceptions=True))[0] for _ in range(300)]
    statuses = [outcome.status for outcome in outcomes if not isinstance(outcome, EhrError)]
    assert (set(statuses), len(statuses) > 280) == ({200}, True)
    server.fault = only_for("Observation", (500, OUTCOME))
    assert (await ehr.get(SEARCH)).status == 500


@pytest.mark.parametrize("status", [429, 503])
async def test_retry_after_is_honoured(server, status):
    server.fault = in_turn((status, "", {"Retry-After": "1"}))
    start = time.monotonic()
    assert (await server.client().get(SEARCH)).status == 200
    assert time.monotonic() - start >= 1


async def test_a_rationed_request_keeps_its_place_while_others_get_through(server):
    refusals = iter([(429, "")] * 12)
    server.fault = lambda url: next(refusals, None) if "Observation" in url else None
    server.delay = 0.005
    ehr = server.client()
    rationed = asyncio.create_task(ehr.get(SEARCH))
    while not rationed.done():
        await ehr.get("Patient/S1")
    assert rationed.result().status == 200


async def test_after_an_outage_a_request_costs_one_probe_until_the_server_is_back(server):
    ehr = server.client()
    server.fault = lambda url: (503, "")
    for expected_requests in (12, 13, 14):
        with pytest.raises(EhrError, match="HTTP 503"):
            await ehr.get(SEARCH)
        assert len(server.requests) == expected_requests
    server.fault = None
    assert (await ehr.get(SEARCH)).status == 200


async def test_a_server_that_stops_and_starts(server):
    ehr = server.client()
    await ehr.get(SEARCH)
    server.stop()
    with pytest.raises(EhrError, match="connection failed"):
        await ehr.find(SEARCH)
    server.start()
    assert len(await ehr.find(SEARCH)) == 25


async def test_a_hung_server_is_found_without_waiting_for_the_reply(server):
    server.fault = hanging_on("")
    ehr = server.client(replace(BRISK, silence=0.05, probe=0.5))
    for _ in range(50):
        with pytest.raises(EhrError, match="timed out"):
            await asyncio.wait_for(ehr.get(SEARCH), 20)
    assert len(server.requests) < 10


async def test_a_request_that_hangs_alone_is_at_fault(server):
    server.fault = hanging_on("Observation")
    status, text = await server.client(replace(BRISK, reply=0.7, silence=0.1)).get(SEARCH)
    assert (status, "timed out" in text) == (504, True)


async def test_a_slow_probe_is_no_outage_while_others_are_answered(server):
    server.fault = lambda url: asyncio.sleep(1.2) if "_count=1" in url else None
    server.delay = 0.02
    ehr = server.client(replace(BRISK, probe=0.5))
    refused = asyncio.create_task(ehr.get("Patient?legal-sex=F"))
    while not refused.done():
        await ehr.get("Patient/S1")
    assert refused.result().status == 400


async def test_a_search_that_worked_becomes_the_probe(server):
    server.fault = only_for("Patient?_count", (403, "Searches need criteria"))
    ehr = server.client()
    await ehr.describe()
    await ehr.find("Patient?identifier=S1")
    assert (await ehr.get("Patient/nobody")).status == 404


async def test_a_forgotten_paging_link_is_an_outage_but_an_invented_one_is_not(server):
    ehr = server.client()
    link = target_of(next_link(json.loads((await ehr.get(SEARCH)).text)), ehr.base)
    server.fhir = FaultyServer(small_ehr()).fhir
    with pytest.raises(EhrError, match="paging link"):
        await ehr.get(link + "&_format=json")
    assert (await ehr.get("?_getpages=invented&_getpagesoffset=20")).status == 410
