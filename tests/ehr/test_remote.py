import asyncio
import json
import subprocess
import sys
import traceback

import pytest
import requests

from medagentbench.ehr.capability import SUITE_EXTENSION, SuiteTag
from medagentbench.ehr.remote.server import RemoteEhr
from medagentbench.errors import EhrError, UsageError
from medagentbench.fhir.address import target_of
from medagentbench.fhir.resource import FhirError
from tests.support.faulty_server import BRISK, FaultyServer, only_for
from tests.support.lab_records import ids_in, next_link, small_ehr

ALL_K = [str(day) for day in range(1, 26)]
TOKEN = "t0ken-that-must-not-leak"


@pytest.fixture
def server():
    with FaultyServer(small_ehr()) as server:
        yield server


@pytest.fixture
def elsewhere():
    with FaultyServer(small_ehr()) as other:
        yield other
    assert other.requests == []


def capped(server, size):
    """Make the server ignore a larger `_count`."""
    real = server.fhir

    async def app(scope, receive, send):
        await real(scope | {"query_string": b"_count=%d&" % size + scope["query_string"]}, receive, send)

    server.fhir = app


def page(*ids, **fields):
    entries = [{"resource": {"resourceType": "Observation", "id": id_}} for id_ in ids]
    return {"resourceType": "Bundle", "type": "searchset", "entry": entries, **fields}


@pytest.mark.parametrize(
    "target",
    [
        "Patient?name=Ana María&_format=json",
        "Observation?code=http://loinc.org|K&date=ge2023-10-01T00:00:00+00:00",
        'Patient?name={x}[y]"z"<>^`\\',
        "Patient?name=100%&given=%41%2c",
        "Patient?name=%7e%2f%c3%a9",
        "Patient?name=a\nb\tc\r\nX-Injected: 1",
        "Patient?name=a#b&_format=json",
        "Patient/S 1",
        "Observation&_format=json",
    ],
)
async def test_a_target_reaches_the_server_as_requests_would_send_it(server, target):
    await server.client().get(target)
    requests.get(server.base + target)
    assert server.requests[0] == server.requests[-1]


async def test_the_body_comes_back_verbatim(server):
    body = '{"resourceType":"Patient",\r\n\t"id":"é", "x": 1.50 }\n'
    server.fault = only_for("Patient/S1", (200, body))
    assert await server.client().get("Patient/S1") == (200, body)


@pytest.mark.parametrize("target", ["../admin", "%2e%2e/admin", "Patient/..%2f..%2fadmin", "..;/admin"])
async def test_a_target_that_climbs_out_of_the_base_is_not_sent(server, target):
    assert (await server.client().get(target)).status == 400
    assert server.requests == []


async def test_limits_are_refused_by_name(server):
    ehr = server.client()
    status, text = await ehr.get("Patient?name=" + "x" * 20_000)
    assert (status, "16 KB" in text, server.requests) == (414, True, [])
    server.fault = only_for("Observation", (200, " " * (64 * 2**20 + 1)))
    status, text = await ehr.get("Observation?code=K")
    assert (status, "64 MB" in text, sum("Observation" in each for each in server.requests)) == (413, True, 1)


async def test_a_redirect_is_followed_only_inside_the_base(server, elsewhere):
    ehr = server.client()
    server.fault = only_for("old", (301, "", {"Location": "/fhir/Patient/S1"}))
    assert json.loads((await ehr.get("Patient/old")).text)["id"] == "S1"
    for location in (f"{elsewhere.base}Patient/S1", "/admin", "/fhir/%2e%2e/admin", "/fhir/Patient/old"):
        server.fault = only_for("old", (302, "", {"Location": location}))
        assert (await ehr.get("Patient/old")).status == 502
    assert not any("admin" in request for request in server.requests)


async def test_find_reads_every_page_of_a_server_that_caps_count(server):
    capped(server, 4)
    found = await server.client().find("Observation?patient=S1&_count=5000&_include=Observation:patient")
    assert [resource["id"] for resource in found] == ALL_K
    assert len(server.requests) == 7


@pytest.mark.parametrize("path", ["/fhir", "/hapi-fhir-jpaserver/baseR4", ""])
async def test_links_to_another_host_are_moved_onto_the_base(server, elsewhere, path):
    capped(server, 10)
    ehr, first = server.client(), "Observation?patient=S1"
    direct = (await ehr.get(first)).text
    server.rewrite = lambda text: text.replace(server.base[:-1], elsewhere.address + path)
    assert (await ehr.get(first)).text.partition('"type"')[2] == direct.partition('"type"')[2]
    seen, url = [], server.base + first
    while url:
        shown = json.loads((await ehr.get(target_of(url, server.base) + "&_format=json")).text)
        seen, url = seen + ids_in(shown), next_link(shown)
    assert seen == [resource["id"] for resource in await ehr.find(first)] == ALL_K


