"""What the FHIR API answers with, whichever web framework carries it."""

from medagentbench.core.simulator import Response
from medagentbench.fhir.render import render
from medagentbench.fhir.resource import FhirError

FHIR_JSON = "application/fhir+json"


def refusal(error: FhirError) -> Response:
    return Response(error.status, render(error.outcome()))
