"""The criterion on what the agent asked of a simulator."""

import re
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self
from urllib.parse import parse_qsl, unquote

from pydantic import BeforeValidator, Field, model_validator

from medagentbench.core.events import AGENT, Exchange
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.grading.criteria.criterion import Count, Criterion, Finding, counted
from medagentbench.grading.criteria.facts import Attempt, records_of
from medagentbench.simulators.cds.operations import operations_for
from medagentbench.simulators.kinds import ROUTES, type_named
from medagentbench.simulators.payer.operations import OPERATIONS

_PLACEHOLDER = re.compile(r"\{\w+\}")
_FIRST_STEPS = {*RESOURCE_TYPES, *(each.path.partition("/")[0] for each in (*OPERATIONS, *operations_for(())))}
_NEAR = 0.85

Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda word: word.strip().upper() if isinstance(word, str) else word),
]


def is_simulator_id(name: object) -> bool:
    return isinstance(name, str) and name.startswith("sim_")


Simulator = Annotated[str, BeforeValidator(lambda name: name if is_simulator_id(name) else type_named(name))]


class Interaction(Criterion):
    """The agent made such a request. What is left out may be anything."""

    type: Literal["interaction"]
    simulator: Simulator | None = Field(default=None, description=f"Its id, or its type: {', '.join(ROUTES)}.")
    method: Method | None = None
    path: str | None = Field(
        default=None,
        max_length=1000,
        description="Within the simulator, such as /prior-auths/* or /Observation?code=K. `*` stands for anything.",
    )
    status: int | None = Field(default=None, ge=100, le=599)
    count: Count = None

    @property
    def needs(self) -> str | None:
        return self.simulator

    @model_validator(mode="after")
    def _is_no_slip(self) -> Self:
        """An agent may be watched for a route that doesn't exist, but a near miss would decide for every agent."""
        if self.path is None or (self.status or 0) >= 400:
            return self
        steps = split_path(self.path)[0].split("/")
        if steps[0] in ("http:", "https:", "v1", "sandboxes"):
            raise ValueError("path: give only what follows the simulator's URL, such as /Patient or /prior-auths")
        first = steps[1] if steps[1:] and steps[0] in ROUTES.values() else steps[0]
        if "*" in first or "{" in first or first in _FIRST_STEPS:
            return self
        known = {step.lower(): step for step in _FIRST_STEPS}
        if near := get_close_matches(first.lower(), known, 2, _NEAR):
            meant = " or ".join(known[step] for step in near)
            raise ValueError(f"path: there is no route {first}. Write {meant}, or give the status 404")
        return self

    def check(self, attempt: Attempt) -> Finding:
        matches = {name: each for name, each in attempt.exchanges.items() if self._matches(each)}
        wanted = " ".join(filter(None, [self.simulator, self.method, self.path, "request"]))
        answered = f" answered with {self.status}" if self.status else ""
        names_a_write = self.path and self.method not in (None, "GET")
        changed = [name for each in matches.values() for name in records_of(each)] if names_a_write else []
        return Finding(*counted(len(matches), self.count, wanted + answered), list(matches), changed)

    def _matches(self, exchange: Exchange) -> bool:
        return (
            exchange.actor == AGENT
            and self.simulator in (None, exchange.simulator)
            and self.method in (None, exchange.method)
            and self.status in (None, exchange.status)
            and (self.path is None or _path_matches(self.path, exchange))
        )


def _path_matches(pattern: str, exchange: Exchange) -> bool:
    (wanted, wanted_query), (path, query) = split_path(_PLACEHOLDER.sub("*", pattern)), split_path(exchange.path)
    wanted = wanted.removeprefix(f"{ROUTES[exchange.simulator]}/")
    return fnmatchcase(path, wanted) and all(
        any(name == wanted_name and fnmatchcase(value, wanted_value) for name, value in query)
        for wanted_name, wanted_value in wanted_query
    )


def split_path(target: str) -> tuple[str, list[tuple[str, str]]]:
    path, _, query = target.partition("?")
    return unquote(path).strip("/"), parse_qsl(query)
