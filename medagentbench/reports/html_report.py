"""A run as one HTML file that works offline.

The page starts from a small index of the episodes. All else travels in gzipped packs at the end of the file, which the
browser opens on demand. Transcripts come last, so a large report can be used while it is still loading.
"""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from markupsafe import Markup

from medagentbench.chat.reply import encodable
from medagentbench.reports import wording
from medagentbench.reports.episode_view import episode_view
from medagentbench.reports.output import page_file, refuse_run_file, render, write_file
from medagentbench.reports.summary import Summary, natural_order
from medagentbench.runs.saved_run import SavedRun

_PACK_CHARS = 1_000_000


class _Packs:
    """A pack's prompts lie side by side, since they are nearly alike and gzip looks back only 32 KB."""

    def __init__(self, name: str) -> None:
        self.sealed: dict[str, str] = {}
        self._name = name
        self._waiting: list[list[str]] = []
        self._chars = 0

    def add(self, *parts: object) -> tuple[str, int]:
        """Returns the pack and the place in it where the page will find them."""
        if self._chars >= _PACK_CHARS:
            self.seal()
        self._waiting.append([json.dumps(part, separators=(",", ":")) for part in parts])
        self._chars += sum(map(len, self._waiting[-1]))
        return self._open_name, len(self._waiting) - 1

    def seal(self) -> None:
        columns = (f"[{','.join(column)}]" for column in zip(*self._waiting, strict=True))
        self.sealed[self._open_name] = _packed(f"[{','.join(columns)}]")
        self._waiting, self._chars = [], 0

    @property
    def _open_name(self) -> str:
        return f"{self._name}-{len(self.sealed)}"


def write_html_report(run: SavedRun, path: Path) -> dict[str, Any]:
    """Write the page, and return the figures that it shows."""
    refuse_run_file(path, "--html")
    figures, parts = _page(run)
    write_file(path, "--html", parts)
    return figures


def html_page(run: SavedRun) -> str:
    return encodable("".join(_page(run)[1]))


def _page(run: SavedRun) -> tuple[dict[str, Any], Iterator[str]]:
    summary, findings, transcripts = Summary(), _Packs("findings"), _Packs("transcripts")
    index: list[dict[str, Any]] = []
    codes: set[str] = set()
    for saved in run.episodes():
        summary.add(saved)
        codes.update(reason.code for reason in saved.verdict.reasons)
        view = episode_view(saved, repeated=run.info.rollouts > 1)
        places = {"findings": findings.add(view.findings), "transcript": transcripts.add(view.prompt, view.messages)}
        index.append(view.entry | places | {"words": view.words})
    findings.seal()
    transcripts.seal()
    index.sort(key=lambda entry: (natural_order(entry["family"]), natural_order(entry["name"])))
    words = _packed(json.dumps([entry.pop("words") for entry in index]))
    # In the order of the list, so that those of its first episodes load first.
    packs = {entry["findings"][0]: findings.sealed[entry["findings"][0]] for entry in index} | {"words": words}
    packs |= {entry["transcript"][0]: transcripts.sealed[entry["transcript"][0]] for entry in index}
    figures, script = summary.to_json(run.info), page_file("report.js")
    meanings = {code: wording.meaning(code) for code in sorted(codes)}
    return figures, render(
        "report",
        figures=figures,
        index={"episodes": index, "titles": figures["family_titles"], "meanings": meanings},
        packs=packs,
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _packed(content: str) -> Markup:
    return Markup(base64.b64encode(gzip.compress(content.encode(), compresslevel=6, mtime=0)).decode())
