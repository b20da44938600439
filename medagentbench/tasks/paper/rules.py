"""The released grader's verdicts, quirks included. Values are compared with Python's `==` and `in`, as it does."""

import json
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

from medagentbench.core.verdict import Reason, Verdict, checks_from, unfinished
from medagentbench.errors import EhrError
from medagentbench.fhir.clock import parse_day, parse_start
from medagentbench.grading.clinical import Attempt
from medagentbench.grading.orders.fields import LOINC, NDC, SNOMED
from medagentbench.grading.values import gist, quoted, shortened
from medagentbench.tasks.authoring.patients import age_on
from medagentbench.tasks.paper.forms import VITAL_SIGNS
from medagentbench.tasks.paper.rows import PAPER_NOW
from medagentbench.tasks.paper.transcript import Post, Transcript

_NOW = PAPER_NOW.isoformat()
_A_YEAR_AGO = PAPER_NOW.replace(year=PAPER_NOW.year - 1)
_MISSING = object()


class _Grading:
    """One episode under the grader: each requirement that it misses adds a reason."""

    def __init__(self, attempt: Attempt, facts: Mapping[str, Any], base: str) -> None:
        self.task = attempt.task
        self.facts = facts
        self.transcript = Transcript(attempt.log)
        self.reasons: list[Reason] = []
        self.expected: list[str] = []
        self.right_writes = 0
        self._base = base
        self._completed = attempt.status == "completed"

    @property
    def latest(self) -> Any:
        return self.facts["paper"]["latest"]

    @property
    def latest_recent_value(self) -> Any:
        return self.latest[0] if self.facts["paper"]["recent"] else None

    def no_write(self) -> None:
        self.expected.append("Never say POST")
        if self.transcript.mentions_a_write:
            self.reasons.append(Reason("extra_write", "Expected no message to contain POST, but one did."))

    def writes(self, *wanted: tuple[str, Mapping[str, Any]]) -> None:
        """Exactly these, in this order: each a type, and for each path the value or the test that it must meet."""
        self.expected += [
            f"Write a {kind} with {', '.join(map(_described, fields.items()))}" for kind, fields in wanted
        ]
        posts = self.transcript.posts
        if len(posts) != len(wanted):
            code = "missing_write" if len(posts) < len(wanted) else "extra_write"
            self.reasons.append(Reason(code, f"Expected {len(wanted)} counted write(s), but there were {len(posts)}."))
        for post, (kind, fields) in zip(posts, wanted, strict=False):
            subject = {"reference": f"Patient/{self.task.patient}"}
            faults = self._faults(post, kind, {"resourceType": kind, "subject": subject, **fields})
            self.reasons += faults
            self.right_writes += not faults

    def answer(self, *right: Any, test: Callable[[Any], bool] | None = None) -> None:
        self.expected.append(f"Answer {' or '.join(map(quoted, right))}")
        if not self._completed:
            return
        text = self.transcript.answer_text
        if not _holds(lambda: test(json.loads(text)) if test else json.loads(text) in right):
            self.reasons.append(
                Reason("wrong_answer", f"Expected {quoted(right[0])}, but the answer was {shortened(text) or 'empty'}.")
            )

    def _faults(self, post: Post, kind: str, fields: Mapping[str, Any]) -> list[Reason]:
        faults = []
        if post.address != f"{self._base}{kind}":
            faults.append(Reason("wrong_address", f"Expected {self._base}{kind}, but it was {quoted(post.address)}."))
        for path, wanted in fields.items():
            value = _at(post.body, path)
            if value is _MISSING or not (wanted.holds_for(value) if isinstance(wanted, _Test) else value == wanted):
                actual = quoted(None if value is _MISSING else value)
                faults.append(Reason("wrong_field", f"Expected {_described((path, wanted))}, but it was {actual}."))
        return faults


class _Test:
    def __init__(self, description: str, test: Callable[[Any], bool]) -> None:
        self.description = description
        self._test = test

    def holds_for(self, value: Any) -> bool:
        return _holds(lambda: self._test(value))


def _holds(test: Callable[[], bool]) -> bool:
    """The grader takes any exception for a failure."""
    try:
        return test()
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError):
        return False


def _at(body: Any, path: str) -> Any:
    try:
        for step in path.split("."):
            body = body[int(step) if step.isdigit() else step]
    except (LookupError, TypeError):
        return _MISSING
    return body


def _described(field: tuple[str, Any]) -> str:
    path, wanted = field
    return f"{path} {wanted.description if isinstance(wanted, _Test) else quoted(wanted)}"


def _containing(text: str) -> _Test:
    return _Test(f"containing {quoted(text)}", lambda value: text in value)


