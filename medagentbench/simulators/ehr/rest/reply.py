"""What the FHIR API answers with, whichever web framework carries it."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from medagentbench.fhir.render import render
from medagentbench.fhir.resource import FhirError

FHIR_JSON = "application/fhir+json"


class Reply(NamedTuple):
    status: int
    text: str
    headers: Mapping[str, str] = MappingProxyType({})


def refusal(error: FhirError) -> Reply:
    return Reply(error.status, render(error.outcome()))
