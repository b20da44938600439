"""The workbench's live sessions and their records. The API calls a session a playground, and a simulator a sandbox."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from typing import NamedTuple

from medagentbench.agents.command import Addresses
from medagentbench.agents.outside import OutsideEpisode
from medagentbench.core.session import Session
from medagentbench.core.simulator import Request, Response, Simulator
from medagentbench.simulators.fields import Json, SimulatorError, new_id
from medagentbench.simulators.kinds import ROUTES
from medagentbench.tasks.files.clinic import Clinic
from medagentbench.tasks.files.events import watch
from medagentbench.workbench import records
from medagentbench.workbench.entities import PLAYGROUNDS, SANDBOXES
from medagentbench.workbench.store import EntityStore

ServeEpisode = Callable[[OutsideEpisode], AbstractContextManager[Addresses]]


class Sandbox(NamedTuple):
    id: str
    url: str
    playground_id: str
    simulator: Simulator
    through: Callable[[Simulator, Request], Awaitable[Response]]

    @property
    def route(self) -> str:
        return ROUTES[self.simulator.name]

    async def send(self, request: Request) -> Response:
        return await self.through(self.simulator, request)


@dataclass(eq=False)
class Playground:
    id: str
    session: Session
    sandboxes: list[Sandbox]
    secret_urls: Json = field(default_factory=dict)  # Each is a credential, and so is never stored.
    serving: ExitStack = field(default_factory=ExitStack)

    @property
    def links(self) -> list[records.SandboxLink]:
        return [records.SandboxLink(id=each.id, type=each.simulator.name, url=each.url) for each in self.sandboxes]


class Playgrounds:
    def __init__(self, store: EntityStore) -> None:
        self.address = ""  # This and `serve` are set by the web server.
        self.serve: ServeEpisode | None = None
        self.sandboxes: dict[str, Sandbox] = {}  # Those that take requests.
        self._store = store
        self._live: dict[str, Playground] = {}
        self._settling: set[asyncio.Task[None]] = set()

    def open(self, played: Session | OutsideEpisode, environment_id: str | None, task_run_id: str | None) -> Playground:
        playground_id = new_id(PLAYGROUNDS.prefix)
        session = played if isinstance(played, Session) else played.session
        ids = watch(session, lambda event: self._store.database.add_event(playground_id, event))
        playground = Playground(playground_id, session, [])
        for simulator in session.simulators:
            if route := ROUTES.get(simulator.name):
                url = f"{self.address}/sandboxes/{ids[simulator.name]}/{route}/"
                playground.sandboxes.append(Sandbox(ids[simulator.name], url, playground_id, simulator, played.send))
        with self._store.transaction():
            owners = {"environment_id": environment_id, "task_run_id": task_run_id}
            self._store.save(records.Playground(id=playground_id, sandboxes=playground.links, **owners))
            for link in playground.links:
                self._store.save(records.Sandbox(**dict(link), playground_id=playground_id))
        if self.serve and isinstance(played, OutsideEpisode):
            addresses = playground.serving.enter_context(self.serve(played))
            playground.secret_urls = {"mcpUrl": addresses.mcp_url, "portalUrl": addresses.portal_url}
        self._live[playground_id] = playground
        self.sandboxes |= {each.id: each for each in playground.sandboxes}
        return playground

    def create(self, clinic: Clinic, environment_id: str) -> Json:
        """One for authoring, which has no task."""
        session = clinic.open(clinic.task("playground", ""))
        playground = self.open(session, environment_id, None)
        session.listeners.append(lambda _: session.log.clear())  # It may live for days, and nothing grades it.
        if self.serve:
            addresses = playground.serving.enter_context(self.serve(OutsideEpisode(session, [])))
            playground.secret_urls = {"portalUrl": addresses.portal_url}
        return self.get(playground.id)

    def get(self, playground_id: str) -> Json:
        live = self._live.get(playground_id)
        portal_url = live.secret_urls.get("portalUrl") if live else None
        return self._store.get(PLAYGROUNDS, playground_id) | ({"portalUrl": portal_url} if portal_url else {})

    def sandbox(self, sandbox_id: str) -> Sandbox:
        if sandbox := self.sandboxes.get(sandbox_id):
            return sandbox
        self._store.get(SANDBOXES, sandbox_id)
        raise SimulatorError("not_found", f"{sandbox_id} has ended. Create a new playground, or read its events")

    def teardown(self, playground_id: str) -> Json:
        record = self._store.get(PLAYGROUNDS, playground_id)
        if record["status"] == "Running" and record["taskRunId"]:
            raise SimulatorError("conflict", f"It belongs to {record['taskRunId']}. Complete that, or cancel its run")
        return self.end(playground_id)

    def shut(self, playground: Playground) -> None:
        """Take no more requests for it."""
        playground.serving.close()
        playground.secret_urls = {}
        for sandbox in playground.sandboxes:
            self.sandboxes.pop(sandbox.id, None)

    def end(self, playground_id: str) -> Json:
        if playground := self._live.pop(playground_id, None):
            self.shut(playground)
            self._settling.add(settling := asyncio.create_task(playground.session.settle()))
            settling.add_done_callback(self._settling.discard)
        with self._store.transaction():
            for sandbox in self._store.all(SANDBOXES, playground_id):
                self._store.amend(SANDBOXES, sandbox["id"], status="Ended", url=None)
            return self._store.amend(PLAYGROUNDS, playground_id, status="Ended", sandboxes=[])

    def end_all(self) -> None:
        """Those of an earlier process too."""
        for record in self._store.database.with_status(PLAYGROUNDS.prefix, "Running"):
            self.end(record["id"])

    async def wait_closed(self) -> None:
        await asyncio.gather(*self._settling, return_exceptions=True)
