"""The one interface to charts, whether they are generated, stored or remote.

    overlay = ehr.overlay(now)
    page = await overlay.get("Observation?patient=S1&code=K")

A *target* is what follows the base in a URL, as a client typed it and so perhaps not percent-encoded:
`Patient/1`, `Observation?code=K`, or `?_getpages=…` for a `next` link.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import NamedTuple, Protocol

from medagentbench.fhir.resource import Resource

EMBEDDED_BASE = "http://localhost:8080/fhir/"


class Response(NamedTuple):
    status: int
    text: str


class Ehr(Protocol):
    @property
    def base(self) -> str:
        """The address that links in its pages start with, ending in a slash."""

    async def get(self, target: str) -> Response:
        """Answer as a FHIR server would. A bad request is a response; only an outage raises `EhrError`."""

    async def find(self, target: str) -> list[Resource]:
        """Every match of a search, in page order and from all its pages. Callers must not change them.

        Raises `FhirError` if the search is refused, and `EhrError` on an outage.
        """

    def overlay(self, now: datetime | None = None) -> "Overlay":
        """A private, writable view. `now` stamps its pages and writes, in place of the clock."""

    async def close(self) -> None:
        """Let go of connections. A later request opens them again."""


class Overlay(Ehr, Protocol):
    """Writes are kept as given (callers validate first), seen by later reads, and never reach the charts beneath."""

    @property
    def written(self) -> Sequence[Resource]:
        """The current version of each resource that was created or updated here."""

    def follow(self, now: Callable[[], datetime]) -> None:
        """Stamp later pages and writes by this clock."""

    def at(self, base: str) -> "Overlay":
        """The same records and writes, with the links of its pages at another address."""

    def atomic(self) -> AbstractContextManager[None]:
        """If the block raises, its writes are undone. Nothing else may use the overlay meanwhile."""

    async def new_id(self, resource_type: str) -> str:
        """Reserve an id, for a resource that others must refer to before `update` stores it."""

    async def create(self, resource: Resource) -> Resource:
        """Store it under a new id, the same one each time the episode is played, and return it as stored."""

    async def update(self, resource: Resource) -> Resource:
        """Store it under its own id, as the next version if that id exists, and return it as stored."""

    async def delete(self, resource_type: str, resource_id: str) -> None: ...
