"""A session's exchanges as people, the judge and saved runs see them: numbered, and with their JSON parsed."""

import json
from collections.abc import Callable
from itertools import count
from typing import Any

from pydantic import Field

from medagentbench.core import events as log
from medagentbench.core.session import Session
from medagentbench.fhir.codec import loads
from medagentbench.simulators.cds.chart import CDS
from medagentbench.simulators.fields import Data, Json, new_id, timestamp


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


def watch(session: Session, keep: Callable[[Json], None]) -> dict[str, str]:
    """Give `keep` each exchange as an `Event`, before its reply is sent. Returns an id for each simulator, by name."""
    ids = {simulator.name: new_id("sbx") for simulator in session.simulators}
    numbers = count(1)

    def listen(event: log.Event) -> None:
        # What accepting a card does to the chart is shown with the feedback that accepted it.
        if isinstance(event, log.Exchange) and event.actor != CDS:
            keep(_spelled(event, f"ev_{next(numbers)}", ids[event.simulator]))

    session.listeners.append(listen)
    return ids


def exchange_in(event: Json) -> log.Exchange:
    return log.Exchange(
        simulator=event["simulator"],
        method=event["method"],
        path=event["path"],
        status=event["status"],
        request=json.dumps(event.get("request")),
        response=json.dumps(event.get("response")),
        actor=event["actor"],
        resources=tuple(event["resources"]),
        details=event.get("details"),
    )


def _spelled(exchange: log.Exchange, event_id: str, sandbox_id: str) -> Json:
    event = {
        "id": event_id,
        "sandboxId": sandbox_id,
        "simulator": exchange.simulator,
        "actor": exchange.actor,
        "method": exchange.method,
        "path": exchange.path,
        "status": exchange.status,
        "request": readable(exchange.request),
        "response": readable(exchange.response),
        "resources": list(exchange.resources),
        "details": exchange.details,
        "time": timestamp(),
    }
    return {name: value for name, value in event.items() if value is not None}


def readable(body: str) -> Any:
    """JSON as its value, other text as it is, and nothing as None."""
    try:
        return loads(body)
    except ValueError:
        return body or None
