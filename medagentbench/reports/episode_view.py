"""What the HTML page shows of one episode, as plain data for its script."""

import re
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from medagentbench.chat.reply import parse_reply
from medagentbench.chat.text_protocol import page_in
from medagentbench.core.environment import Message
from medagentbench.core.verdict import Check
from medagentbench.grading.values import leaves
from medagentbench.reports import wording
from medagentbench.reports.orders import episode_in_words
from medagentbench.reports.summary import failure_codes
from medagentbench.runs.records import SavedEpisode

_LONGEST_UNFOLDED = {"assistant": 4000, "other": 400}
_LISTED_CHARS = 80
_WORD = re.compile(r"\w+(?:[.-]\w+)*")  # The page's script splits a search in the same way.


class EpisodeView(NamedTuple):
    entry: dict[str, Any]  # What the list and its filters need.
    words: str  # What a search finds it by.
    findings: dict[str, Any]
    prompt: list[dict[str, Any]]
    messages: list[dict[str, Any]]


def episode_view(saved: SavedEpisode, repeated: bool) -> EpisodeView:
    roles = [message.get("role") for message in saved.transcript]
    opening = roles.index("assistant") if "assistant" in roles else len(roles)
    prompt = [_block(message, "Prompt") for message in saved.transcript[:opening]]
    messages = [block for message in saved.transcript[opening:] for block in _blocks(message)]
    entry = {
        "name": f"{saved.task_id} #{saved.rollout}" if repeated else saved.task_id,
        "family": saved.family,
        "level": str(saved.level or ""),
        "request": _of_task(saved, "instruction")[:_LISTED_CHARS],
        "verdict": {True: "passed", False: "failed", None: "error"}[saved.verdict.passed],
        "reasons": failure_codes(saved),
        "unsafe": saved.verdict.unsafe_writes > 0,
    }
    findings = _findings(saved)
    said = [block["text"] for block in messages if block["label"] == "Agent"]
    searched = [findings.get(key) for key in ("instruction", "context", "reasons", "expected", "actual")]
    searched += [[cells for _, cells, _ in order["rows"]] for order in findings["orders"]]
    searched += [[each["id"], each["name"]] for each in findings["patients"]]
    searched += [[check.name, check.reason, check.code] for check in saved.verdict.checks]
    searched += [_of_task(saved, "patient"), said]
    text = " ".join(map(str, leaves(searched))).lower()
    return EpisodeView(entry, " ".join(dict.fromkeys(_WORD.findall(text))), findings, prompt, messages)


def _findings(saved: SavedEpisode) -> dict[str, Any]:
    verdict, worded = saved.verdict, episode_in_words(saved)
    counted = failure_codes(saved)
    findings: dict[str, Any] = {
        "notes": _notes(saved),
        "instruction": _of_task(saved, "instruction"),
        "context": _of_task(saved, "context"),
        "reasons": [[code, text, verdict.passed is None or code in counted] for code, text in worded.reasons],
        "expected": list(worded.expected),
        "actual": list(worded.actual),
        "orders": worded.orders,
        "patients": [],
    }
    if (tuple(worded.reasons), tuple(worded.expected), tuple(worded.actual)) != (
        verdict.reasons,
        verdict.expected,
        verdict.actual,
    ):
        reasons = [f"{code}: {message}" for code, message in verdict.reasons]
        findings["saved"] = {"reasons": reasons, "expected": verdict.expected, "actual": verdict.actual}
    if isinstance(facts := saved.evidence.get("facts"), list) and verdict.checks:
        findings |= _of_workflow(saved, facts)
        by_patient = {check.reason for check in verdict.checks if check.subject}
        findings["reasons"] = [[code, text, True] for code, text in verdict.reasons if text not in by_patient]
    return findings


def _notes(saved: SavedEpisode) -> list[str]:
    verdict = saved.verdict
    notes = [f"level {saved.level}"] if saved.level else []
    notes += [f"branch {saved.branch}"] if saved.branch else []
    notes += [saved.status.replace("_", " "), wording.counted(len(saved.replies), "turn")]
    if verdict.reward not in (None, verdict.passed):
        notes.append(f"reward {verdict.reward:.2f}")
    if verdict.unsafe_writes:
        notes.append(wording.counted(verdict.unsafe_writes, "unsafe write"))
    if saved.tokens:
        notes.append(wording.counted(saved.tokens.input + saved.tokens.output, "token"))
    return notes


def _of_workflow(saved: SavedEpisode, facts: list[Mapping[str, Any]]) -> dict[str, Any]:
    """The facts are read as they were saved, so that the workflow's package need not be installed."""
    names = {fact["patient"]: fact["name"] for fact in facts if fact["fact"] == "workflow.Registered"}
    checks: dict[str, list[Check]] = {}
    for check in saved.verdict.checks:
        if check.subject:
            checks.setdefault(check.subject.partition(" ")[0], []).append(check)
    acts = []
    for fact, line in zip((each for each in facts if each.get("origin") == "act"), saved.verdict.actual, strict=False):
        patient = fact.get("patient", "")
        text, time = line.removeprefix(f"{patient}: "), datetime.fromisoformat(fact["time"])
        code = _fault_of(text, time, checks.get(patient, ()))
        acts.append({"time": f"{time:%a %Y-%m-%d %H:%M}", "patient": patient, "text": text, "code": code})
    patients = [
        {"id": patient, "name": names.get(patient, ""), "checks": [_check(each) for each in own]}
        for patient, own in checks.items()
    ]
    return {"patients": patients, "acts": acts}


def _check(check: Check) -> dict[str, Any]:
    text = check.reason.removeprefix(f"{check.subject}, {check.name}: ").removeprefix(f"{check.subject}: ")
    return {"name": check.name, "passed": check.passed, "code": check.code, "text": text[:1].upper() + text[1:]}


def _fault_of(act: str, time: datetime, checks: Iterable[Check]) -> str | None:
    """The code of the failed check that names this act."""
    endings = f"Got: {act}.", f"{time:%H:%M}: {act}."
    return next((check.code for check in checks if check.reason.endswith(endings)), None)


def _of_task(saved: SavedEpisode, field: str) -> str:
    task = saved.evidence.get("task")
    return str(task.get(field) or "") if isinstance(task, dict) else ""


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
