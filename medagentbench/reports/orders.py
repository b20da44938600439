"""An episode's writes as tables of labelled fields, each beside the one that was expected.

They come from the evidence, so a run whose saved texts are terse gets them too.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from medagentbench.chat.reply import parse_reply
from medagentbench.chat.text_protocol import page_in
from medagentbench.core.verdict import Reason
from medagentbench.errors import MedAgentBenchError, MissingPackageError
from medagentbench.fhir.codec import loads
from medagentbench.fhir.resource import FhirError, Resource, reference_to
from medagentbench.fhir.validation import as_r4
from medagentbench.grading.clinical import CountedWrite, Pairing
from medagentbench.grading.comparison import ComparesWrites
from medagentbench.grading.orders.fields import OrderContext, meaning
from medagentbench.grading.orders.routes import words_of
from medagentbench.grading.orders.stated import Stated, stated_in, subject_of
from medagentbench.grading.values import quoted
from medagentbench.grading.wording import in_words
from medagentbench.runs.records import SavedEpisode
from medagentbench.tasks.code_names import CODE_NAMES
from medagentbench.tasks.sources import load_evidence

_FIELDS_OF = {
    "wrong_code": ("Drug", "For"),
    "wrong_duration": ("Runs over", "Rate"),
    "wrong_frequency": ("How often", "Ends"),
    "wrong_time": ("Starts", "Ends", "Dated"),
}
_CODE = re.compile(r'\b(\d+(?:-\d+)+|\d{9,})\b"?')
_logger = logging.getLogger(__name__)


class InWords(NamedTuple):
    reasons: Sequence[Reason]
    expected: Sequence[str]
    actual: Sequence[str]
    orders: Sequence[dict[str, Any]] = ()


def episode_in_words(saved: SavedEpisode) -> InWords:
    """As it was saved, if its evidence can't say more."""
    verdict = saved.verdict
    as_saved = InWords(verdict.reasons, verdict.expected, verdict.actual)
    if verdict.reward is None or not isinstance(saved.evidence.get("facts"), dict):
        return as_saved
    try:
        evidence = load_evidence(saved.evidence)
        return _from_evidence(saved, evidence) if isinstance(evidence, ComparesWrites) else as_saved
    except MissingPackageError:
        return as_saved
    except (MedAgentBenchError, FhirError, LookupError, TypeError, ValueError, AttributeError) as error:
        _logger.warning("The orders of %r are shown as saved, as its evidence can't be read: %r", saved.task_id, error)
        return as_saved


def _from_evidence(saved: SavedEpisode, evidence: ComparesWrites) -> InWords:
    verdict = saved.verdict
    context, pairs, worded = evidence.compare_writes(verdict.rules)
    orders = [_table(pair, context, saved) for pair in pairs]
    if verdict.rules == "paper":
        return InWords(
            [Reason(code, _named(message)) for code, message in verdict.reasons],
            list(map(_named, verdict.expected)),
            list(map(_named, verdict.actual)),
            [order | {"finding": ""} for order in orders],
        )
    if worded:
        # Only the words are taken from the later version. Which reasons there are stays as it was saved.
        reasons = [
            reason
            for code in dict.fromkeys(each.code for each in verdict.reasons)
            for reason in _with_code(worded.reasons, code) or _with_code(verdict.reasons, code)
        ]
        verdict = replace(worded, reasons=tuple(reasons))
    orders.sort(key=lambda order: order["finding"] == "right")
    return InWords(_with_changes(verdict.reasons, orders), verdict.expected, verdict.actual, orders)


def _with_code(reasons: Sequence[Reason], code: str) -> list[Reason]:
    return [reason for reason in reasons if reason.code == code]


def _named(text: str) -> str:
    return _CODE.sub(lambda code: f"{code[0]} ({title})" if (title := CODE_NAMES.title_of(code[1])) else code[0], text)


def _table(pair: Pairing, context: OrderContext, saved: SavedEpisode) -> dict[str, Any]:
    """A row is a label, its text in each column, and whether it is `wrong` or was `changed`."""
    needed, sent, faults = pair
    example = None if needed is None else CountedWrite(needed.method, needed.example(context))
    shown = sent or example
    assert shown
    is_update = shown.method == "PUT"
    stored = _stored(saved, shown.resource) if is_update else None
    before = stored and as_r4(stored, context.now.tzinfo)
    resources = {"Before": before, "Expected": example and example.resource, "Written": sent and sent.resource}
    present = {name: resource for name, resource in resources.items() if resource}
    columns = {name: _fields(resource, is_update) for name, resource in present.items()}
    at_fault = {label for code, _ in faults for label in _FIELDS_OF.get(code, [code.removeprefix("wrong_").title()])}
    if before and sent:
        at_fault |= _add_changes(columns, present)
    rows = []
    for label in dict.fromkeys(label for column in columns.values() for label in column):
        texts = {name: column.get(label, "") for name, column in columns.items()}
        is_wrong = bool(faults) and label in at_fault and texts["Expected"] != texts["Written"]
        is_changed = "Before" in texts and texts["Before"] != texts.get("Written", texts.get("Expected"))
        if any(texts.values()):
            rows.append([label, list(texts.values()), "wrong" if is_wrong else "changed" if is_changed else ""])
    words = "the deletion of " * (shown.method == "DELETE") + in_words(shown.resource, CODE_NAMES, is_update)
    finding = "not called for" if needed is None else "not written" if not sent else "wrong" if faults else "right"
    return {"title": words[0].upper() + words[1:], "finding": finding, "columns": list(columns), "rows": rows}


