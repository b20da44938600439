import json
import socket
from urllib.parse import urlsplit

import pytest
import requests

from medagentbench.fhir.validation import check_r4
from tests.support.lab_records import ids_in, lab, next_link

SAMPLE_VALUES = {"date": "2023", "quantity": "1"}


def reason(response):
    return response.status_code, response.json()["issue"][0]["diagnostics"]


def test_a_client_pages_at_the_address_that_it_used(base):
    base = base.replace("127.0.0.1", "localhost")
    seen, url = [], base + "Observation?patient=S1&_count=10"
    while url:
        assert url.startswith(base[:-1])
        response = requests.get(url, allow_redirects=False)
        assert response.headers["Content-Type"] == "application/fhir+json;charset=utf-8"
        seen, url = seen + ids_in(response.json()), next_link(response.json())
    assert seen == [str(day) for day in range(1, 26)]


def test_links_follow_a_proxys_headers_if_they_are_an_address(base):
    proxied = {"X-Forwarded-Proto": "https", "X-Forwarded-Host": "ehr.example", "X-Forwarded-Prefix": "/lab"}
    page = requests.get(base + "Patient", headers=proxied).json()
    assert page["entry"][0]["fullUrl"] == "https://ehr.example/lab/fhir/Patient/S1"
    assert requests.get(base + "Patient", headers={"Host": 'x", "y": "z'}).status_code == 400


def test_read(base):
    response = requests.get(base + "Patient/S2")
    assert ("Müller" in response.text, response.headers["ETag"]) == (True, 'W/"1"')
    head = requests.head(base + "Patient/S2")
    assert (head.status_code, head.content) == (200, b"")


def test_search_by_post_joins_the_query_and_the_form(base):
    page = requests.post(base + "Observation/_search?patient=S1", data={"date": "ge2023-10-24"}).json()
    assert ids_in(page) == ["24", "25"]
    assert requests.post(base + "Observation/_search", json={"date": "2023"}).status_code == 415


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [
        ("GET", "/", 404),
        ("GET", "/fhirx/Patient", 404),
        ("GET", "/fhir", 400),
        ("GET", "/fhir/Nothing", 404),
        ("GET", "/fhir/Observation&_format=json", 404),
        ("GET", "/fhir/Patient/nobody", 404),
        ("GET", "/fhir/Patient/S1/$everything", 400),
        ("GET", "/fhir/Patient?legal-sex=F", 400),
        ("PATCH", "/fhir/Patient/S1", 405),
        ("DELETE", "/fhir/", 400),
    ],
)
def test_every_refusal_is_an_operation_outcome(server, method, path, status):
    response = requests.request(method, server.address + path)
    assert (response.status_code, response.json()["resourceType"]) == (status, "OperationOutcome")


def test_the_capability_statement_is_valid_and_true(base):
    statement = requests.get(base + "metadata").json()
    check_r4(statement)
    assert statement["implementation"]["url"] == base[:-1]
    searches = []
    for resource in statement["rest"][0]["resource"]:
        if len(resource["searchParam"]) > 6 or resource["type"] == "Task":
            query = [f"{each['name']}={SAMPLE_VALUES.get(each['type'], 'x')}" for each in resource["searchParam"]]
            query += [f"_include={name}" for name in resource.get("searchInclude", [])]
            query += [f"_revinclude={name}" for name in resource.get("searchRevInclude", [])]
            searches += [{"request": {"method": "GET", "url": f"{resource['type']}?{each}"}} for each in query]
    answers = requests.post(base, json={"resourceType": "Bundle", "type": "batch", "entry": searches}).json()["entry"]
    assert len(answers) > 300
    assert {answer["response"]["status"] for answer in answers} == {"200 OK"}


def test_limits_are_refused_by_name(base):
    for size in (17_000, 500_000):
        assert reason(requests.get(base + "Patient?name=" + "x" * size)) == (
            414,
            "The URL is longer than the limit of 16 KB.",
        )
    status, text = reason(requests.post(base + "Observation", data=(b" " * 2**20 for _ in range(17))))
    assert (status, "16 MB" in text) == (413, True)
    status, text = reason(requests.post(base + "Observation", data="[" * 100_000))
    assert (status, "100 deep" in text) == (400, True)


def test_a_body_that_is_declared_too_large_is_refused_before_it_is_sent(base):
    with socket.create_connection(("127.0.0.1", urlsplit(base).port), timeout=10) as client:
        client.sendall(b"POST /fhir/Observation HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n\r\n")
        assert client.recv(12) == b"HTTP/1.1 413"


def test_a_body_saved_on_windows_is_read(base):
    body = json.dumps(lab(), indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    assert requests.post(base + "Observation", data=body).status_code == 201
