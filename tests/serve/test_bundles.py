import json

import pytest
import requests

from tests.support.lab_records import ids_in, lab, patient

NEW = "urn:uuid:0b1f1b62-4c0e-4a57-9a31-1d6f0c3f7a11"


def entry(method, url, resource=None, full_url=None, **request):
    fields = {"fullUrl": full_url, "resource": resource, "request": {"method": method, "url": url, **request}}
    return {name: value for name, value in fields.items() if value}


def post(base, kind, *entries):
    return requests.post(base, json={"resourceType": "Bundle", "type": kind, "entry": list(entries)})


def statuses(response):
    return [int(each["response"]["status"][:3]) for each in response.json()["entry"]]


def stored(base, response, index):
    return requests.get(base + response.json()["entry"][index]["response"]["location"]).json()


def test_a_transaction_links_its_entries_and_reads_last(base):
    response = post(
        base[:-1],
        "transaction",
        entry("GET", "Observation?patient.identifier=S3"),
        entry("POST", "Observation", lab(subject=NEW)),
        entry("POST", "Patient", patient("S3"), NEW),
        entry("POST", "Observation", lab(subject="Patient?identifier=S2")),
        entry("POST", "Observation", lab(subject="Patient?identifier=S3")),
        entry("PUT", f"{base}Observation/1", lab(id="1")),
        entry("DELETE", "Observation/2"),
    )
    assert (response.json()["type"], statuses(response)) == (
        "transaction-response",
        [200, 201, 201, 201, 201, 200, 204],
    )
    new = f"Patient/{stored(base, response, 2)['id']}"
    assert [stored(base, response, index)["subject"]["reference"] for index in (1, 3, 4)] == [new, "Patient/S2", new]
    assert ids_in(response.json()["entry"][0]["resource"]) == [stored(base, response, index)["id"] for index in (1, 4)]


def test_conditional_creates_make_no_duplicates(base):
    response = post(
        base,
        "transaction",
        entry("POST", "Patient", patient("S1"), NEW, ifNoneExist="identifier=S1"),
        entry("POST", "Observation", lab(subject=NEW)),
        *[entry("POST", "Patient", patient("S3"), ifNoneExist="identifier=S3")] * 2,
    )
    assert statuses(response) == [200, 201, 201, 200]
    assert stored(base, response, 1)["subject"]["reference"] == "Patient/S1"
    assert stored(base, response, 2) == stored(base, response, 3)


@pytest.mark.parametrize(
    "bad",
    [
        entry("POST", "Observation", lab(status="done")),
        entry("POST", "Observation", lab(subject=NEW)),
        entry("POST", "Observation", lab(subject="Patient?identifier=nobody")),
        entry("PUT", "Observation/3", lab(id="3"), ifMatch='W/"7"'),
        entry("PUT", "Observation/3", lab(id="3"), ifMatch=7),
        entry("DELETE", "Observation/1"),
        entry("GET", "Observation/2"),
        entry("PATCH", "Observation/3"),
        {"resource": lab()},
        "not an entry",
    ],
)
def test_a_transaction_with_one_bad_entry_changes_nothing(base, bad):
    before = requests.get(base + "Observation?_count=50").json()["entry"]
    good = (
        entry("POST", "Observation", lab()),
        entry("PUT", "Observation/1", lab(id="1")),
        entry("DELETE", "Observation/2"),
    )
    response = post(base, "transaction", *good, bad)
    assert 400 <= response.status_code < 500
    assert response.json()["issue"][0]["diagnostics"].startswith("Bundle.entry[3]: ")
    assert requests.get(base + "Observation?_count=50").json()["entry"] == before


def test_each_entry_of_a_batch_stands_alone(base):
    entries = (
        entry("POST", "Observation", lab(status="done")),
        entry("POST", "Observation", lab()),
        entry("GET", "Patient/X"),
    )
    response = post(base, "batch", *entries)
    assert statuses(response)[1:] == [201, 404]
    assert response.json()["entry"][0]["response"]["outcome"]["resourceType"] == "OperationOutcome"
    assert stored(base, response, 1)["status"] == "final"


def test_other_bundles_are_refused(base):
    assert post(base, "collection").status_code == requests.post(base, json=lab()).status_code == 400


@pytest.mark.slow
def test_synthea_bundles_load_as_they_are(base, samples):
    for path in sorted((samples / "fhir" / "synthea").glob("*.json")):
        response = requests.post(base, data=path.read_bytes())
        assert response.status_code == 200, response.text
        types = [each["resource"]["resourceType"] for each in json.loads(path.read_bytes())["entry"]]
        person = stored(base, response, types.index("Patient"))["id"]
        found = requests.get(f"{base}Observation?patient={person}&_summary=count").json()["total"]
        assert found == types.count("Observation") > 0
