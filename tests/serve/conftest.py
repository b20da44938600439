import pytest

from tests.support.fhir_server import FhirServer
from tests.support.lab_records import small_ehr


@pytest.fixture
def ehr():
    return small_ehr()


@pytest.fixture
def server(ehr):
    with FhirServer(ehr) as server:
        yield server


@pytest.fixture
def base(server):
    return server.base