@pytest.mark.parametrize(
    "link", ["Observation?page=2", "/fhir/Observation?page=2", "?page=2", "{}/r4/Observation?page=2"]
)
async def test_other_forms_of_next_link_are_followed(server, elsewhere, link):
    first = page("a", link=[{"relation": "next", "url": link.format(elsewhere.address)}])
    server.fault = lambda url: (200, page("b") if url == "/fhir/Observation?page=2" else first)
    assert [resource["id"] for resource in await server.client().find("Observation?code=K")] == ["a", "b"]


async def test_find_never_passes_off_part_of_a_chart_as_the_whole(server):
    ehr, loop = server.client(), [{"relation": "next", "url": f"{server.base}?page=2"}]
    server.fault = lambda url: (200, page("a", link=loop))
    with pytest.raises(EhrError, match="loop"):
        await ehr.find("Observation")
    server.fault = lambda url: (200, page("a", link=[{"relation": "next", "url": f"?page={len(server.requests)}"}]))
    with pytest.raises(EhrError, match="loop"):
        await ehr.find("Observation")
    server.fault = lambda url: (200, page("a", total=2))
    with pytest.raises(EhrError, match="no link to the rest"):
        await ehr.find("Observation")
    server.fault = lambda url: (200, page("a", total=1, link=loop))
    assert len(await ehr.find("Observation")) == 1


async def test_find_raises_the_servers_refusal(server):
    with pytest.raises(FhirError, match="HAPI-0524"):
        await server.client().find("Patient?legal-sex=F")


async def test_describe_names_the_software_and_the_suite(server):
    tag = SuiteTag("train", 3, 2**40, 500)
    with FaultyServer(small_ehr(), tag) as tagged:
        info = await tagged.client().describe()
    assert (info.software, info.suite) == ("medagentbench", tag)
    assert (await server.client().describe()).suite is None
    server.fault = only_for("metadata", (403, "Forbidden"))
    assert await server.client().describe() == (None, None, None)


async def test_describe_gives_the_cause_and_the_remedy(server):
    with pytest.raises(UsageError, match=r"HTTP 404.*/fhir/"):
        await RemoteEhr(server.address, BRISK).describe()
    server.fault = lambda url: (200, "<html>Sign in</html>")
    with pytest.raises(UsageError, match="no FHIR JSON"):
        await server.client().describe()
    server.fault = only_for("Patient", (401, ""))
    with pytest.raises(UsageError, match="MEDAGENTBENCH_FHIR_TOKEN"):
        await server.client().describe()
    unknown_form = {"resourceType": "CapabilityStatement", "extension": [{"url": SUITE_EXTENSION}]}
    server.fault = only_for("metadata", (200, unknown_form))
    with pytest.raises(UsageError, match="suite"):
        await server.client().describe()
    server.stop()
    with pytest.raises(UsageError, match=r"connection failed.*90 s"):
        await server.client().describe()


async def test_the_token_is_sent_and_shown_nowhere(server, monkeypatch, caplog):
    monkeypatch.setenv("MEDAGENTBENCH_FHIR_TOKEN", f"Bearer {TOKEN}\n")
    caplog.set_level("DEBUG")
    ehr = server.client()
    server.fault = only_for("Observation", (400, f"Bad request from {TOKEN}"))
    shown = (await ehr.get("Observation")).text
    assert server.headers["authorization"] == f"Bearer {TOKEN}"
    server.fault = lambda url: (302, "", {"Location": f"/login/{TOKEN}"})
    with pytest.raises(EhrError) as outage:
        await ehr.get("Observation")
    monkeypatch.setenv("MEDAGENTBENCH_FHIR_TOKEN", f"{TOKEN}\nX-Other: 1")
    with pytest.raises(UsageError) as malformed:
        server.client()
    errors = traceback.format_exception(outage.value) + traceback.format_exception(malformed.value)
    assert TOKEN not in shown + "".join(errors) + caplog.text


async def test_hundreds_of_requests_are_in_flight_at_once(server):
    async def hold_until_all_have_come(url):
        while len(server.requests) < 200:
            await asyncio.sleep(0.05)

    server.fault = hold_until_all_have_come
    ehr = server.client()
    responses = await asyncio.wait_for(asyncio.gather(*(ehr.get("Patient/S1") for _ in range(200))), 30)
    assert {response.status for response in responses} == {200}


def test_it_serves_several_loops_in_turn_and_exits_in_silence(server):
    script = f"""
import asyncio, gc, threading
from medagentbench.ehr.remote.server import RemoteEhr

async def read(ehr, close=False):
    print((await ehr.get("Patient/S1")).status)
    if close:
        await ehr.close()
        await read(ehr)

ehr = RemoteEhr({server.base!r})
thread = threading.Thread(target=asyncio.run, args=[read(ehr)])
thread.start(); thread.join()
asyncio.run(read(ehr, close=True))
closed = asyncio.new_event_loop(); closed.run_until_complete(read(ehr)); closed.close()
left_open = asyncio.new_event_loop(); left_open.run_until_complete(read(ehr))
left_open.run_until_complete(read(RemoteEhr(ehr.base)))
gc.collect()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.stdout.split(), done.stderr) == (["200"] * 6, "")
