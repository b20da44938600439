"""The workbench's parts, put together over one database.

async with Workbench(Path("workbench.db"), Settings()) as bench:
    await action_named("simulators", "create").perform(bench, {"type": "FHIR", "name": "EHR"})
"""

from pathlib import Path
from typing import Self

from medagentbench.simulators.exchange import SimulatorError
from medagentbench.tasks.files.sandboxes.sandbox import Sandbox
from medagentbench.tasks.files.site import Site
from medagentbench.workbench.authoring import Authoring
from medagentbench.workbench.database import Database
from medagentbench.workbench.entities import SANDBOXES
from medagentbench.workbench.playgrounds import Playgrounds
from medagentbench.workbench.runs import Runs
from medagentbench.workbench.settings import Settings
from medagentbench.workbench.store import EntityStore


class Workbench:
    def __init__(self, path: Path, settings: Settings) -> None:
        settings.check()
        self.store = EntityStore(Database(path))
        self.site = Site(settings.allowed_hosts)
        self.authoring = Authoring(self.store, settings)
        self.playgrounds = Playgrounds(self.store, self.site)
        self.runs = Runs(self.store, self.authoring, self.playgrounds, self.site, settings)

    async def __aenter__(self) -> Self:
        self._end_everything("The workbench crashed or was killed while this run was under way")
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            self._end_everything("The workbench was stopped while this run was under way")
            await self.site.close()
            await self.runs.wait_closed()
        finally:
            self.store.database.close()

    def open_sandbox(self, sandbox_id: str) -> Sandbox:
        sandbox = self.site.sandboxes.get(sandbox_id)
        if sandbox and sandbox.playground.is_open:
            return sandbox
        self.store.get(SANDBOXES, sandbox_id)
        raise SimulatorError("not_found", f"{sandbox_id} has ended. Create a new playground, or read its events")

    def _end_everything(self, reason: str) -> None:
        self.runs.fail_all(reason)
        self.playgrounds.end_all()
