"""The EHR as an authored task offers it: `fhir_search` and the rest, which answer as its REST API does.

The plain `search`, `read`, `create` and `update` work too, so that one agent can play a suite and a benchmark file.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import quote

from medagentbench.core.simulator import BadArguments, Request, Tool, ToolResult, ToolSpec
from medagentbench.fhir.address import target_of
from medagentbench.fhir.codec import dumps, loads
from medagentbench.simulators.ehr.simulator import EhrSimulator
from medagentbench.simulators.ehr.tools import CREATE, READ, SEARCH, UPDATE
from medagentbench.simulators.fields import Json


class AuthoredEhr(EhrSimulator):
    def tools(self) -> Sequence[Tool]:
        return [
            self._tool(SEARCH, partial(self._get, "query")),
            self._tool(READ, partial(self._get, "reference")),
            self._tool(CREATE, partial(_write, "POST")),
            self._tool(UPDATE, partial(_write, "PUT")),
            *(tool._replace(listed=False) for tool in super().tools()),
        ]

    def _tool(self, spec: ToolSpec, request_for: Callable[[Json], Request]) -> Tool:
        async def run(arguments: Json) -> ToolResult:
            status, text, *_ = await self.send(request_for(arguments))
            return ToolResult(text) if status < 400 else ToolResult(f"Error {status}: {text}", is_error=True)

        return Tool(replace(spec, name=f"fhir_{spec.name}"), run)

    def _get(self, name: str, arguments: Json) -> Request:
        if not isinstance(address := arguments[name], str):
            raise BadArguments(f"{name} must be a string")
        address = address.strip()
        url = address if address.lower().startswith(("http:", "https:")) else self.base + address
        if (target := target_of(url, self.base)) is None:
            raise BadArguments(f"{name} is outside the FHIR server, so it was not sent. Start it with a resource type")
        return Request("GET", target)


def _write(method: str, arguments: Json) -> Request:
    resource = arguments["resource"]
    try:
        resource = loads(resource) if isinstance(resource, str) else resource
        parts = [resource["resourceType"], resource["id"]] if method == "PUT" else [resource["resourceType"]]
    except (ValueError, KeyError, TypeError):
        needed = "a resourceType and an id" if method == "PUT" else "a resourceType"
        raise BadArguments(f"resource must be a JSON object with {needed}") from None
    return Request(method, "/".join(quote(str(part), safe="") for part in parts), dumps(resource).encode())
