"""Each task's facts are loaded once, however many rollouts of it are under way."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from medagentbench.core.task import Task
from medagentbench.tasks.suites.grading import Facts

_TASKS_KEPT = 1024


class FactCache:
    """A failure is never kept, so an outage ends only the episodes that meet it."""

    def __init__(self, load: Callable[[Task], Coroutine[Any, Any, Facts]]) -> None:
        self._load = load
        self._loaded: OrderedDict[Task, Facts] = OrderedDict()
        self._loading: dict[tuple[asyncio.AbstractEventLoop, Task], asyncio.Task[None]] = {}

    def prefetch(self, task: Task) -> None:
        """Start loading, if there is an event loop, so that a slow server is waited for beside the model."""
        try:
            key = asyncio.get_running_loop(), task
        except RuntimeError:
            return
        if task not in self._loaded and key not in self._loading:
            self._loading[key] = asyncio.create_task(self._try(task))
            self._loading[key].add_done_callback(lambda _: self._loading.pop(key))

    async def get(self, task: Task) -> Facts:
        if loading := self._loading.get((asyncio.get_running_loop(), task)):
            await asyncio.wait([loading])
        return self._loaded.get(task) or await self._fill(task)

    def cancel(self) -> None:
        for (loop, _), loading in list(self._loading.items()):
            if loop is asyncio.get_running_loop():
                loading.cancel()

    async def _try(self, task: Task) -> None:
        with suppress(Exception):  # `get` will try again, and report it.
            await self._fill(task)

    async def _fill(self, task: Task) -> Facts:
        facts = self._loaded[task] = await self._load(task)
        if len(self._loaded) > _TASKS_KEPT:
            self._loaded.popitem(last=False)
        return facts
