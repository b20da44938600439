"""Does a write agree with itself? The answer depends on the write and on what the agent was told, and on nothing else.

Where a prompt has `ORDER_CONTRACT`, `order_rule` sends back a write for any objection. Elsewhere the grader fails it
for those that are `certain`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from medagentbench.core.verdict import Reason
from medagentbench.fhir.codec import dumps, loads_rendered
from medagentbench.fhir.resource import FhirError, Resource
from medagentbench.fhir.units import Amount, is_unit
from medagentbench.fhir.validation import as_r4
from medagentbench.grading.orders.field_rules import FIELD_RULES, Use
from medagentbench.grading.orders.fields import (
    CATEGORY_SYSTEMS,
    PRESSURE_READING,
    R4_CATEGORY,
    Code,
    Faults,
    is_close,
    meaning,
    unexpected,
)
from medagentbench.grading.orders.names import CodeNames, Named, Told
from medagentbench.grading.orders.reader import Finding, Kind, read
from medagentbench.grading.orders.stated import Stated, doses_in, hours_to_give, rates_in, stated_in, subject_of
from medagentbench.grading.orders.subjects import is_a_name, names_in
from medagentbench.grading.orders.texts import labels_in, texts_in, tokens_in
from medagentbench.grading.orders.tokens import spelt_in
from medagentbench.grading.values import folded, leaves, quoted
from medagentbench.simulators.ehr.simulator import WriteRule

ORDER_CONTRACT = (
    "Orders are carried out from their structured fields, so put everything there, and leave out dosage text, "
    "instructions, reasons, display names and any note that was not asked for. A write is sent back, with the reason, "
    "if it has text that does more than restate those fields, or a field that is not needed."
)
_MOST_TOLD = 20
_KINDS: dict[Use, Kind] = {
    Use.COMPARED: "value",
    Use.CATEGORY: "category",
    Use.NAME: "name",
    Use.NOTE: "note",
    Use.SITE: "site",
    Use.INSTRUCTION: "instruction",
    Use.RESTATEMENT: "instruction",
}
_CODES_OF = {about: f"wrong_{about}" for about in "dose route duration frequency code time priority value".split()}
_A_DOCTOR = re.compile(r"Dr\.?(?: [A-Z][\w.'-]*){1,2}(?:, MD)?")
_DESCRIBING_TYPES = {"Practitioner", "PractitionerRole", "Organization", "Encounter", "Condition", "Medication"}
_UPDATED_FREELY = {"status", "meta", "subject"}
_LEAVE_IT_OUT = "Leave it out"
_AS_A_VITAL_SIGN = f'Give one coding alone: {{"system": "{R4_CATEGORY}", "code": "vital-signs"}}'
_IN_REPEAT = "Give the frequency in timing.repeat, as 1 in each period"
_REMEDIES = {
    "subject": 'Give the reference alone, as in {"reference": "Patient/<id>"}',
    "valueString": 'Give the reading alone, as in "120/80 mmHg"',
    "component.code": "Give one coding, with its system and code and no display or text",
    "dosageInstruction.route": 'Give the route alone, as in {"text": "oral"}',
    "dosageInstruction.timing.code": "Leave it out, and give any frequency in timing.repeat",
    "dosageInstruction.text": "Leave it out, and give the dose, route and timing in their own fields",
    "dosageInstruction.doseAndRate.doseRange": "Give doseQuantity instead",
    "dosageInstruction.doseAndRate.rateRange": "Give rateQuantity instead",
    "medicationCodeableConcept": "Give one coding, with its system and code and no display or text",
    "medicationReference": "Give medicationCodeableConcept instead, with one coding",
    "code": "Give the code that the request states, with no other code or name",
    "note": "Leave it out, unless the request gives a note: then send that word for word, and nothing more",
}


class Objection(NamedTuple):
    """`reason` is set where the write is certainly wrong, and not merely unclear."""

    field: str
    problem: str
    remedy: str = _LEAVE_IT_OUT
    reason: Reason | None = None

    def __str__(self) -> str:
        return f"{self.field} {self.problem}. {self.remedy}"


def order_rule(told: Told) -> WriteRule:
    return partial(_refuse_if_in_doubt, told)


def certain_faults(resource: Resource, told: Told) -> Faults:
    return (each.reason for each in objections(resource, told) if each.reason)


def objections(resource: Resource, told: Told) -> Sequence[Objection]:
    """To a valid resource. A type that no task orders has none: to write one is wrong whatever it says."""
    if resource["resourceType"] not in FIELD_RULES:
        return ()
    return _objections(dumps(resource), told.names, tuple(told.notes), frozenset(told.more_fields), told.request)


@lru_cache(maxsize=64)
def _objections(
    body: str, names: CodeNames, notes: tuple[str, ...], more_fields: frozenset[str], request: str
) -> Sequence[Objection]:
    """An order is reviewed when it is sent and when it is graded, and rollouts of one task often send the same."""
    resource = loads_rendered(body)
    review = _Review(resource, Told(names, notes, more_fields, request))
    return (
        *review.of_fields(resource, ""),
        *review.of_codes(),
        *review.of_amounts(),
        *review.of_timing(),
        *review.of_a_pressure(),
        *review.of_extensions(resource, ""),
    )


def _refuse_if_in_doubt(told: Told, resource: Resource, before: Resource | None) -> None:
    found = objections(resource, told) if before is None else _to_an_update(resource, as_r4(before), told)
    told_of: dict[tuple[str, str], Objection] = {}  # Every field is named once, so that one retry is enough.
    for each in found:
        told_of.setdefault((each.field, each.remedy), each)
    if listed := list(told_of.values())[:_MOST_TOLD]:
        raise FhirError(422, ". ".join(map(str, listed)), "business-rule")


def _to_an_update(resource: Resource, before: Resource, told: Told) -> Iterator[Objection]:
    """What was stored is not the agent's doing, so only the fields that it changed are read."""
    if not (rules := FIELD_RULES.get(resource["resourceType"])):
        return
    changed = {name for name in {*resource, *before} if resource.get(name) != before.get(name)}
    for name in sorted(changed - _UPDATED_FREELY):
        if meaning(resource.get(name)) == meaning(before.get(name)) or (name == "text" and name not in resource):
            continue
        if rules.get(name) in (None, Use.LABEL, Use.CATEGORY, Use.NOTE):
            yield Objection(name, "is not as it is stored", "Leave it as it was, and change only what is called for")
            changed.remove(name)
    if changed - {"status"}:
        yield from (each for each in objections(resource, told) if each.field.partition(".")[0] in changed)


