"""One series of results as records. A row is a minute and a value until a search asks for its resource or its text."""

import re
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from medagentbench.ehr.synthetic.filing import Filing
from medagentbench.ehr.synthetic.history import History
from medagentbench.ehr.synthetic.measures import MEASURES
from medagentbench.ehr.synthetic.plan import Result, Series
from medagentbench.ehr.synthetic.records import LOINC, TERMINOLOGY, coded, concept
from medagentbench.ehr.synthetic.values import background
from medagentbench.fhir.codec import WrittenDecimal, dumps
from medagentbench.fhir.elements import Token, tokens_for
from medagentbench.fhir.lazy import lazy
from medagentbench.fhir.record import Record
from medagentbench.fhir.render import render_in_entry
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.spans import SECOND, Span

Value = float | str

_LABORATORY = (TERMINOLOGY + "observation-category", "laboratory", "Laboratory")
_VITAL_SIGNS = ("http://hl7.org/fhir/observation-category", "vital-signs", "Vital Signs")
_FLAGS = {flag: [coded(TERMINOLOGY + "v3-ObservationInterpretation", flag, flag.title())] for flag in ("HIGH", "LOW")}
_UCUM = {"mEq/L": "meq/L", "mIU/L": "m[IU]/L", "mL/min/1.73m2": "mL/min/{1.73_m2}", "mmHg": "mm[Hg]"}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_BLANKS = {"id": "\1", "time": "\2", "issued": "\3", "value": "\4"}


@lru_cache(maxsize=1024)
def search_keys(name: str, code: str | None) -> tuple[frozenset[Token], frozenset[Token]]:
    """The codes and categories that find a series. A vital sign has a coding only if the plan gives it a code."""
    if MEASURES[name].is_vital_sign:
        return tokens_for((LOINC, code)) if code else frozenset(), tokens_for(_VITAL_SIGNS[:2])
    return tokens_for((LOINC, code or name)), tokens_for(_LABORATORY[:2])


def planted_minutes(history: History, series: Series) -> list[int]:
    return [history.clock.minute_of(datetime.fromisoformat(result.time)) for result in series.planted]


def observations(history: History, name: str, filing: Filing) -> list[Record]:
    """In order of id."""
    control = history.controls.get(name) or Series(name)
    values = background(history, name)
    for minute in planted_minutes(history, control):
        values.pop(minute, None)
    rows: list[tuple[int, Value] | Result] = [*values.items(), *control.planted]
    if name == "BP":
        random = history.rng("diastolic").random
        rows[: len(values)] = [
            (minute, f"{int(systolic)}/{int(systolic * 0.48 + 10 + random() * 12)}")
            for minute, systolic in values.items()
        ]
    form = _Form(history, control, filing)
    return [
        form.planted(record_id, row) if isinstance(row, Result) else _Row(record_id, row, form)
        for record_id, row in filing.numbered(rows)
    ]


def _turnaround(minute_of_hour: int) -> int:
    """Minutes until a result is issued. It is the same for all results of one blood draw."""
    return 25 + minute_of_hour * 7 % 45


class _Form:
    """What the records of one series share."""

    def __init__(self, history: History, control: Series, filing: Filing) -> None:
        self.clock = history.clock
        self.filing = filing
        self.codes, self.categories = search_keys(control.name, control.code)
        self._now = history.plan.now
        self._measure = MEASURES[control.name]
        self._is_lab = not self._measure.is_vital_sign
        self._category = [coded(*(_LABORATORY if self._is_lab else _VITAL_SIGNS))]
        code = control.code or control.name
        self._code = concept(LOINC, code, code) if self.codes else {"text": code}
        self._templates: dict[str | None, str] = {}

    def resource(self, record_id: str, minute: int, value: Value) -> Resource:
        fields = self._fields(record_id, minute, value)
        return self._filled(fields, self._flag(value), None if isinstance(value, str) else self._measure.unit)

    def text(self, record_id: str, minute: int, value: Value) -> str:
        flag = self._flag(value)
        if flag not in self._templates:
            self._templates[flag] = self._template(flag, None if isinstance(value, str) else self._measure.unit)
        return self._templates[flag] % self._fields(record_id, minute, dumps(value))

    def planted(self, record_id: str, result: Result) -> Record:
        unit = result.unit or self._measure.unit
        value: Value = result.value
        if number := _NUMBER.fullmatch(result.value):
            # A whole number gets the `.0` that the background's have, or it would stand out.
            value = WrittenDecimal(result.value if number[2] else f"{result.value}.0")
        taken = datetime.fromisoformat(result.time)
        issued = taken + timedelta(minutes=_turnaround(taken.minute))
        if taken <= self._now < issued:
            issued = self._now.astimezone(taken.tzinfo)
        fields = {"id": record_id, "time": result.time, "issued": issued.isoformat(), "value": value}
        flag = self._flag(value) if unit == self._measure.unit else None
        record = Record.of(self._filled(fields, flag, unit if number else None, result.status))
        record.patient, record.codes, record.categories = self.filing.mrn, self.codes, self.categories
        return record

    def _fields(self, record_id: str, minute: int, value: Value) -> dict[str, Any]:
        clock = self.clock
        issued = clock.text(min(minute + _turnaround(minute % 60), clock.now), minute) if self._is_lab else None
        return {"id": record_id, "time": clock.text(minute), "issued": issued, "value": value}

    def _flag(self, value: Value) -> str | None:
        if isinstance(value, str) or not self._is_lab:
            return None
        low, high = self._measure.normal
        return "LOW" if value < low else "HIGH" if value > high else None

    def _filled(self, fields: dict[str, Any], flag: str | None, unit: str | None, status: str = "final") -> Resource:
        resource = {"resourceType": "Observation", "id": fields["id"], "meta": self.filing.meta}
        if self._is_lab or status != "final":
            resource["status"] = status
        resource["category"] = self._category
        resource["code"] = self._code
        resource["subject"] = self.filing.subject
        resource["effectiveDateTime"] = fields["time"]
        if self._is_lab:
            resource["issued"] = fields["issued"]
        if unit is None:
            resource["valueString"] = fields["value"]
        else:
            system, code = "http://unitsofmeasure.org", _UCUM.get(unit, unit)
            resource["valueQuantity"] = {"value": fields["value"], "unit": unit, "system": system, "code": code}
        if flag:
            resource["interpretation"] = _FLAGS[flag]
        return resource

    def _template(self, flag: str | None, unit: str | None) -> str:
        text = render_in_entry(self._filled(_BLANKS, flag, unit)).replace("%", "%%")
        for field, blank in _BLANKS.items():
            text = text.replace(dumps(blank), "%(value)s" if field == "value" else f'"%({field})s"')
        return text


class _Row(Record):
    resource_type = "Observation"

    def __init__(self, record_id: str, row: tuple[int, Value], form: _Form) -> None:
        self.id = record_id
        self.patient = form.filing.mrn
        self.codes = form.codes
        self.categories = form.categories
        self._minute, self._value = row
        self._form = form

    @property
    def time(self) -> Span:
        """Not kept: a cached series would have twice as many objects for the garbage collector to walk."""
        return self._form.clock.span(self._minute)

    def limits(self) -> tuple[int, int]:
        start = self._form.clock.instant(self._minute)
        return start, start + SECOND

    def lies_between(self, low: int, high: int) -> bool:
        return low <= self._form.clock.instant(self._minute) <= high - SECOND

    @lazy
    def resource(self) -> Resource:
        return self._form.resource(self.id, self._minute, self._value)

    @lazy
    def text(self) -> str:
        return self._form.text(self.id, self._minute, self._value)
