"""Run a shell command, and leave none of its processes behind. It is a program, and imports nothing of the package.

    python -I -S supervisor.py FD FOLDER COMMAND

When the pipe FD is closed, as it is if the runner dies, it stops the command and removes FOLDER, the command's
temporary one. It exits as a shell would.
"""

import ctypes
import os
import signal
import sys
from _thread import LockType, allocate_lock, start_new_thread
from contextlib import suppress

_PR_SET_CHILD_SUBREAPER = 36


def main(stop_pipe: int, folder: str, command: str) -> int:
    if sys.platform == "linux":
        # An orphan becomes our child, even one that has left the command's process group.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.set_inheritable(stop_pipe, False)
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    shell = os.posix_spawn("/bin/sh", ["sh", "-c", command], os.environ, setpgroup=0, setsigdef=ignored_by_python)
    stopped = allocate_lock()
    start_new_thread(_kill_when_closed, (stop_pipe, shell, stopped))
    while (ended := os.wait())[0] != shell:
        pass
    _kill_group(shell)
    _kill_orphans()
    if stopped.locked():
        import shutil  # Slow to import.

        shutil.rmtree(folder, ignore_errors=True)
    code = os.waitstatus_to_exitcode(ended[1])
    return code if code >= 0 else 128 - code


def _kill_when_closed(pipe: int, shell: int, stopped: LockType) -> None:
    os.read(pipe, 1)
    stopped.acquire()
    _kill_group(shell)


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def _kill_orphans() -> None:
    """Each one that dies hands its own children to us, so go on until there are none."""
    with suppress(ChildProcessError, PermissionError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for child in filter(_is_our_child, filter(str.isdecimal, os.listdir("/proc"))):  # noqa: PTH208
                    os.kill(int(child), signal.SIGKILL)
                os.wait()


def _is_our_child(process: str) -> bool:
    try:
        with open(f"/proc/{process}/stat", "rb") as stat:  # noqa: PTH123  (pathlib is slow to import)
            return int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid()
    except (OSError, IndexError):
        return False


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), *sys.argv[2:]))
