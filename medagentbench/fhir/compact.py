"""Compact pages: a search as a short table, and a record as one line of JSON with its notes as text.

    20 of 134 matches.

    ## Observation
    In every row: subject: Patient/S1
    id | code | effectiveDateTime | valueQuantity
    17 | Potassium (K [1]) | 2023-05-15T09:50:00+00:00 | 3.9 mmol/L

    [1] http://loinc.org
    Next page: http://localhost:8080/fhir?_getpages=…

A cell holds no line end and a note's lines are indented, so nothing in a chart can pass for a row or a link.
"""

import json
import re
from collections import defaultdict
from typing import Any, NamedTuple

from medagentbench.fhir.attachments import with_attachments_as_text
from medagentbench.fhir.cells import Row, RowWriter
from medagentbench.fhir.codec import dumps
from medagentbench.fhir.resource import Resource, is_record, reference_to

_SEPARATOR = " | "
_HEADING = "## "
_SHARED = "In every row: "
_NEXT = "Next page: "
_NO_ID = "(none)"
_INDENT = "    "
_OPENING = re.compile(r"\d+ (?:of (\d+) )?match(?:es)?\b")


class ShownPage(NamedTuple):
    references: list[str]  # Such as `Observation/17`, with those that `_include` added.
    total: int | None
    next_url: str | None


def record_text(resource: Resource) -> str:
    return dumps(with_attachments_as_text(resource))


def table_text(page: Resource) -> str:
    """Every element of every entry, but for the server's bookkeeping in `meta` and what it says is left out."""
    writer = RowWriter()
    tables: defaultdict[str, list[tuple[str, Row]]] = defaultdict(list)
    matches = 0
    for entry in page.get("entry", ()):
        if isinstance(resource := entry.get("resource"), dict):
            mode = entry.get("search", {}).get("mode", "match")
            matches += mode == "match" and is_record(resource)
            title = f"{resource.get('resourceType')}{' (included)' if mode == 'include' else ''}"
            tables[title].append((str(resource["id"]) if is_record(resource) else _NO_ID, writer.row(resource)))
    following = next_url(page)
    lines = [_count(matches, page.get("total"), bool(following))]
    for title, rows in tables.items():
        lines += ["", _HEADING + _cell(title), *_table(rows)]
    footer = [f"[{number}] {_one_line(system)}" for system, number in writer.systems.items()]
    if writer.left_out_narrative:
        footer.append("Generated narratives are left out. Read a record to see its own.")
    if following:
        footer.append(_NEXT + _one_line(following))
    return "\n".join([*lines, "", *footer] if footer else lines)


def next_url(page: Resource) -> str | None:
    return next((link.get("url") for link in page.get("link", ()) if link.get("relation") == "next"), None)


def shown_in(text: str) -> ShownPage | None:
    """What a compact table or record showed, for a scripted agent. None if the text is neither, such as an error."""
    if text.startswith("{"):
        return ShownPage([reference_to(json.loads(text))], None, None)
    if not (opening := _OPENING.match(text)):
        return None
    references, following = [], None
    for block in text.split("\n\n")[1:]:
        lines = [line for line in block.split("\n") if not line.startswith((_INDENT, _SHARED))]
        if block.startswith(_HEADING):
            resource_type = lines[0].split()[1]
            ids = [line.partition(_SEPARATOR)[0] for line in lines[2:]]
            references += [f"{resource_type}/{each}" for each in ids if each != _NO_ID]
        elif lines[-1].startswith(_NEXT):
            following = lines[-1].removeprefix(_NEXT)
    return ShownPage(references, int(opening[1]) if opening[1] else None, following)


def _count(shown: int, total: Any, has_next: bool) -> str:
    if isinstance(total, int):
        return f"{shown} of {total} {'match' if total == 1 else 'matches'}."
    return f"{shown} {'match' if shown == 1 else 'matches'} on this page{', and more follow' if has_next else ''}."


def _table(rows: list[tuple[str, Row]]) -> list[str]:
    cells = [row.cells for _, row in rows]
    first, others = cells[0], cells[1:]
    shared = {path: text for path, text in first.items() if others and all(each.get(path) == text for each in others)}
    columns = list(dict.fromkeys([path for each in cells for path in each if path not in shared]))
    lines = [_SHARED + _line([f"{path}: {text}" for path, text in shared.items()])] if shared else []
    lines.append(_line(["id", *columns]))
    for resource_id, row in rows:
        lines.append(_line([resource_id, *[row.cells.get(path, "-") for path in columns]]))
        for path, text in row.prose:
            lines += [_INDENT + line for line in f"{path}: {text}".splitlines() if line.strip()]
    return lines


def _line(cells: list[str]) -> str:
    line = _SEPARATOR.join(cells)
    is_plain = line.isprintable() and line.count("|") == len(cells) - 1
    return line if is_plain else _SEPARATOR.join(map(_cell, cells))


def _cell(text: str) -> str:
    return _one_line(text).replace("|", "\\|")


def _one_line(text: str) -> str:
    return "\\n".join(text.splitlines())
