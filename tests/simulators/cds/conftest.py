import json
from itertools import count

import pytest

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.memory_source import MemorySource
from medagentbench.simulators.cds.chart import Chart
from medagentbench.simulators.cds.config import CdsConfig
from medagentbench.simulators.cds.simulator import Cds
from medagentbench.simulators.ehr.rest.api import FhirApi
from medagentbench.simulators.exchange import Request, parse
from tests.support.cds_service import ALLERGY, PATIENT, VIEW, CdsService, order

RECORDS = [PATIENT, ALLERGY, order("Warfarin", id="m1"), {"resourceType": "Practitioner", "id": "dr1"}]


class Clinic:
    """A CDS simulator over a small chart."""

    def __init__(self, allowed_hosts=(), with_chart=True, **config):
        self.overlay = LocalEhr(MemorySource(RECORDS)).overlay()
        tokens = (f"secret-{number}-token" for number in count())
        chart = Chart(FhirApi(self.overlay), lambda: "http://127.0.0.1/fhir/", lambda _: next(tokens))
        self.cds = Cds(parse(CdsConfig, config), chart if with_chart else None, allowed_hosts)

    async def send(self, method, target, body=None):
        return await self.cds.handle(Request(method, target, body))

    async def register(self, url):
        return await self.send("POST", "services", {"discovery_url": url})

    async def fire(self, hook="patient-view", context=VIEW):
        return await self.send("POST", f"hooks/{hook}", {"context": context})

    async def feedback(self, card, outcome, *suggestions, **fields):
        accepted = {"acceptedSuggestions": [{"id": uuid} for uuid in suggestions]} if suggestions else {}
        return await self.send("POST", "feedback", {"card": card, "outcome": outcome, **accepted, **fields})

    async def drugs(self):
        return sorted(
            each["medicationCodeableConcept"]["text"] for each in await self.overlay.find("MedicationRequest")
        )


@pytest.fixture
def clinic():
    return Clinic


@pytest.fixture
def service():
    with CdsService() as running:
        yield running


@pytest.fixture
def sample(samples):
    return lambda name: json.loads(next((samples / "cds").glob(f"{name}*.json")).read_text())
