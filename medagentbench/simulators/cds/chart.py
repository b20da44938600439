"""The session's EHR as the CDS simulator sees it."""

from collections.abc import Callable
from typing import NamedTuple

from medagentbench.core.simulator import Request, Simulator
from medagentbench.errors import EhrError
from medagentbench.fhir.codec import dumps, loads
from medagentbench.simulators.cds.access import ServiceAccess
from medagentbench.simulators.ehr.rest.api import FhirApi
from medagentbench.simulators.exchange import Json

TOKEN_SECONDS = 300
CDS = "cds"
"""The actor of what the simulator asks of the EHR: a prefetch, or the actions of a suggestion."""


class SessionChart(NamedTuple):
    ehr: Simulator
    access: ServiceAccess

    async def ask(self, method: str, target: str, body: Json | None = None) -> tuple[int, Json]:
        base = self.access.fhir_base if self.access.address else None
        request = Request(method, target, dumps(body).encode() if body else b"", base=base, actor=CDS)
        # A prefetch is logged with its hook.
        response = await (self.ehr.respond if method == "GET" else self.ehr.send)(request)
        if response.status >= 500:
            raise EhrError(f"The EHR answered {response.status} to {method} {target}")
        return response.status, loads(response.text)

    def access_for(self, service_id: str) -> Json:
        return self.access.grant(service_id)


class Chart(NamedTuple):
    api: FhirApi
    url: Callable[[], str]  # Where a service reaches it, ending in a slash. It may get its port late.
    grant: Callable[[int], str]  # Makes a token that can read it, and do nothing else, for that many seconds.

    async def ask(self, method: str, target: str, body: Json | None = None) -> tuple[int, Json]:
        reply = await self.api.handle(method, target, dumps(body).encode() if body else b"", base=self.url())
        if reply.status >= 500:
            raise EhrError(f"The FHIR sandbox answered {reply.status} to {method} {target}")
        return reply.status, loads(reply.text)

    def access_for(self, service_id: str) -> Json:
        authorization = {
            "access_token": self.grant(TOKEN_SECONDS),
            "token_type": "Bearer",
            "expires_in": TOKEN_SECONDS,
            "scope": "user/*.read",
            "subject": service_id,
        }
        return {"fhirServer": self.url().removesuffix("/"), "fhirAuthorization": authorization}


def diagnostics(outcome: Json) -> str:
    return "; ".join(issue.get("diagnostics", "") for issue in outcome.get("issue", ()))
