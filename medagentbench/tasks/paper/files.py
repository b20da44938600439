"""The published files. They are not ours, so the project holds only their address and checksums."""

import ast
import hashlib
import json
import os
from functools import cache
from pathlib import Path
from typing import Any

from medagentbench.errors import UsageError
from medagentbench.packaged import DATA

TASKS, FUNCTIONS, PROMPT = "test_data_v2.json", "funcs_v1.json", "prompt.txt"
FOLDER_VARIABLE = "MEDAGENTBENCH_DATA"
_PROMPT_VARIABLE = "MedAgentBench_prompt"


@cache
def manifest() -> dict[str, Any]:
    """`url`, and for each file its `path` there, its `sha256`, and the `content` digest of what it parses to."""
    published: dict[str, Any] = json.loads((DATA / "published.json").read_bytes())
    return published


def digest_of(content: object) -> str:
    """The same for a file saved again with other line ends or a byte-order mark."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def is_published(name: str, content: object) -> bool:
    return bool(digest_of(content) == manifest()["files"][name]["content"])


def read_json(name: str, path: str | None) -> tuple[Any, Path]:
    """The user's file at `path`, or the published one, which its bare name also means; and where it was."""
    file = _locate(name) if path is None or (path == name and not Path(path).exists()) else Path(path).expanduser()
    try:
        return json.loads(_read_text(file)), file
    except json.JSONDecodeError as error:
        raise UsageError(f"{file} is not valid JSON: {error}. Mend it there") from None
    except RecursionError:
        raise UsageError(f"{file} is nested too deeply to be a file of tasks or functions") from None


def read_prompt() -> str:
    file = _locate(PROMPT)
    return _prompt_in(file) if file.suffix == ".py" else _read_text(file).removesuffix("\n")


def fetch(out: Path) -> None:
    """Download the files into a folder that `MEDAGENTBENCH_DATA` can name."""
    files = {name: _download(name).read_bytes() for name in (TASKS, FUNCTIONS)}
    files[PROMPT] = _prompt_in(_download(PROMPT)).encode()
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (out / name).write_bytes(content)
    except OSError as error:
        raise UsageError(f"Could not write to {out}: {error.strerror}. Choose another folder") from None


def _locate(name: str) -> Path:
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        return _download(name)
    if not (file := Path(folder).expanduser() / name).is_file():
        raise UsageError(
            f"{FOLDER_VARIABLE} names {folder}, which has no {name}. Run `medagentbench fetch --out {folder}`"
        )
    return file


def _download(name: str) -> Path:
    import pooch  # Slow to import, and the project's own suites never need it.

    entry = manifest()["files"][name]
    url, folder = manifest()["url"] + entry["path"], pooch.os_cache("medagentbench")
    try:
        folder.mkdir(parents=True, exist_ok=True)  # Pooch's own way fails when several workers start at once.
        return Path(pooch.retrieve(url, entry["sha256"], fname=Path(entry["path"]).name, path=folder))
    except (OSError, ValueError) as error:
        raise UsageError(
            f"Could not download the published {name} from {url} ({type(error).__name__}: {str(error)[:160]}). On a "
            f"machine that is online, run `medagentbench fetch --out DIR`; then set {FOLDER_VARIABLE} to that folder"
        ) from None


def _read_text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"Could not read {file}: {error.strerror}. Check the path") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8") from None


def _prompt_in(source: Path) -> str:
    """Read from the module's text: it is never run."""
    for node in ast.parse(source.read_bytes()).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == _PROMPT_VARIABLE:
            return str(ast.literal_eval(node.value))
    raise UsageError(f"{source} does not assign {_PROMPT_VARIABLE}. Delete it, and it will be downloaded again")
