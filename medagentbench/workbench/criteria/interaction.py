"""The criterion on what the agent asked of a simulator."""

import re
from fnmatch import fnmatchcase
from typing import Annotated, Literal
from urllib.parse import parse_qsl, unquote

from pydantic import BeforeValidator, Field

from medagentbench.workbench.criteria.criterion import Count, Criterion, Finding, Work, counted
from medagentbench.workbench.evidence import AGENT, Event
from medagentbench.workbench.sandboxes.kinds import KINDS, type_named

_PLACEHOLDER = re.compile(r"\{\w+\}")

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
    simulator: Simulator | None = Field(default=None, description=f"Its id, or its type: {', '.join(KINDS)}.")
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

    async def check(self, work: Work) -> Finding:
        matches = [event.id for event in work.events if self._matches(event)]
        wanted = " ".join(filter(None, [self.simulator, self.method, self.path, "request"]))
        answered = f" answered with {self.status}" if self.status else ""
        return Finding(*counted(len(matches), self.count, wanted + answered), matches)

    def _matches(self, event: Event) -> bool:
        return (
            event.actor == AGENT
            and self.simulator in (None, event.simulator)
            and self.method in (None, event.method)
            and self.status in (None, event.status)
            and (self.path is None or _path_matches(self.path, event))
        )


def _path_matches(pattern: str, event: Event) -> bool:
    (wanted, wanted_query), (path, query) = _split(_PLACEHOLDER.sub("*", pattern)), _split(event.path)
    wanted = wanted.removeprefix(f"{KINDS[event.simulator].route}/")
    return fnmatchcase(path, wanted) and all(
        any(name == wanted_name and fnmatchcase(value, wanted_value) for name, value in query)
        for wanted_name, wanted_value in wanted_query
    )


def _split(target: str) -> tuple[str, list[tuple[str, str]]]:
    path, _, query = target.partition("?")
    return unquote(path).strip("/"), parse_qsl(query)
