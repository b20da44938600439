"""A session over some simulators, asked as an HTTP client would ask it."""

import json
from datetime import UTC, datetime
from typing import NamedTuple

from medagentbench.core.session import FinishTool, Session
from medagentbench.core.simulator import Request, ToolSpec
from medagentbench.core.task import Task
from medagentbench.fhir.codec import loads

NOW = datetime(2025, 3, 4, 9, 30, tzinfo=UTC)


class Reply(NamedTuple):
    status: int
    body: dict
    details: dict | None
    resources: list[str]


def session_of(*simulators, now=NOW):
    return Session(Task("task", "task", "", now, ""), simulators, FinishTool(ToolSpec("finish", "", {}), json.dumps))


async def ask(session, method, target, body=None):
    """A request to the session's last simulator."""
    request = Request(method, target, b"" if body is None else json.dumps(body).encode())
    response = await session.send(session.simulators[-1], request)
    return Reply(response.status, loads(response.text), response.details, list(response.resources))
