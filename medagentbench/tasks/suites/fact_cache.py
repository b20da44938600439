"""Each task's facts are loaded once, however many rollouts of it are under way.

`async-lru` won't do: it empties itself whenever the event loop changes, and trainers use several.
"""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any, Generic, TypeVar

from medagentbench.core.task import Task

Facts = TypeVar("Facts")
_TASKS_KEPT = 1024


class FactCache(Generic[Facts]):
    """A load that failed is started again, so an outage ends only the episodes that meet it."""

    def __init__(self, load: Callable[[Task], Coroutine[Any, Any, Facts]], may_wait: bool) -> None:
        """A load that never waits, as for charts in this process, is run on the spot."""
        self._load = load
        self._may_wait = may_wait
        self._loads: OrderedDict[Task, asyncio.Future[Facts]] = OrderedDict()

    def prefetch(self, task: Task) -> None:
        """Start loading, if there is an event loop, so that a slow server is waited for beside the model."""
        with suppress(RuntimeError):
            self._started(task)

    async def get(self, task: Task) -> Facts:
        if not self._may_wait and task not in self._loads:
            loaded: asyncio.Future[Facts] = asyncio.get_running_loop().create_future()
            loaded.set_result(await self._load(task))
            self._keep(task, loaded)
            return await loaded
        load = self._started(task)
        if not load.done():
            await asyncio.wait([load])  # Unlike `await load`, this leaves it running for others if we are cancelled.
        return await self.get(task) if load.cancelled() else load.result()

    def cancel(self) -> None:
        for load in list(self._loads.values()):
            if load.get_loop() is asyncio.get_running_loop():
                load.cancel()

    def _started(self, task: Task) -> asyncio.Future[Facts]:
        loop, load = asyncio.get_running_loop(), self._loads.get(task)
        if load and (_succeeded(load) if load.done() else load.get_loop() is loop):
            return load
        load = loop.create_task(self._load(task))
        load.add_done_callback(_succeeded)  # Or asyncio would log the failure of a prefetch that nobody waits for.
        self._keep(task, load)
        return load

    def _keep(self, task: Task, load: asyncio.Future[Facts]) -> None:
        self._loads[task] = load
        if len(self._loads) > _TASKS_KEPT:
            self._loads.popitem(last=False)


def _succeeded(load: asyncio.Future[Facts]) -> bool:
    return not load.cancelled() and load.exception() is None
