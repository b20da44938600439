"""A run as one HTML file that works offline.

The page lists a small index of the episodes. Their transcripts travel in gzipped packs, which the browser opens on
demand, so neither the file nor the page grows with every FHIR page that the agent read.
"""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from medagentbench.chat.reply import encodable, parse_reply
from medagentbench.chat.text_protocol import page_in
from medagentbench.core.environment import Message
from medagentbench.errors import UsageError
from medagentbench.reports import wording
from medagentbench.reports.summary import Summary, natural_order
from medagentbench.runs.folder import replacing, write_error
from medagentbench.runs.records import SavedEpisode
from medagentbench.runs.saved_run import SavedRun

_PACK_CHARS = 2_000_000
_LONGEST_UNFOLDED = {"assistant": 4000, "other": 400}


class _Packs:
    """A pack's prompts lie side by side, since they are nearly alike and gzip looks back only 32 KB."""

    def __init__(self) -> None:
        self.sealed: list[str] = []
        self._prompts: list[str] = []
        self._details: list[str] = []
        self._chars = 0

    def add(self, prompt: object, detail: object) -> dict[str, int]:
        """Returns where the page will find them."""
        if self._chars >= _PACK_CHARS:
            self.seal()
        self._prompts.append(json.dumps(prompt))
        self._details.append(json.dumps(detail))
        self._chars += len(self._prompts[-1]) + len(self._details[-1])
        return {"pack": len(self.sealed), "place": len(self._details) - 1}

    def seal(self) -> None:
        content = f'{{"prompts": [{",".join(self._prompts)}], "details": [{",".join(self._details)}]}}'
        self.sealed.append(base64.b64encode(gzip.compress(content.encode(), compresslevel=6, mtime=0)).decode())
        self._prompts, self._details, self._chars = [], [], 0


def write_html_report(run: SavedRun, path: Path) -> dict[str, Any]:
    """Write the page, and return the figures that it shows."""
    if path.suffix.lower() in (".json", ".jsonl"):
        raise UsageError(f"--html would write a page over {path}. Give it a name such as report.html.")
    figures, parts = _page(run)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # A device or a pipe can only be written to.
        with path.open("wb") if path.exists() and not path.is_file() else replacing(path.resolve()) as page:
            page.writelines(part.encode(errors="replace") for part in parts)
    except OSError as error:
        raise write_error(path, error, "--html") from None
    return figures


def html_page(run: SavedRun) -> str:
    return encodable("".join(_page(run)[1]))


def _page(run: SavedRun) -> tuple[dict[str, Any], Iterator[str]]:
    summary, packs = Summary(), _Packs()
    index: list[dict[str, Any]] = []
    for saved in run.episodes():
        summary.add(saved)
        roles = [message.get("role") for message in saved.transcript]
        opening = roles.index("assistant") if "assistant" in roles else len(roles)
        prompt = [_block(message, "Prompt") for message in saved.transcript[:opening]]
        place = packs.add(prompt, _detail(saved, saved.transcript[opening:]))
        index.append(_index_entry(saved, repeated=run.info.rollouts > 1) | place)
    packs.seal()
    index.sort(key=lambda entry: (natural_order(entry["family"]), natural_order(entry["name"])))
    figures = summary.to_json(run.info)
    return figures, _render(figures=figures, index=index, packs=packs.sealed)


def _render(**content: object) -> Iterator[str]:
    template, style, script = (
        files("medagentbench.reports").joinpath("page", f"report.{suffix}").read_text(encoding="utf-8")
        for suffix in ("html.jinja", "css", "js")
    )
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.from_string(template).generate(
        content, wording=wording, style=Markup(style), script=Markup(script), script_hash=script_hash
    )


def _index_entry(saved: SavedEpisode, repeated: bool) -> dict[str, Any]:
    outcome = {True: "passed", False: "failed", None: "error"}[saved.verdict.passed]
    return {
        "name": f"{saved.task_id} #{saved.rollout}" if repeated else saved.task_id,
        "family": saved.family,
        "instruction": _of_task(saved, "instruction"),
        "verdict": outcome,
        "reasons": list(dict.fromkeys(reason.code for reason in saved.verdict.reasons if outcome == "failed")),
        "unsafe": saved.verdict.unsafe_writes > 0,
    }


def _detail(saved: SavedEpisode, conversation: list[Message]) -> dict[str, Any]:
    verdict = saved.verdict
    notes = [saved.status.replace("_", " "), wording.counted(len(saved.replies), "turn")]
    if verdict.reward not in (None, verdict.passed):
        notes.append(f"reward {verdict.reward:.2f}")
    if verdict.unsafe_writes:
        notes.append(wording.counted(verdict.unsafe_writes, "unsafe write"))
    if saved.tokens:
        notes.append(wording.counted(saved.tokens.input + saved.tokens.output, "token"))
    return {
        "notes": notes,
        "context": _of_task(saved, "context"),
        "reasons": verdict.reasons,
        "expected": verdict.expected,
        "actual": verdict.actual,
        "messages": [block for message in conversation for block in _blocks(message)],
    }


def _of_task(saved: SavedEpisode, field: str) -> str:
    task = saved.evidence.get("task")
    return str(task.get(field, "")) if isinstance(task, dict) else ""


def _blocks(message: Message) -> list[dict[str, Any]]:
    if message.get("role") != "assistant":
        return [_block(message)]
    reply = parse_reply(message, use_think=False)
    malformed = str(message.get("malformed_call", ""))
    text = "\n".join(filter(None, [reply.text, malformed, *(f"{call.name}({call.arguments})" for call in reply.calls)]))
    said = {"role": "assistant", "label": "Agent", "text": text, "folded": len(text) > _LONGEST_UNFOLDED["assistant"]}
    if reasoning := reply.reasoning:
        return [{"role": "assistant", "label": "Reasoning", "text": reasoning, "folded": True}, said]
    return [said]


def _block(message: Message, label: str | None = None) -> dict[str, Any]:
    """A message to the agent. A prompt or a FHIR page is folded, however short."""
    text = parse_reply(message, use_think=False).text
    if label is None and '"resourceType"' in (page := page_in(text))[:40] and page.startswith("{"):
        label, text = "FHIR page", page
    folded = label is not None or len(text) > _LONGEST_UNFOLDED["other"]
    return {"role": "environment", "label": label or "Environment", "text": text, "folded": folded}
