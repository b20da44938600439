"""A CDS service on loopback whose answers a test sets, and the cards and contexts that tests share.

with CdsService() as service:
    service.offer("greeter", "patient-view", {"cards": [card("Hello")]})
"""

import asyncio
import inspect
import json
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tests.support.fhir_server import AppServer


class Received(NamedTuple):
    method: str
    path: str
    body: object
    token: str


class CdsService(AppServer):
    """An answer is JSON, a Starlette response, or a function of the request's body that gives either."""

    def __init__(self):
        super().__init__(self._answer)
        self.services = []
        self.answers = {"/cds-services": {"services": self.services}}
        self.received = []

    @property
    def discovery_url(self):
        return f"{self.address}/cds-services"

    def offer(self, service_id, hook, answer, **entry):
        self.services.append({"id": service_id, "hook": hook, "description": service_id, **entry})
        self.answers[f"/cds-services/{service_id}"] = answer

    def bodies(self, path):
        return [request.body for request in self.received if request.path == f"/cds-services/{path}"]

    async def _answer(self, scope, receive, send):
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        body = json.loads(await request.body() or "null")
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        self.received.append(Received(scope["method"], scope["path"], body, token))
        answer = self.answers.get(scope["path"], Response("Not Found", 404))
        answer = answer(body) if inspect.isfunction(answer) else answer
        answer = await answer if inspect.isawaitable(answer) else answer
        await (answer if isinstance(answer, Response) else JSONResponse(answer))(scope, receive, send)


async def hang(_):
    await asyncio.Event().wait()


PATIENT = {"resourceType": "Patient", "id": "p1", "name": [{"family": "Okafor", "given": ["Ines"]}]}
ALLERGY = {
    "resourceType": "AllergyIntolerance",
    "id": "a1",
    "patient": {"reference": "Patient/p1"},
    "code": {"text": "Penicillin"},
}
VIEW = {"userId": "Practitioner/dr1", "patientId": "p1"}


def order(drug="Lisinopril", **fields):
    return {
        "resourceType": "MedicationRequest",
        "status": "active",
        "intent": "order",
        "subject": {"reference": "Patient/p1"},
        "medicationCodeableConcept": {"text": drug},
        **fields,
    }


def drafting(*orders, **context):
    bundle = {"resourceType": "Bundle", "type": "collection", "entry": [{"resource": each} for each in orders]}
    selections = [f"{each['resourceType']}/{each['id']}" for each in orders]
    return VIEW | {"draftOrders": bundle, "selections": selections} | context


def create(resource):
    return {"type": "create", "description": "Order it", "resource": resource}


def suggestion(uuid, *actions):
    return {"uuid": uuid, "label": f"Do {uuid}", "actions": list(actions)}


def card(summary="Advice", *suggestions, **fields):
    choices = {"selectionBehavior": "at-most-one", "suggestions": list(suggestions)} if suggestions else {}
    return {"summary": summary, "indicator": "info", "source": {"label": "Test"}, **choices, **fields}


def benchmark_file(criteria, triggers=(), instruction="See the patient", **config):
    """The text of a one-task benchmark over a chart, a payer and a CDS simulator with that config."""
    payer = {
        "plans": [{"id": "gold"}],
        "members": [{"memberId": "M1", "name": "Ines Okafor", "planId": "gold"}],
        "rules": [{"cptCodes": ["72148"], "decision": "approved"}],
    }
    configs = {"FHIR": {}, "Payer": payer, "CDS": config}
    environment = {
        "name": "Clinic",
        "simulators": [{"name": kind, "type": kind, "config": each} for kind, each in configs.items()],
        "datasets": [{"name": "Chart", "resources": [PATIENT, ALLERGY]}],
    }
    evals = [{"name": f"Check {number}", "criterion": each} for number, each in enumerate(criteria)]
    task = {"name": "Task", "instruction": instruction, "triggers": list(triggers), "evals": evals}
    return json.dumps({"format": 1, "name": "CDS", "environment": environment, "tasks": [task]})
