"""A session's FHIR REST API over remote charts, as an outside agent uses it."""

import asyncio
import json
from datetime import UTC, datetime

import pytest

from medagentbench.core.events import Read, Write
from medagentbench.core.session import Session
from medagentbench.core.simulator import Request
from medagentbench.core.task import Task
from medagentbench.errors import EhrError
from medagentbench.simulators.ehr.simulator import EhrSettings, EhrSimulator
from medagentbench.tasks.finish import FINISH
from tests.support.faulty_server import FaultyServer
from tests.support.lab_records import ids_in, lab, next_link, small_ehr

NOW = datetime(2023, 11, 13, 10, 15, tzinfo=UTC)
BASE = "http://127.0.0.1:9/sessions/1/fhir/"


@pytest.fixture
def server():
    with FaultyServer(small_ehr()) as server:
        yield server


def session_on(ehr):
    return Session(Task("t", "f", "Do", NOW), [EhrSimulator(ehr.overlay(NOW), EhrSettings())], FINISH)


async def ask(session, method, target, body=None):
    request = Request(method, target, json.dumps(body).encode() if body else b"", base=BASE)
    response = await session.send(session.simulators[0], request)
    return response.status, json.loads(response.text)


def transaction(*resources):
    entries = [{"request": {"method": "POST", "url": "Observation"}, "resource": each} for each in resources]
    return {"resourceType": "Bundle", "type": "transaction", "entry": entries}


async def work_in(session):
    return [
        await ask(session, "POST", "Observation", lab()),
        await ask(session, "POST", "Observation", lab(subject="Patient/nobody")),
        await ask(session, "POST", "", transaction(lab(), lab(subject="Patient/nobody"))),
        await ask(session, "POST", "", transaction(lab(), lab(code="MG"))),
        await ask(session, "PUT", "Observation/2", lab(id="2", status="amended")),
        await ask(session, "DELETE", "Observation/5"),
        await ask(session, "GET", "Observation/5"),
        (await ask(session, "GET", "Observation?patient=S1&_count=50"))[1]["entry"],
    ]


async def test_remote_charts_give_the_replies_and_the_log_that_embedded_ones_do(server):
    remote, embedded = session_on(server.client()), session_on(small_ehr().at(server.base))
    replies = await work_in(remote)
    assert replies == await work_in(embedded)
    assert [status for status, _ in replies[:-1]] == [201, 400, 400, 200, 200, 200, 410]
    logs = [[each for each in session.log if isinstance(each, Read | Write)] for session in (remote, embedded)]
    assert logs[0] == logs[1]
    assert all(request.startswith("GET ") for request in server.requests)


async def test_links_lead_back_to_the_session_and_never_to_the_server(server):
    session = session_on(server.client())
    _, first = await ask(session, "GET", "Observation?patient=S1&code=K")
    assert server.address not in json.dumps(first)
    _, second = await ask(session, "GET", next_link(first).removeprefix(BASE[:-1]))
    assert ids_in(second) == ["21", "22", "23", "24", "25"]


async def test_a_failed_transaction_takes_no_other_write_with_it(server):
    session = session_on(server.client())
    failing = ask(session, "POST", "", transaction(lab(), lab(subject="Patient/nobody")))
    await asyncio.gather(failing, session.call("create", {"resource": lab(code="MG")}))
    assert [each["code"] for each in session.simulators[0].overlay.written] == [lab(code="MG")["code"]]


async def test_an_outage_ends_the_session_as_an_error(server):
    session = session_on(server.client())
    server.stop()
    with pytest.raises(EhrError):
        await ask(session, "GET", "Patient/S1")
    assert session.status == "error"
