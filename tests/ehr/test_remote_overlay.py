import json
from datetime import UTC, datetime

import pytest
import requests

from medagentbench.fhir.address import target_of
from tests.support.faulty_server import FaultyServer, only_for
from tests.support.lab_records import ids_in, lab, next_link, patient, small_ehr

NOW = datetime(2023, 11, 13, 10, 15, tzinfo=UTC)


@pytest.fixture
def server():
    with FaultyServer(small_ehr()) as server:
        yield server


async def pages(overlay, target):
    found = []
    while target is not None:
        found.append(json.loads((await overlay.get(target)).text))
        target = target_of(next_link(found[-1]) or "", overlay.base)
    return found


async def write_the_same(overlay):
    await overlay.create(lab())
    await overlay.create(lab("2023-10-03T12:00:00+00:00"))
    await overlay.create(lab(code="MG", subject="Patient/S2"))
    await overlay.update(lab("2023-10-02T08:00:00+00:00", id="2", status="amended"))
    await overlay.update(lab("2023-09-01T08:00:00+00:00", id="24"))
    await overlay.update(lab(code="NA", id="23"))
    await overlay.update(patient("S1", "Renamed"))
    await overlay.delete("Observation", "5")


@pytest.mark.parametrize(
    "target",
    [
        "Observation?patient=S1&code=K&_sort=date&_count=50",
        "Observation?patient=S1&_sort=-date&_count=50",
        "Observation?patient=S1&code=K&_sort=date&_elements=status&_count=50",
        "Observation?patient=S1&status=amended",
        "Observation?patient.identifier=S2",
        "Observation?patient.family=Muller",
        "Observation?patient=S1&code=K&_summary=count",
        "Observation?patient=S2&code=K",
        "Observation?_id=1,2&_include=Observation:patient",
        "Patient?family=Okafor",
        "Patient?family=Renamed",
    ],
)
async def test_a_page_has_what_the_embedded_overlay_gives(server, target):
    remote, embedded = server.client().overlay(NOW), small_ehr().at(server.base).overlay(NOW)
    for overlay in (remote, embedded):
        await write_the_same(overlay)
    [ours], [expected] = await pages(remote, target), await pages(embedded, target)
    assert (ours.get("entry"), ours["total"]) == (expected.get("entry"), expected["total"])
    if "_elements" not in target and "_summary" not in target:
        assert await remote.find(target) == await embedded.find(target)
    assert all(request.startswith("GET ") for request in server.requests)


async def test_writes_join_the_first_page_and_old_versions_leave_the_later_ones(server):
    overlay = server.client().overlay(NOW)
    await write_the_same(overlay)
    first, second, third = await pages(overlay, "Observation?patient=S1&code=K&_sort=date&_count=10&_total=accurate")
    assert ids_in(first) == ["24", "1", "2", "3", "900000002", "4", "6", "7", "8", "9", "10", "900000001"]
    assert (len(ids_in(second)), ids_in(third)) == (10, ["21", "22", "25"])
    assert first["total"] == third["total"] == 25
    assert ids_in((await pages(overlay, "Observation?patient=S1&code=K&_offset=20"))[0]) == ["21", "22", "25"]


async def test_reads_by_id_see_writes_and_other_episodes_do_not(server):
    ehr = server.client()
    overlay = ehr.overlay(NOW)
    await write_the_same(overlay)
    amended = json.loads((await overlay.get("Observation/2?_format=json")).text)
    assert amended["meta"] == {"versionId": "2", "lastUpdated": "2023-11-13T10:15:00.000+00:00"}
    for reference, here, elsewhere in [("Observation/900000001", 200, 404), ("Observation/5", 410, 200)]:
        assert (await overlay.get(reference)).status == here
        assert (await ehr.overlay(NOW).get(reference)).status == elsewhere


async def test_a_page_that_no_write_bears_on_is_untouched(server):
    entries = [{"resource": {"resourceType": "Condition", "id": "1"}}]
    body = json.dumps({"resourceType": "Bundle", "type": "searchset", "total": 1, "entry": entries})
    server.fault = only_for("Condition", (200, body))
    overlay = server.client().overlay(NOW)
    assert (await overlay.get("Condition?patient=S1")).text == body
    await overlay.create(lab())
    assert (await overlay.get("Condition?patient=S1")).text == body


async def test_a_search_that_only_the_server_understands_shows_current_versions(server):
    found = {"resourceType": "Bundle", "type": "searchset", "entry": [{"resource": patient("S1")}]}
    server.fault = only_for("_has", (200, found))
    overlay = server.client().overlay(NOW)
    await overlay.update(patient("S1", "Renamed"))
    assert "Renamed" in (await overlay.get("Patient?_has:Observation:patient:code=K")).text
    assert await overlay.find("Patient?_has:Observation:patient:code=K") == overlay.written


async def test_a_new_id_never_hides_a_record_of_the_server(server):
    taken = requests.post(server.base + "Observation", json=lab()).json()["id"]
    assert (await server.client().overlay(NOW).create(lab()))["id"] != taken


async def test_episodes_share_what_they_learn_of_a_free_id(server):
    ehr = server.client()
    stored = [await ehr.overlay(NOW).create({"resourceType": "Condition"}) for _ in range(3)]
    assert [each["id"] for each in stored] == ["900000001"] * 3
    assert server.requests.count("GET /fhir/Condition/900000001") == 1
