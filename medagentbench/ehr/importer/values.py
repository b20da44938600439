"""Stream the JSON values in a file, each with the place where it stands."""

import gzip
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

from medagentbench.ehr.importer.inputs import IS_XML, LINE_SUFFIXES, Input, plain_name
from medagentbench.errors import UsageError
from medagentbench.fhir.codec import loads

MAX_VALUE_CHARS = 256 * 2**20
"""Of one line, or of a JSON value that runs over many. Each is held in memory whole."""


def read_values(source: Input, on_read: Callable[[int], None]) -> Iterator[tuple[str, Any]]:
    """Each line of NDJSON, or the one value of a JSON file. `on_read` is told how many more bytes were read."""
    path, number = str(source.path), 0
    try:
        with _opened(source) as raw, _as_text(_Counted(raw, on_read), path) as file:
            is_by_line = plain_name(source.path).endswith(LINE_SUFFIXES)
            for number, line in enumerate(iter(partial(file.readline, MAX_VALUE_CHARS + 1), ""), 1):
                if line.isspace() and len(line) <= MAX_VALUE_CHARS:
                    continue
                try:
                    value = _parse(line, path, number)
                except UsageError:
                    if is_by_line or len(line) > MAX_VALUE_CHARS:
                        raise
                    # The first line is not a whole value, so the file is one value over many lines.
                    value = _parse(line + _rest(file), path, number)
                is_by_line = True
                yield f"{path}, line {number}", value
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        packing = "gzip" if path.lower().endswith(".gz") else "zip"
        raise UsageError(f"{path}, line {number + 1}: the {packing} data is cut short or damaged ({error}).") from None
    except OSError as error:
        raise UsageError(f"{path} can't be read: {error.strerror or error}.") from None


def _opened(source: Input) -> IO[bytes]:
    try:
        return source.open()
    except RuntimeError:  # How `zipfile` refuses a password, or a method that it lacks.
        raise UsageError(f"{source.path} has a password or an unknown compression. Unpack the archive.") from None


def _as_text(raw: io.RawIOBase, path: str) -> io.TextIOWrapper:
    buffered = io.BufferedReader(raw, 1 << 16)
    binary = gzip.GzipFile(fileobj=buffered) if path.lower().endswith(".gz") else buffered
    return io.TextIOWrapper(binary, encoding="utf-8-sig", errors="surrogateescape")


def _rest(file: io.TextIOWrapper) -> str:
    """In pieces, as one read would first set aside room for the limit."""
    piece = 2**20
    return "".join(islice(iter(partial(file.read, piece), ""), MAX_VALUE_CHARS // piece + 1))


class _Counted(io.RawIOBase):
    def __init__(self, raw: IO[bytes], on_read: Callable[[int], None]) -> None:
        self._raw = raw
        self._on_read = on_read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        data = self._raw.read(len(buffer))
        buffer[: len(data)] = data
        self._on_read(len(data))
        return len(data)


def _parse(text: str, path: str, first_line: int) -> Any:
    if len(text) > MAX_VALUE_CHARS:
        raise UsageError(
            f"{path}, line {first_line}: this is longer than the limit of {MAX_VALUE_CHARS // 2**20} MB for a line or "
            "a JSON value. Write NDJSON, with one resource on each line."
        )
    try:
        if not text.isascii():
            text.encode()
        # Files that were joined end to end have a byte-order mark at each seam.
        return loads(text.removeprefix("\ufeff").rstrip())
    except UnicodeEncodeError as error:
        line = first_line + text.count("\n", 0, error.start)
        problem = "this is not UTF-8 text. Save the file as UTF-8, or if it is packed, end its name in .gz or .zip"
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        problem = (
            f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}). "
            "Is the file cut short? NDJSON needs one whole resource on each line"
        )
        if text.lstrip().startswith("<"):
            problem = IS_XML
    except ValueError as error:
        if "\n" in text.strip():  # Only a syntax error comes with its line.
            raise UsageError(f"{path}: {error}.") from None
        line, problem = first_line, str(error)
    raise UsageError(f"{path}, line {line}: {problem}.")
