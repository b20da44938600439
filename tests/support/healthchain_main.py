"""A healthchain service, for a virtual environment of its own. It prints its discovery URL.

Its cards are made from prefetch alone. healthchain lists no prefetch templates by itself, so with `--templates` they
are added to its discovery document.
"""

import socket
import sys

import uvicorn
from healthchain.gateway import CDSHooksService, HealthChainAPI
from healthchain.gateway.cds import CDSHooksConfig
from healthchain.models.responses.cdsresponse import CDSResponse

TEMPLATES = {
    "patient": "Patient/{{context.patientId}}",
    "allergies": "AllergyIntolerance?patient={{context.patientId}}",
}


class Service(CDSHooksService):
    def handle_discovery(self):
        document = super().handle_discovery()
        for service in document.services:
            service.prefetch = TEMPLATES if "--templates" in sys.argv else None
        return document


cds = Service(CDSHooksConfig(discovery_path="/cds-services"), use_events=False)


def advice(summary):
    return CDSResponse(cards=[{"summary": summary, "indicator": "info", "source": {"label": "healthchain"}}])


@cds.hook("patient-view", id="greeting")
def greet(request):
    return advice(f"Now seeing {request.prefetch['patient']['name'][0]['family']}")


@cds.hook("order-select", id="allergies")
def list_allergies(request):
    return advice(f"Allergic to {request.prefetch['allergies']['entry'][0]['resource']['code']['text']}")


app = HealthChainAPI(enable_events=False)
app.register_service(cds)
listener = socket.create_server(("127.0.0.1", 0))
print(f"http://127.0.0.1:{listener.getsockname()[1]}/cds/cds-services", flush=True)
sys.stdout = sys.stderr
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
