"""The live playgrounds of a workbench, and their records."""

from medagentbench.simulators.exchange import Json, SimulatorError
from medagentbench.tasks.files.definitions import TaskFields
from medagentbench.tasks.files.evidence import Event
from medagentbench.tasks.files.playground import Playground
from medagentbench.tasks.files.site import Site
from medagentbench.tasks.files.world import World
from medagentbench.workbench import records
from medagentbench.workbench.entities import PLAYGROUNDS, SANDBOXES
from medagentbench.workbench.store import EntityStore


class Playgrounds:
    def __init__(self, store: EntityStore, site: Site) -> None:
        self._store = store
        self._site = site
        self._live: dict[str, Playground] = {}

    def open(
        self, world: World, environment_id: str, task: TaskFields | None = None, task_run_id: str | None = None
    ) -> Playground:
        def keep(event: Event) -> None:
            self._store.database.add_event(playground.id, event.as_json())

        playground = Playground(world, self._site, keep, task)
        with self._store.transaction():
            links = links_of(playground)
            self._store.save(
                records.Playground(
                    id=playground.id, environment_id=environment_id, task_run_id=task_run_id, sandboxes=links
                )
            )
            for link in links:
                self._store.save(records.Sandbox(**dict(link), playground_id=playground.id))
        self._live[playground.id] = playground
        return playground

    def create(self, world: World, environment_id: str) -> Json:
        return self._store.get(PLAYGROUNDS, self.open(world, environment_id).id)

    def teardown(self, playground_id: str) -> Json:
        record = self._store.get(PLAYGROUNDS, playground_id)
        if record["status"] == "Running" and record["taskRunId"]:
            raise SimulatorError("conflict", f"It belongs to {record['taskRunId']}. Complete that, or cancel its run")
        return self.end(playground_id)

    def end(self, playground_id: str) -> Json:
        if playground := self._live.pop(playground_id, None):
            playground.close()
        with self._store.transaction():
            for sandbox in self._store.all(SANDBOXES, playground_id):
                self._store.amend(SANDBOXES, sandbox["id"], status="Ended", url=None)
            return self._store.amend(PLAYGROUNDS, playground_id, status="Ended", sandboxes=[])

    def end_all(self) -> None:
        """Those of an earlier process too."""
        for record in self._store.database.with_status(PLAYGROUNDS.prefix, "Running"):
            self.end(record["id"])


def links_of(playground: Playground) -> list[records.SandboxLink]:
    return [records.SandboxLink(id=each.id, type=each.type, url=each.url) for each in playground.sandboxes]
