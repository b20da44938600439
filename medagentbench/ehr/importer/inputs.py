"""Find the files to import, and stream the JSON values in them, each with the place where it stands."""

import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from medagentbench.errors import UsageError
from medagentbench.fhir.codec import loads

_LINE_SUFFIXES = (".ndjson", ".jsonl")
_SUFFIXES = (".json", *_LINE_SUFFIXES)


def _plain_name(path: Path) -> str:
    return path.name.lower().removesuffix(".gz")


def has_json_suffix(path: Path) -> bool:
    return _plain_name(path).endswith(_SUFFIXES)


def find_files(paths: Iterable[Path]) -> tuple[list[Path], list[str]]:
    """The files to read, in order, and a line about each one that is passed over."""
    files: dict[Path, Path] = {}
    skipped = []
    for path in paths:
        if not path.exists():
            raise UsageError(f"{path} does not exist. Give a store, or NDJSON or Bundle files, or folders of them.")
        for file in _files_under(path) if path.is_dir() else [path]:
            if _is_export_log(file):
                skipped.append(f"{file}: a bulk export's log, not FHIR")
            elif file is path or has_json_suffix(file):
                files.setdefault(file.resolve(), file)
            else:
                skipped.append(f"{file}: its name does not end in {', '.join(_SUFFIXES)}")
    return list(files.values()), skipped


def _files_under(folder: Path) -> list[Path]:
    """Hidden files are the operating system's or an editor's."""
    found = (path for path in folder.rglob("*") if not path.is_dir())
    return sorted(path for path in found if not any(part[0] == "." for part in path.relative_to(folder).parts))


def _is_export_log(path: Path) -> bool:
    if _plain_name(path) != "log.ndjson":
        return False
    _, first = next(read_values(path, lambda size: None), ("", None))
    return not (isinstance(first, dict) and "resourceType" in first)


def read_values(path: Path, on_read: Callable[[int], None]) -> Iterator[tuple[str, Any]]:
    """Each line of NDJSON, or the one value of a JSON file. `on_read` is told how many more bytes were read."""
    number = 0
    try:
        with io.BufferedReader(_Watched(path, on_read), 1 << 16) as raw:
            binary = gzip.GzipFile(fileobj=raw) if path.suffix.lower() == ".gz" else raw
            with io.TextIOWrapper(binary, encoding="utf-8-sig", errors="surrogateescape") as file:
                is_by_line = _plain_name(path).endswith(_LINE_SUFFIXES)
                for number, line in enumerate(file, 1):
                    if not line.strip():
                        continue
                    try:
                        value = _parse(line, path, number)
                    except UsageError:
                        if is_by_line:
                            raise
                        # The first line is not a whole value, so the file is one value over many lines.
                        value = _parse("".join(chain([line], file)), path, number)
                    is_by_line = True
                    yield f"{path}, line {number}", value
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UsageError(f"{path}, line {number + 1}: the gzip data is cut short or damaged ({error}).") from None
    except OSError as error:
        raise UsageError(f"{path} can't be read: {error.strerror}.") from None


class _Watched(io.FileIO):
    def __init__(self, path: Path, on_read: Callable[[int], None]) -> None:
        super().__init__(path)
        self._on_read = on_read

    def readinto(self, buffer: Any, /) -> int:
        size = super().readinto(buffer) or 0
        self._on_read(size)
        return size


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        text.encode()
        # Files that were joined end to end have a byte-order mark at each seam.
        return loads(text.removeprefix("\ufeff").rstrip())
    except UnicodeEncodeError as error:
        line = first_line + text.count("\n", 0, error.start)
        problem = "this is not UTF-8 text. Save the file as UTF-8, or if it is gzipped, end its name in .gz"
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        problem = (
            f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}). "
            "Is the file cut short? NDJSON needs one whole resource on each line"
        )
    except ValueError as error:
        if "\n" in text.strip():  # Only a syntax error comes with its line.
            raise UsageError(f"{path}: {error}.") from None
        line, problem = first_line, str(error)
    raise UsageError(f"{path}, line {line}: {problem}.")
