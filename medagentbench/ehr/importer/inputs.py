"""Find the files to import, in folders and zip archives."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple

from medagentbench.errors import UsageError

LINE_SUFFIXES = (".ndjson", ".jsonl")
_SUFFIXES = (".json", *LINE_SUFFIXES)
IS_XML = "it is XML, and only FHIR's JSON is read. Export it as JSON"


class Input(NamedTuple):
    path: Path  # Within an archive, as if that were a folder.
    size: int
    open: Callable[[], IO[bytes]]


def plain_name(path: PurePath) -> str:
    return path.name.lower().removesuffix(".gz")


def has_json_suffix(path: PurePath) -> bool:
    return plain_name(path).endswith(_SUFFIXES)


class Finder:
    """Archives stay open until `archives` closes. `skipped` gets a line about each file that is passed over."""

    def __init__(self, archives: ExitStack, skipped: list[str]) -> None:
        self._archives = archives
        self._skipped = skipped
        self._seen: set[Path] = set()

    def find(self, paths: Iterable[Path]) -> list[Input]:
        found: list[Input] = []
        for path in paths:
            try:
                if not path.exists():
                    raise UsageError(
                        f"{path} does not exist. Give a store, or NDJSON or Bundle files, or folders of them."
                    )
                found += self._under(path, is_named=True)
            except OSError as error:
                raise UsageError(f"{error.filename or path} can't be read: {error.strerror}.") from None
        return found

    def _under(self, path: Path, is_named: bool) -> Iterator[Input]:
        if not path.exists():
            self._skipped.append(f"{path}: it is a link to nothing")
        elif not is_named and _is_hidden(path.name):
            self._skip_hidden(path, path.is_dir())
        elif (real := path.resolve()) in self._seen:  # Named twice, or reached again through a link.
            return
        elif path.is_dir():
            self._seen.add(real)
            for child in sorted(path.iterdir()):
                yield from self._under(child, is_named=False)
        elif path.suffix.lower() == ".zip":
            self._seen.add(real)
            yield from self._in_archive(path)
        elif is_named or self._is_wanted(path):
            self._seen.add(real)
            yield Input(path, path.stat().st_size, partial(io.FileIO, path))

    def _in_archive(self, path: Path) -> Iterator[Input]:
        try:
            archive = self._archives.enter_context(zipfile.ZipFile(path))
        except zipfile.BadZipFile as error:
            raise UsageError(f"{path} is cut short, or is not a zip archive ({error}).") from None
        for member in sorted(archive.infolist(), key=lambda each: each.filename.split("/")):
            parts = [part for part in member.filename.split("/") if part not in ("", ".", "..")]
            if member.is_dir():
                continue
            if any(map(_is_hidden, parts)):
                self._skip_hidden(path.joinpath(*parts), is_folder=False)
            elif self._is_wanted(inner := path.joinpath(*parts)):
                yield Input(inner, member.file_size, partial(archive.open, member))

    def _is_wanted(self, path: Path) -> bool:
        if not (is_wanted := has_json_suffix(path)):
            is_xml = plain_name(path).endswith(".xml")
            self._skipped.append(f"{path}: {IS_XML if is_xml else 'its name does not end in ' + ', '.join(_SUFFIXES)}")
        return is_wanted

    def _skip_hidden(self, path: Path, is_folder: bool) -> None:
        # What macOS writes beside each file holds no records.
        if is_folder or (has_json_suffix(path) and not path.name.startswith("._")):
            self._skipped.append(f"{path}: it is hidden")


def _is_hidden(name: str) -> bool:
    return name.startswith(".")