class _Review:
    def __init__(self, resource: Resource, told: Told) -> None:
        self._resource, self._told = resource, told
        self._rules = FIELD_RULES[resource["resourceType"]]
        self._order = _with_a_code(stated_in(resource), subject_of(resource), told)
        self._codes = {code.code for code in self._order.codes}
        own = [named for code in self._order.codes if (named := told.names.get(*code))]
        self._own_words = {word for named in own for word in named.words}

    def of_fields(self, element: Resource, under: str) -> Iterator[Objection]:
        for name, value in element.items():
            path = f"{under}{name}"
            rule = Use.COMPARED if path in self._told.more_fields else self._rules.get(path)
            if name.startswith("_"):
                ids = [each.get("id") for each in (value if isinstance(value, list) else [value]) if each]
                yield from self._of_tokens(path, ids, _LEAVE_IT_OUT)
            if name == "extension" or name.startswith("_") or rule is Use.FIXED:
                continue
            if name == "id":
                rule = Use.LABEL
            if rule is Use.PARENT:
                for child in value if isinstance(value, list) else [value]:
                    yield from self.of_fields(child, f"{path}.")
            elif isinstance(rule, Use) and (name != "contained" or _only_describes(value)):
                yield from self._of_text(path, rule, value)
            elif not callable(rule) or not rule(value, element, self._order):
                remedy = _REMEDIES.get(path, _LEAVE_IT_OUT)
                yield Objection(path, "is not read, and could change the order", remedy, unexpected(path, value))
            else:
                yield from self._of_tokens(path, value, _LEAVE_IT_OUT)

    def _of_text(self, path: str, use: Use, value: Any) -> Iterator[Objection]:
        if path == "contained":
            value = [each for each in value if not self._is_the_drug(each)]
            if any(each["resourceType"] == "Medication" for each in value):
                yield Objection(path, "has a drug that is not the one ordered")
        elif path == "medicationReference":
            value = [value, subject_of(self._resource)]
        elif path == "subject":
            yield from self._of_subject(value)
            value = {name: each for name, each in value.items() if name not in ("display", "type")}
        kind, remedy = _KINDS.get(use, "label"), self._remedy(path, use)
        texts = list(texts_in(value, kind))
        labels = set(labels_in(value)) if kind == "value" else set()
        for text in texts:
            read_as: Kind = "label" if text in labels else kind
            if read_as == "label" and _A_DOCTOR.fullmatch(text):
                read_as = "value"
            if finding := read(text, self._order, self._told, read_as):
                is_certain = finding.contradicts or use is Use.RESTATEMENT
                reason = _reason(path, text, finding) if is_certain else None
                yield Objection(path, _problem(finding, kind), remedy, reason)
        if tokens := [each for each in tokens_in(value) if each not in texts]:
            yield from self._of_tokens(path, tokens, remedy)

    def _remedy(self, path: str, use: Use) -> str:
        """It never says to leave out what the write needs."""
        if path == "category" and self._order.resource_type == "Observation":
            return _AS_A_VITAL_SIGN
        return _REMEDIES.get(path, "Give its plain value alone" if use is Use.COMPARED else _LEAVE_IT_OUT)

    def _of_tokens(self, path: str, value: Any, remedy: str) -> Iterator[Objection]:
        for token in leaves(value):
            if isinstance(token, str) and token not in self._codes:
                rest = token.replace(f"Patient/{self._order.patient}", "").removesuffix(self._order.patient or "")
                if word := spelt_in(rest, self._own_words):
                    yield Objection(path, _problem(Finding(word, "word", False), "label"), remedy)

    def _of_subject(self, subject: Resource) -> Iterator[Objection]:
        """A name is left to a grader that holds it to the patient's."""
        if subject.get("type", "Patient").rpartition("/")[2] != "Patient":
            yield Objection("subject.type", "is not Patient")
        display = subject.get("display", "")
        if finding := read(display, self._order, self._told, "value"):
            reason = _reason("subject", display, finding) if finding.contradicts else None
            yield Objection("subject.display", _problem(finding, "value"), reason=reason)
        names = names_in(display, self._order.patient)
        if names and not (is_a_name(names) and "subject.display" in self._told.more_fields):
            yield Objection("subject.display", "is not read")

    def _is_the_drug(self, contained: Resource) -> bool:
        return bool(self._resource.get("medicationReference", {}).get("reference") == f"#{contained.get('id')}")

    def of_codes(self) -> Iterator[Objection]:
        """Further codes must be known to mean the same."""
        field = next(name for name in ("medicationReference", *self._rules) if self._is_the_name(name))
        codings = subject_of(self._resource)["coding"]
        meanings: set[Named | int] = set()
        for number, coding in enumerate(codings):
            named = self._told.names.get(coding.get("system"), coding.get("code")) or _local(coding, self._told)
            meanings.add(Named(named.title) if named else number)
        if named := self._told.names.get("", subject_of(self._resource).get("text")):
            meanings.add(Named(named.title))
        known = sorted(each.title for each in meanings if isinstance(each, Named))
        if len(meanings) > 1:
            wrong = Reason("wrong_code", f"Expected codes for one thing, but they were for {' and '.join(known)}.")
            problem = "has codes that are not known to mean the same"
            yield Objection(field, problem, _REMEDIES[field], wrong if len(known) > 1 else None)
        elif not codings and self._order.resource_type != "Observation":
            yield Objection(field, "has no code", _REMEDIES[field])
        elif not known and codings:
            for system, code in self._told.names.spelt_like(codings[0].get("code", "")):
                if code in self._told.request:
                    remedy = f'Give it as {{"system": "{system}", "code": "{code}"}}'
                    yield Objection(field, "has a system or a spelling that is not known", remedy)

    def _is_the_name(self, field: str) -> bool:
        return self._rules.get(field) is Use.NAME and (field != "medicationReference" or field in self._resource)

    def of_amounts(self) -> Iterator[Objection]:
        """The grader compares these itself, so none is marked as certain."""
        dosages = self._resource.get("dosageInstruction", [])
        doses = [dose for dosage in dosages for dose in doses_in(dosage)]
        rates = [rate for dosage in dosages for rate in rates_in(dosage)]
        hours = self._order.hours
        if len(dosages) > 1 or len(doses) > 1:
            yield Objection("dosageInstruction", "has more than one dosage or dose", "Give one")
        elif not all(amount and _is_known_unit(amount) for amount in (*doses, *rates)):
            remedy = 'Give an exact value with one unit of drug or of time, as in {"value": 5, "unit": "mg"}'
            yield Objection("dosageInstruction.doseAndRate", "has a quantity that can't be read for certain", remedy)
        elif hours and not all(is_close(hours_to_give(self._order.dose, each), hours) for each in rates):
            yield Objection("dosageInstruction", "has a rate and a duration that disagree", "Give one of them")

    def of_timing(self) -> Iterator[Objection]:
        for timing in (dosage.get("timing", {}) for dosage in self._resource.get("dosageInstruction", ())):
            per_day, repeat = self._order.per_day or 0, timing.get("repeat", {})
            if per_day and "event" in timing and not repeat:
                yield Objection("dosageInstruction.timing", "has an event that may be its only dose", _IN_REPEAT)
            elif 1 <= per_day < repeat.get("frequency", 1):
                yield Objection("dosageInstruction.timing", "does not say how its doses fall on the days", _IN_REPEAT)

    def of_a_pressure(self) -> Iterator[Objection]:
        titles = {named.title for code in self._order.codes if (named := self._told.names.get(*code))}
        if self._order.resource_type != "Observation" or "blood pressure" not in titles:
            return
        if "valueString" in self._resource and not PRESSURE_READING.fullmatch(folded(self._resource["valueString"])):
            yield Objection("valueString", "can't be read for certain", _REMEDIES["valueString"])
        codings = [coding for each in self._resource.get("category", ()) for coding in each.get("coding", ())]
        if not any(coding.get("system") in CATEGORY_SYSTEMS for coding in codings):
            yield Objection("category", "has no coding in a known system", _AS_A_VITAL_SIGN)

    def of_extensions(self, value: Any, path: str) -> Iterator[Objection]:
        for item in value if isinstance(value, list) else ():
            yield from self.of_extensions(item, path)
        for name, inner in value.items() if isinstance(value, dict) else ():
            if name not in ("extension", "modifierExtension"):
                yield from self.of_extensions(inner, f"{path}{name}.")
                continue
            findings = (read(text, self._order, self._told, "note") for text in texts_in(inner, "label"))
            modifies = re.search(r"modifierExtension|doNotPerform", f"{name} {inner}")
            is_certain = modifies or any(each and each.contradicts for each in findings)
            yield Objection(f"{path}{name}", "is not read", reason=unexpected(name, inner) if is_certain else None)


