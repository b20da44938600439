"""What happened in a playground. Criteria, the judge and people all read these same events."""

from typing import Any

from pydantic import Field

from medagentbench.simulators.fields import Data

AGENT = "agent"
SERVICE = "service"


class Event(Data):
    """One request to a sandbox, with its reply. Headers, and so credentials, are never kept."""

    id: str = Field(description="ev_1, ev_2… in the order of its playground.")
    sandbox_id: str
    simulator: str
    actor: str = Field(description="Who asked: `agent`, or someone else, such as a service that the agent called.")
    method: str
    path: str
    status: int
    request: Any = None
    response: Any = None
    resources: list[str] = Field(default=[], description="The FHIR resources that it read or changed.")
    details: dict[str, Any] | None = None
    time: str