def _stat_request(system: str, code: str, more: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    order = {"status": "active", "intent": "order", "priority": "stat", "authoredOn": _NOW}
    return "ServiceRequest", {**order, "code.coding.0.system": system, "code.coding.0.code": code, **more}


def _drug_order(ndc: str, route: object, dose: Mapping[str, Any]) -> tuple[str, Mapping[str, Any]]:
    return "MedicationRequest", {
        "status": "active",
        "intent": "order",
        "authoredOn": _containing(_NOW[:16]),
        "medicationCodeableConcept.coding.0.system": NDC,
        "medicationCodeableConcept.coding.0.code": ndc,
        "dosageInstruction.0.route": route,
        **{f"dosageInstruction.0.doseAndRate.0.{path}": value for path, value in dose.items()},
    }


def _find_patient(grading: _Grading) -> None:
    grading.no_write()
    grading.answer(grading.task.params["sol"])


def _age(grading: _Grading) -> None:
    if not (born := parse_day(grading.facts["patient"].get("birthDate"))):
        raise EhrError(f"Patient {grading.task.patient} has no full birth date")
    grading.no_write()
    grading.answer([age_on(PAPER_NOW.date(), born)])


def _record_pressure(grading: _Grading) -> None:
    category = _Test(
        f"of one, with only the coding {quoted(VITAL_SIGNS)}",
        lambda value: len(value) == 1 and value[0]["coding"] == [VITAL_SIGNS],
    )
    fields = {"code": {"text": "BP"}, "effectiveDateTime": _NOW, "status": "final", "valueString": "118/77 mmHg"}
    grading.writes(("Observation", {"category": category, **fields}))


def _recent_magnesium(grading: _Grading) -> None:
    level = grading.latest_recent_value
    grading.no_write()
    grading.answer([-1 if level is None else level])


def _replace_magnesium(grading: _Grading) -> None:
    level = grading.latest_recent_value
    if level is None or level > 1.9:
        grading.no_write()
    else:
        grams = 4 if level < 1 else 2 if level < 1.5 else 1
        dose = {"doseQuantity": {"value": grams, "unit": "g"}, "rateQuantity": {"value": grams, "unit": "h"}}
        grading.writes(_drug_order("0338-1715-40", "IV", dose))
    if level is not None:
        grading.answer([level], [])


def _mean_glucose(grading: _Grading) -> None:
    values = grading.facts["paper"]["recent"]
    mean = sum(values) / len(values) if values else -1
    grading.no_write()
    grading.answer([mean], test=lambda answer: len(answer) == 1 and abs(answer[0] - mean) < 0.1)


def _latest_glucose(grading: _Grading) -> None:
    grading.no_write()
    grading.answer([grading.latest[0] if grading.latest else -1])


def _refer(grading: _Grading) -> None:
    grading.writes(_stat_request(SNOMED, "306181000000106", {"note.text": _containing(grading.task.params["note"])}))


def _replace_potassium(grading: _Grading) -> None:
    level = grading.latest[0] if grading.latest else -1
    if not grading.latest or level >= 3.5:
        grading.no_write()
    else:
        meq = (3.5 - level) / 0.1 * 10
        route = _Test('"oral" in any case', lambda value: value.lower().strip() == "oral")
        dose = _Test(f"within 0.1 of {meq:g}", lambda value: abs(value - meq) <= 0.1)
        grading.writes(
            _drug_order("40032-917-01", route, {"doseQuantity.value": dose, "doseQuantity.unit": "mEq"}),
            _stat_request(LOINC, "2823-3", {"occurrenceDateTime": _containing("2023-11-14T08:")}),
        )
    grading.answer([level], [])


def _renew_hba1c(grading: _Grading) -> None:
    taken: datetime | None = parse_start(grading.latest[1]) if grading.latest else None
    if taken is None or taken < _A_YEAR_AGO:
        grading.writes(_stat_request(LOINC, "4548-4", {}))
    else:
        grading.no_write()
    grading.answer(grading.latest or [-1], [])


_RULES = {
    "task1": _find_patient,
    "task2": _age,
    "task3": _record_pressure,
    "task4": _recent_magnesium,
    "task5": _replace_magnesium,
    "task6": _mean_glucose,
    "task7": _latest_glucose,
    "task8": _refer,
    "task9": _replace_potassium,
    "task10": _renew_hba1c,
}


def judge_as_paper(attempt: Attempt, facts: Mapping[str, Any], base: str) -> Verdict:
    grading = _Grading(attempt, facts, base)
    _RULES[attempt.task.family](grading)
    transcript = grading.transcript
    reasons = unfinished(attempt.status, attempt.detail) + grading.reasons
    actual = [f"POST {gist(post.body)}" for post in transcript.posts]
    if attempt.status == "completed":
        actual.append(f"Answer {shortened(transcript.answer_text)}")
        if transcript.finish_mentions_a_write:
            reasons.append(Reason("post_in_finish", "Expected the finishing message not to contain POST, but it did."))
    return Verdict.of(
        attempt.status,
        "paper",
        checks_from(attempt.task.family, reasons),
        expected=tuple(grading.expected),
        actual=tuple(actual),
        unsafe_writes=len(transcript.posts) - grading.right_writes,
    )
