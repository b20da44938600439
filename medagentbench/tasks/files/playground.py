"""A live copy of an environment: one sandbox for each of its simulators, and a log of all that they were asked.

playground = Playground(world, site, events.append)
await playground.sandboxes[0].send(Call("GET", "Patient/p1"))
"""

from collections.abc import Callable
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

from medagentbench.simulators.fields import new_id, timestamp
from medagentbench.tasks.files.evidence import Event
from medagentbench.tasks.files.sandboxes.kinds import KINDS
from medagentbench.tasks.files.sandboxes.sandbox import Sandbox

if TYPE_CHECKING:
    from medagentbench.tasks.files.definitions import TaskFields
    from medagentbench.tasks.files.site import Site
    from medagentbench.tasks.files.world import World

S = TypeVar("S", bound=Sandbox)


class Playground:
    def __init__(
        self, world: "World", site: "Site", keep: Callable[[Event], None], task: "TaskFields | None" = None
    ) -> None:
        """`keep` is given each event before its reply is sent. A playground for authoring has no task."""
        self.id = new_id("pg")
        self.world = world
        self.site = site
        self.task = task
        self.is_open = True  # To the agent. A service may still read it while it is being graded.
        self.fault: str | None = None  # Why the work done here must not be scored.
        self.sandboxes: list[Sandbox] = []
        self._keep = keep
        self._numbers = count(1)
        for name, kind in KINDS.items():
            if name in world.configs:
                self.sandboxes.append(kind(self, world.configs[name]))
        site.sandboxes.update({sandbox.id: sandbox for sandbox in self.sandboxes})

    def sandbox(self, kind: type[S]) -> S | None:
        return next((sandbox for sandbox in self.sandboxes if isinstance(sandbox, kind)), None)

    def record(self, sandbox: Sandbox, **fields: Any) -> None:
        """Add an `Event` to the evidence."""
        number = next(self._numbers)
        self._keep(Event(id=f"ev_{number}", sandbox_id=sandbox.id, simulator=sandbox.type, time=timestamp(), **fields))

    async def finish(self) -> None:
        for sandbox in self.sandboxes:
            await sandbox.finish()

    def close(self) -> None:
        """Take no more requests from anyone."""
        self.is_open = False
        for sandbox in self.sandboxes:
            self.site.sandboxes.pop(sandbox.id, None)


def check_startable(world: "World", site: "Site") -> None:
    """Raises `SimulatorError` if a simulator refuses its data, which each checks as it starts."""
    Playground(world, site, lambda _: None).close()
