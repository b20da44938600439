"""For frameworks that call an environment from plain functions."""

import asyncio
import threading
from collections.abc import Coroutine
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    return asyncio.run_coroutine_threadsafe(work, _loop()).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One loop for every rollout, so they share connections. It has its own thread, as a notebook's is taken."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="medagentbench", daemon=True).start()
    return loop
