import json

import pytest

from medagentbench.ehr.embedded import LocalEhr
from medagentbench.ehr.memory_source import MemorySource
from medagentbench.simulators.cds.config import CdsConfig
from medagentbench.simulators.cds.simulator import CdsSimulator
from medagentbench.simulators.ehr.simulator import EhrSettings, EhrSimulator
from medagentbench.simulators.fields import parse
from tests.simulators.sessions import ask, session_of
from tests.support.cds_service import ALLERGY, PATIENT, VIEW, CdsService, order

RECORDS = [PATIENT, ALLERGY, order("Warfarin", id="m1"), {"resourceType": "Practitioner", "id": "dr1"}]


class Clinic:
    """A CDS simulator over a small chart."""

    def __init__(self, with_chart=True, records=RECORDS, options=None, allowed_hosts=(), **config):
        self.overlay = LocalEhr(MemorySource(records)).overlay()
        ehr = EhrSimulator(self.overlay, EhrSettings()) if with_chart else None
        cds = CdsSimulator(parse(CdsConfig, config), ehr, allowed_hosts=allowed_hosts, **options or {})
        self.session = session_of(*filter(None, [ehr]), cds)

    async def send(self, method, target, body=None):
        return await ask(self.session, method, target, body)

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
