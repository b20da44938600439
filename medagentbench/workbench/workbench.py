"""The workbench's parts, put together over one database.

async with Workbench(Path("workbench.db"), Settings()) as bench:
    await action_named("simulators", "create").perform(bench, {"type": "FHIR", "name": "EHR"})
"""

import sqlite3
from contextlib import suppress
from pathlib import Path
from typing import Self

from medagentbench.workbench.authoring import Authoring
from medagentbench.workbench.database import Database
from medagentbench.workbench.playgrounds import Playgrounds
from medagentbench.workbench.runs import Runs
from medagentbench.workbench.settings import Settings
from medagentbench.workbench.store import EntityStore


class Workbench:
    def __init__(self, path: Path, settings: Settings) -> None:
        settings.check()
        self.exports = path.resolve().with_name(f"{path.stem}-runs")
        self.store = EntityStore(Database(path))
        self.authoring = Authoring(self.store, settings)
        self.playgrounds = Playgrounds(self.store)
        self.runs = Runs(self.store, self.authoring, self.playgrounds, settings)

    @property
    def address(self) -> str:
        return self.playgrounds.address

    async def __aenter__(self) -> Self:
        self.stop("The workbench crashed or was killed while this run was under way")
        return self

    async def __aexit__(self, *_: object) -> None:
        try:
            self.stop()
            await self.runs.wait_closed()
            await self.playgrounds.wait_closed()
        finally:
            self.store.close()

    def stop(self, reason: str = "The workbench was stopped while this run was under way") -> None:
        """End every run and playground."""
        self.runs.fail_all(reason)
        with suppress(sqlite3.OperationalError):  # On a full disk, the next start ends them.
            self.playgrounds.end_all()
