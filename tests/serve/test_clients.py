"""Two independent FHIR clients against the server."""

import pytest
from fhirclient.client import FHIRClient
from fhirclient.models.observation import Observation
from fhirclient.models.patient import Patient
from fhirpy import SyncFHIRClient
from fhirpy.base.exceptions import OperationOutcome, ResourceNotFound

from tests.support.lab_records import lab

NEWEST_FIRST = [str(day) for day in range(25, 0, -1)]


def test_fhirpy(base):
    client = SyncFHIRClient(base[:-1])
    search = client.resources("Observation").search(patient="S1", code="K").sort("-date").limit(10)
    assert [resource.id for resource in search.fetch_all()] == NEWEST_FIRST
    assert search.count() == 25
    assert client.reference("Patient", "S2").to_resource().get_by_path("name.0.family") == "Müller"

    created = client.resource("Observation", **lab())
    created.save()
    assert search.first().id == created.id
    created["status"] = "amended"
    created.save()
    assert client.get("Observation", created.id)["meta"]["versionId"] == "2"
    created.delete()
    with pytest.raises(ResourceNotFound):
        client.get("Observation", created.id)
    with pytest.raises(OperationOutcome):
        client.resource("Observation", **lab(status="done")).save()


def test_fhirclient(base):
    server = FHIRClient(settings={"app_id": "test", "api_base": base}).server
    assert server.capabilityStatement.fhirVersion == "4.0.1"
    search = Observation.where({"patient": "S1", "code": "K", "_sort": "-date", "_count": "10"})
    assert [resource.id for resource in search.perform_resources_iter(server)] == NEWEST_FIRST
    assert Patient.read("S2", server).name[0].family == "Müller"

    created = Observation.read(Observation(lab()).create(server)["id"], server)
    assert next(search.perform_resources_iter(server)).id == created.id
    created.status = "amended"
    assert created.update()["meta"]["versionId"] == "2"
    created.delete()
    assert next(search.perform_resources_iter(server)).id == "25"
