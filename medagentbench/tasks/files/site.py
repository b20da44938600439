"""Where live sandboxes are found, and the short-lived tokens that let a service read one."""

import secrets
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from medagentbench.tasks.files.sandboxes.sandbox import Sandbox

if TYPE_CHECKING:
    from medagentbench.serve.listener import Listener


class Site:
    def __init__(self, allowed_hosts: Sequence[str] = ()) -> None:
        self.allowed_hosts = tuple(allowed_hosts)
        # Weak, since a harness may drop an episode without grading it.
        self.sandboxes: WeakValueDictionary[str, Sandbox] = WeakValueDictionary()
        self._grants: dict[str, tuple[str, float]] = {}
        self._listener: Listener | None = None

    @property
    def address(self) -> str:
        return self._listener.address if self._listener else ""

    async def listen(self, app: Any = None, port: int = 0) -> None:
        """Listen on loopback, unless it does so already. With no `app`, it serves the holders of grants alone."""
        if self._listener and self._listener.is_running:
            return
        from medagentbench.serve.listener import Listener  # Most episodes never need a web server.
        from medagentbench.serve.sandbox_routes import granted_app

        self._listener = Listener(app or granted_app(self), port)

    def grant(self, sandbox: Sandbox, seconds: float) -> str:
        """A token that reads this sandbox, and does nothing else."""
        now = time.monotonic()
        while self._grants and self._grants[oldest := next(iter(self._grants))][1] < now:
            del self._grants[oldest]
        token = secrets.token_urlsafe(32)
        self._grants[token] = sandbox.id, now + seconds
        return token

    def granted(self, token: str) -> Sandbox | None:
        sandbox_id, expiry = self._grants.get(token, ("", 0.0))
        return self.sandboxes.get(sandbox_id) if time.monotonic() < expiry else None

    async def close(self) -> None:
        if listener := self._listener:
            self._listener = None
            await listener.close()
