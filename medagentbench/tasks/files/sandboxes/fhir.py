"""The EHR: a private overlay on the environment's charts, so starting one copies nothing."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal
from urllib.parse import quote

from pydantic import BeforeValidator, model_validator

from medagentbench.core.simulator import BadArguments, Tool, ToolSpec
from medagentbench.errors import EhrError
from medagentbench.fhir.address import target_of
from medagentbench.fhir.codec import dumps, loads, loads_rendered
from medagentbench.fhir.resource import reference_to
from medagentbench.simulators.ehr.rest.api import FhirApi
from medagentbench.simulators.ehr.rest.reply import FHIR_JSON
from medagentbench.simulators.ehr.tools import CREATE, READ, SEARCH, UPDATE
from medagentbench.simulators.exchange import Fields, Json
from medagentbench.tasks.files.sandboxes.sandbox import Answer, Call, Sandbox

if TYPE_CHECKING:
    from medagentbench.tasks.files.playground import Playground


class FhirConfig(Fields):
    """Its records come from the environment's datasets."""

    version: Annotated[Literal["R4", "4.0.1"], BeforeValidator(lambda name: str(name).upper())] = "R4"

    @model_validator(mode="before")
    @classmethod
    def _holds_no_records(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.keys().isdisjoint(["resources", "bundle", "patients"]):
            raise ValueError("a FHIR simulator holds no records. Put them in a dataset, and link that with addDataset")
        return given


def _named(spec: ToolSpec) -> ToolSpec:
    return replace(spec, name=f"fhir_{spec.name}")


class FhirSandbox(Sandbox):
    type = "FHIR"
    route = "fhir"
    config_model = FhirConfig
    media_type = FHIR_JSON

    def __init__(self, playground: "Playground", config: FhirConfig) -> None:
        super().__init__(playground, config)
        self.overlay = playground.world.charts.overlay(playground.world.now)
        self.api = FhirApi(self.overlay)

    async def answer(self, call: Call) -> Answer:
        status, text, headers = await self.api.handle(call.method, call.target, call.body, call.headers, call.base)
        if status == 503:
            raise EhrError(f"The charts could not be read: {text}")
        touched = _resources_in(loads_rendered(text)) if text and status < 300 else []
        if call.method == "DELETE" and status < 300:
            touched = [call.target.partition("?")[0]]
        return Answer(status, text, headers, touched)

    def tools(self) -> list[Tool]:
        return [
            self.tool(_named(SEARCH), partial(self._get, "query")),
            self.tool(_named(READ), partial(self._get, "reference")),
            self.tool(_named(CREATE), partial(_write, "POST")),
            self.tool(_named(UPDATE), partial(_write, "PUT")),
        ]

    def _get(self, name: str, arguments: Json) -> Call:
        if not isinstance(address := arguments[name], str):
            raise BadArguments(f"{name} must be a string")
        base, address = self.overlay.base, address.strip()
        target = target_of(address if address.lower().startswith(("http:", "https:")) else base + address, base)
        if target is None:
            raise BadArguments(f"{name} is outside the FHIR server, so it was not sent. Start it with a resource type")
        return Call("GET", target)


def _write(method: str, arguments: Json) -> Call:
    resource = arguments["resource"]
    try:
        resource = loads(resource) if isinstance(resource, str) else resource
        parts = [resource["resourceType"], resource["id"]] if method == "PUT" else [resource["resourceType"]]
    except (ValueError, KeyError, TypeError):
        needed = "a resourceType and an id" if method == "PUT" else "a resourceType"
        raise BadArguments(f"resource must be a JSON object with {needed}") from None
    return Call(method, "/".join(quote(str(part), safe="") for part in parts), dumps(resource).encode())


def _resources_in(body: Any) -> list[str]:
    if body.get("resourceType") != "Bundle":
        return [reference_to(body)] if "id" in body else []
    found = []
    for entry in body.get("entry", ()):
        if location := entry.get("response", {}).get("location"):
            found.append("/".join(location.partition("/_history")[0].split("/")[-2:]))
        else:
            found += _resources_in(entry.get("resource", {}))
    return found
