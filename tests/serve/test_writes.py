import json

import pytest
import requests

from tests.support.lab_records import ids_in, lab, patient


def count(base, query="Observation?"):
    return requests.get(f"{base}{query}&_summary=count").json()["total"]


async def test_a_created_resource_is_found_and_the_charts_beneath_are_unchanged(base, ehr):
    response = requests.post(base + "Observation", data=json.dumps(lab(id="1")).replace("4.1", "4.10"))
    new_id = response.json()["id"]
    assert (response.status_code, response.headers["Location"]) == (201, f"{base}Observation/{new_id}/_history/1")
    assert '"value": 4.10' in requests.get(response.headers["Location"]).text
    assert ids_in(requests.get(base + "Observation?patient=S1&_sort=-date&_count=1").json()) == [new_id]
    assert (count(base), len(await ehr.find("Observation"))) == (26, 25)


def test_update_makes_the_next_version_and_honours_if_match(base):
    url, amended = base + "Observation/3", lab(id="3", status="amended")
    response = requests.put(url, json=amended, headers={"If-Match": 'W/"1"', "Prefer": "return=minimal"})
    assert (response.status_code, response.headers["ETag"], response.text) == (200, 'W/"2"', "")
    assert requests.put(url, json=lab(id="3"), headers={"If-Match": 'W/"1"'}).status_code == 412
    assert requests.get(url).json()["status"] == "amended"
    assert requests.put(base + "Patient/new", json=patient("new")).status_code == 201


def test_delete(base):
    assert [requests.delete(base + "Observation/3").status_code for _ in range(2)] == [200, 200]
    assert (requests.get(base + "Observation/3").status_code, count(base)) == (410, 24)


def test_conditional_writes(base):
    for condition in ("identifier=S1", "Patient?identifier=S1"):
        response = requests.post(base + "Patient", json=patient("S1"), headers={"If-None-Exist": condition})
        assert (response.status_code, response.json()["id"]) == (200, "S1")
    nameless = {"resourceType": "Patient", "identifier": [{"value": "S9"}]}
    assert [requests.put(base + "Patient?identifier=S9", json=nameless).status_code for _ in range(2)] == [201, 200]
    assert requests.put(base + "Patient?identifier=S1", json=patient("S2")).status_code == 400
    assert requests.put(base + "Patient?identifier=S8", json=patient("S2")).status_code == 409
    assert requests.delete(base + "Observation?code=K").status_code == 412
    assert requests.delete(base + "Observation?_count=1").status_code == 400
    assert requests.delete(base + "Observation?date=2023-10-04").status_code == 200
    assert (count(base), count(base, "Patient?")) == (24, 3)


@pytest.mark.parametrize(
    ("method", "target", "body", "cause"),
    [
        ("POST", "Observation", "{not json", "JSON"),
        ("POST", "Observation", b"\xff\xfe{\x00", "UTF-8"),
        ("POST", "Observation", [], "resourceType"),
        ("POST", "Patient", lab(), "resourceType"),
        ("POST", "Nothing", {"resourceType": "Nothing"}, "Unknown resource type"),
        ("POST", "Observation", lab(status="done"), "status"),
        ("POST", "Observation", lab("yesterday"), "effectiveDateTime"),
        ("POST", "Observation", lab(colour="red"), "colour"),
        ("POST", "Observation/1", lab(), "not supported"),
        ("PUT", "Observation", lab(), "not supported"),
        ("PUT", "Observation/1", lab(), "id"),
        ("PUT", "Observation/1", lab(id="2"), "id"),
        ("PUT", "Observation?code=X", lab(id="a\r\nb"), "id"),
    ],
)
def test_a_bad_write_is_refused_with_its_cause_and_stores_nothing(base, method, target, body, cause):
    response = requests.request(method, base + target, data=body if isinstance(body, str | bytes) else json.dumps(body))
    assert 400 <= response.status_code < 500
    assert cause in response.json()["issue"][0]["diagnostics"]
    assert count(base, "Observation?date=lt2023-11") == count(base) == 25


def test_xml_is_refused_by_name(base):
    response = requests.post(base + "Patient", data="<Patient/>", headers={"Content-Type": "application/fhir+xml"})
    assert response.status_code == 415
