"""A shell command as an agent. It is started for each episode, and reaches its session over loopback."""

import asyncio
import math
import os
import re
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE
from tempfile import TemporaryDirectory
from typing import NamedTuple

from medagentbench.agents.outside import DEFAULT_SECONDS, OutsideEpisode
from medagentbench.errors import InfrastructureError, UsageError

_SECONDS_TO_EXIT = 5  # Once its episode has ended, for a last word and its own logs.
_KEPT_BYTES = 2000
_SUPERVISOR = str(Path(__file__).with_name("supervisor.py"))
_NOT_INHERITED = re.compile(r"MEDAGENTBENCH_\w*(TOKEN|KEY|URL)")
_STDOUT, _STDERR = 1, 2


class Addresses(NamedTuple):
    """Of one session. Each is None where the task has no such thing."""

    mcp_url: str
    fhir_url: str | None
    finish_url: str
    portal_url: str | None

    @property
    def variables(self) -> dict[str, str]:
        return {f"MEDAGENTBENCH_{name.upper()}": url for name, url in self._asdict().items() if url}


@dataclass(frozen=True)
class Command:
    line: str
    timeout: float = DEFAULT_SECONDS
    max_calls: int | None = None

    def __post_init__(self) -> None:
        if os.name != "posix":
            raise UsageError("--agent-command needs Linux or macOS. On Windows, use WSL, or serve_task from Python.")
        if not self.line.strip():
            raise UsageError("The agent's command is empty. Give one, as you would type it in a shell.")
        check_limits(self.timeout, self.max_calls)


def check_limits(timeout: float, max_calls: int | None) -> None:
    if not 0 < timeout < math.inf:
        raise UsageError(f"The timeout is {timeout:g}. Give a number of seconds above 0.")
    if max_calls is not None and max_calls < 1:
        raise UsageError(f"The limit on calls is {max_calls}. Give 1 or more.")


class CommandAgent:
    def __init__(self, command: Command, serve: Callable[[OutsideEpisode], AbstractContextManager[Addresses]]) -> None:
        self.command = command
        self._serve = serve

    async def play(self, episode: OutsideEpisode) -> None:
        """Run an episode to its end. Once it has ended, what becomes of the command changes nothing."""
        with self._serve(episode) as addresses, TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            async with _started(self.command.line, folder, addresses.variables, episode.prompt) as process:
                await _first_of(process.exited, episode.ended, seconds=self.command.timeout)
                in_time = process.exited.is_set() or episode.ended.is_set()
                if not in_time:
                    await episode.run_out_of_time(self.command.timeout)
                elif episode.session.status == "completed":
                    await _first_of(process.exited, seconds=_SECONDS_TO_EXIT)
        if code := process.exit_code:
            await episode.end("error", _crash(code, process.end_of(_STDERR)))
        else:
            await episode.end("invalid_action", "The command exited without finishing the task")
        if printed := process.end_of(_STDOUT):
            episode.messages.append({"role": "assistant", "content": printed})


def _crash(code: int, said: str) -> str:
    how = f"was killed by signal {abs(code) % 128}" if code < 0 or 128 < code < 160 else f"exited with code {code}"
    crash = f"The command {how}. Its standard error " + (f"ends: {said}" if said else "is empty.")
    if re.search("No such file|not found", said):
        return f"{crash} (It starts in an empty folder, so give paths in full.)"
    return crash


class _Process(asyncio.SubprocessProtocol):
    """Keeps only the end of what it prints."""

    def __init__(self) -> None:
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self.exit_code: int | None = None
        self._ends = {_STDOUT: b"", _STDERR: b""}

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._ends[fd] = (self._ends[fd] + data[-_KEPT_BYTES:])[-_KEPT_BYTES:]

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    def end_of(self, stream: int) -> str:
        return self._ends[stream].decode(errors="replace").strip()


@asynccontextmanager
async def _started(line: str, folder: str, variables: Mapping[str, str], text: str) -> AsyncIterator[_Process]:
    watched, held = os.pipe()
    try:
        transport, process = await asyncio.get_running_loop().subprocess_exec(
            _Process,
            *(sys.executable, "-I", "-S", _SUPERVISOR, str(watched), folder, line),
            stdin=PIPE,
            cwd=folder,
            env=_environment() | dict(variables),
            pass_fds=[watched],
            start_new_session=True,  # Ctrl-C is for the runner, which then stops the command.
        )
    except BaseException as fault:
        os.close(held)
        if isinstance(fault, OSError):
            raise InfrastructureError(f"Cannot start the command: {fault}. A lower --concurrency may help") from None
        raise
    finally:
        os.close(watched)
    try:
        stdin = transport.get_pipe_transport(0)
        assert isinstance(stdin, asyncio.WriteTransport)
        stdin.write(text.encode(errors="replace"))
        stdin.close()
        yield process
    finally:
        os.close(held)
        try:
            await _first_of(process.drained, seconds=_SECONDS_TO_EXIT)
        finally:
            process.exit_code = transport.get_returncode()
            transport.close()


def _environment() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not _NOT_INHERITED.fullmatch(name)}
    # A proxy could not reach the session, and must not see its addresses.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "localhost"
    return inherited | dict.fromkeys(("no_proxy", "NO_PROXY"), direct if direct == "*" else f"{direct},127.0.0.1")


async def _first_of(*events: asyncio.Event, seconds: float) -> None:
    waits = [asyncio.create_task(event.wait()) for event in events]
    try:
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for wait in waits:
            wait.cancel()
