"""A CDS service for cds-allergy.yaml: on order-sign, it warns of a drug that the patient is allergic to."""

import argparse
import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

from allergies import allergen_in, resources
from own_program import run

SERVICE = {
    "id": "allergy-check",
    "hook": "order-sign",
    "description": "Warns of drug allergies",
    "prefetch": {"allergies": "AllergyIntolerance?patient={{context.patientId}}&clinical-status=active"},
}


def warning(summary):
    return {"summary": summary, "indicator": "critical", "source": {"label": "Allergy check"}}


def careful(request):
    allergies = resources(request["prefetch"]["allergies"])
    allergens = [allergen_in(order, allergies) for order in resources(request["context"]["draftOrders"])]
    return [warning(f"The patient is allergic to {allergen}") for allergen in allergens if allergen]


MANNERS = {"careful": careful, "noisy": lambda _: [warning("Possible allergy")], "silent": lambda _: []}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer({"services": [SERVICE]})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.answer({"cards": self.server.advise(request)})

    def answer(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--manner", choices=MANNERS, default="careful")
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.advise = MANNERS[parser.parse_args().manner]
    Thread(target=server.serve_forever, daemon=True).start()
    registration = {"discovery_url": f"http://127.0.0.1:{server.server_port}/cds-services"}
    run(Path(__file__).with_name("cds-allergy.yaml"), lambda call, _: call("cds/services", registration))