def _add_changes(columns: dict[str, dict[str, str]], resources: dict[str, Resource]) -> set[str]:
    """The labels of what an update changed besides the status. A change that no row shows gets one, by its path."""
    old, new = columns["Before"], columns["Written"]
    if not (paths := _changed_paths(resources["Before"], resources["Written"])):
        return set()
    labels = {label for label in old | new if old.get(label) != new.get(label)} - {"Status"}
    told = {word for label in labels for column in (old, new) for word in column.get(label, "").split()}
    values = {name: dict(_leaves(resource)) for name, resource in resources.items()}
    for path in paths:
        if not {values["Before"].get(path), values["Written"].get(path)} <= told:
            labels.add(path)
            for name, column in columns.items():
                column[path] = values[name].get(path, "")
    return labels


def _with_changes(reasons: Sequence[Reason], orders: Sequence[dict[str, Any]]) -> list[Reason]:
    """The grader quotes the JSON of a field that an update should have left alone. This gives old and new."""
    changes = [
        f"{label} from {texts[0] or 'nothing'} to {texts[-1] or 'nothing'}"
        for order in orders
        if order["columns"] == ["Before", "Expected", "Written"]
        for label, texts, mark in order["rows"]
        if mark == "wrong" and label not in ("Status", "Record")
    ]
    worded = Reason("wrong_update", f"Expected only the status to change, but the update changed {'; '.join(changes)}.")
    return list(dict.fromkeys(worded if changes and each.code == worded.code else each for each in reasons))


def _fields(resource: Resource, is_update: bool) -> dict[str, str]:
    order, concept = stated_in(resource), subject_of(resource)
    dosage: Resource = next(iter(resource.get("dosageInstruction", ())), {})
    codes = ", ".join(code.code for code in order.codes)
    known = next(filter(None, (CODE_NAMES.title_of(code.code) for code in order.codes)), None)
    name = (
        known or concept.get("text") or next((each["display"] for each in concept["coding"] if "display" in each), "")
    )
    fields = {
        "Record": reference_to(resource) if is_update else None,
        "Drug" if order.is_drug else "For": f"{name} ({codes})" if name and codes else name or codes,
        "Dose": order.dose,
        "Value": order.value,
        "Route": order.route or words_of(dosage.get("route", {})),
        "Runs over": order.hours and f"{order.hours:g} h",
        "Rate": order.rate,
        "How often": _how_often(order),
        "Priority": order.priority,
        "Starts": order.starts,
        "Ends": order.ends,
        "Instructions": dosage.get("text"),
        "Note": " ".join(note.get("text", "") for note in resource.get("note", ())),
        "Status": resource.get("status"),
        "Intent": resource.get("intent"),
        "Patient": order.patient,
        "Dated": order.authored,
    }
    return {label: str(value or "") for label, value in fields.items()}


def _how_often(order: Stated) -> str:
    if order.is_continuous:
        return "continuous"
    if order.is_single:
        return "once" if order.is_drug else ""
    every = f"every {24 / order.per_day:g} h" if order.per_day and order.per_day > 0 else "repeated"
    return every + (f", {order.doses} times" if order.doses else "")


def _stored(saved: SavedEpisode, update: Resource) -> Resource | None:
    """The record before any update: among the grader's facts, or else in the first page that showed it."""
    wanted = update["resourceType"], update.get("id")
    for source in _sources(saved, str(update.get("id"))):
        for record in _objects(source):
            if (record.get("resourceType"), record.get("id")) == wanted:
                return record
    return None


def _sources(saved: SavedEpisode, record_id: str) -> Iterator[object]:
    yield saved.evidence["facts"]["records"]
    for message in saved.transcript:
        page = page_in(parse_reply(message, use_think=False).text)
        if message.get("role") != "assistant" and record_id in page:
            try:
                yield loads(page)
            except ValueError:
                continue


def _objects(value: object) -> Iterator[Resource]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _objects(child)


def _changed_paths(before: Resource, after: Resource) -> list[str]:
    """Besides the status, which has a row of its own, and what a server keeps up itself."""
    names = {name for name in before | after if meaning(before.get(name)) != meaning(after.get(name))}
    names -= {"status", "meta", "text"}
    old, new = (dict(_leaves({name: each[name] for name in each if name in names})) for each in (before, after))
    return [path for path in old | new if old.get(path) != new.get(path)]


def _leaves(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, child in value.items():
            yield from _leaves(child, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for number, child in enumerate(value):
            yield from _leaves(child, f"{path}[{number}]")
    else:
        yield path, value if isinstance(value, str) else quoted(value)
