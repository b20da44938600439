"""Small, valid records for tests of HTTP clients and servers."""

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.memory_source import MemorySource


def patient(mrn, family="Okafor"):
    return {"resourceType": "Patient", "id": mrn, "identifier": [{"value": mrn}], "name": [{"family": family}]}


def lab(when="2023-11-13T09:00:00+00:00", code="K", subject="Patient/S1", **fields):
    return {
        "resourceType": "Observation",
        "status": "final",
        "code": {"coding": [{"system": "http://loinc.org", "code": code}]},
        "subject": {"reference": subject},
        "effectiveDateTime": when,
        "valueQuantity": {"value": 4.1, "unit": "mmol/L"},
        **fields,
    }


def small_ehr():
    """Two patients. S1 has 25 potassium results, where id N is on day N of October 2023."""
    labs = [lab(f"2023-10-{day:02}T08:00:00+00:00", id=str(day)) for day in range(1, 26)]
    return LocalEhr(MemorySource([patient("S1"), patient("S2", "Müller"), *labs]))


def ids_in(page):
    return [entry["resource"]["id"] for entry in page.get("entry", [])]


def next_link(page):
    return next((link["url"] for link in page["link"] if link["relation"] == "next"), None)