def _with_a_code(order: Stated, concept: Resource, told: Told) -> Stated:
    """A vital sign may have its local code as its text, or in a system of the agent's choosing."""
    if order.resource_type != "Observation":
        return order
    local = (
        each for each in (concept.get("text", ""), *(code.code for code in order.codes)) if told.names.get("", each)
    )
    return order._replace(codes=(*order.codes, *(Code("", each) for each in local)))


def _local(coding: Resource, told: Told) -> Named | None:
    return told.names.get("", coding.get("code"))


def _only_describes(contained: list[Resource]) -> bool:
    return all(each.get("resourceType") in _DESCRIBING_TYPES for each in contained)


def _is_known_unit(amount: Amount) -> bool:
    return all(map(is_unit, amount.unit.replace(" per ", "/").split("/")))


def _problem(finding: Finding, kind: Kind) -> str:
    part = quoted(finding.part[:60])
    if finding.about == "code":
        return f"says {part}, which is not what the code names"
    if finding.contradicts:
        return f"says {part}, which the structured fields do not"
    if kind == "name":
        return f"says {part}, which is not known as a name of the code"
    return f"says {part}, which is more than the structured fields say"


def _reason(path: str, text: str, finding: Finding) -> Reason:
    code = _CODES_OF.get(finding.about, "unexpected_field") if finding.contradicts else "unexpected_field"
    return Reason(code, f"Expected {path} to agree with the order, but it was {quoted(text)}.")
