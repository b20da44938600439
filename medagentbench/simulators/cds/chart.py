"""The session's EHR as the CDS simulator sees it."""

from typing import NamedTuple

from medagentbench.core.simulator import Request, Simulator
from medagentbench.errors import EhrError
from medagentbench.fhir.codec import dumps, loads
from medagentbench.simulators.cds.access import ServiceAccess
from medagentbench.simulators.fields import Json

CDS = "cds"
"""The actor of what the simulator asks of the EHR: a prefetch, or the actions of a suggestion."""


class Chart(NamedTuple):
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


def diagnostics(outcome: Json) -> str:
    return "; ".join(issue.get("diagnostics", "") for issue in outcome.get("issue", ()))
