"""One patient's chart as numbered series, any of which can be made without the others."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from medagentbench.ehr.source import Scope
from medagentbench.ehr.synthetic import care, records
from medagentbench.ehr.synthetic.care import Entry
from medagentbench.ehr.synthetic.filing import Filing
from medagentbench.ehr.synthetic.history import History
from medagentbench.ehr.synthetic.illnesses import DAILY_CARE
from medagentbench.ehr.synthetic.measures import MEASURES
from medagentbench.ehr.synthetic.observations import observations, search_keys
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.prescribing import Order, drug_orders
from medagentbench.ehr.synthetic.wall_clock import WallClock
from medagentbench.fhir.elements import Token, folded, tokens_for
from medagentbench.fhir.lazy import lazy
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.spans import Span


class _Section(NamedTuple):
    """A series of records other than results."""

    resource_type: str
    background: Callable[[History], Iterable[Entry | Order | Resource]]
    takes_planted: bool = True
    codes: frozenset[Token] | None = None
    """All that it can hold, where that is known without making it."""


def _procedure_codes(codes: Iterable[str]) -> frozenset[Token]:
    return tokens_for(*((records.CPT, code) for code in codes))


def _diagnosis_codes(codes: Iterable[str]) -> frozenset[Token]:
    return tokens_for(*((records.ICD_10, code) for code in codes))


# A series' number is part of its records' ids.
_RESULTS = dict(enumerate(MEASURES))
_SECTIONS = {
    80: _Section("Condition", care.clinic_diagnoses),
    81: _Section("Condition", care.hospital_diagnoses, False, _diagnosis_codes(care.HOSPITAL_DIAGNOSIS_CODES)),
    82: _Section("Procedure", care.procedures),
    83: _Section("Procedure", care.lab_orders, False, _procedure_codes(care.LAB_ORDER_CODES)),
    84: _Section("Procedure", care.daily_care, False, _procedure_codes(act.code for act in DAILY_CARE)),
    85: _Section("MedicationRequest", drug_orders),
    86: _Section("Encounter", care.encounters),
    87: _Section("DiagnosticReport", care.reports),
    88: _Section("Immunization", care.vaccines),
    89: _Section("AllergyIntolerance", care.allergies),
}
_FIRST_OTHER, _LAST_OTHER = 90, 99
_SECTION_TYPES = {section.resource_type for section in _SECTIONS.values()}
_ENTRY_FORMS = {"Condition": (records.ICD_10, records.condition), "Procedure": (records.CPT, records.procedure)}


class Chart:
    def __init__(self, plan: ChartPlan) -> None:
        self._plan = plan
        self._stored_as = {series.name: series.code for series in plan.series}
        others = sorted({resource["resourceType"] for resource in plan.resources} - _SECTION_TYPES)
        if _FIRST_OTHER + len(others) > _LAST_OTHER + 1:
            raise ValueError(f"A chart plan plants too many types of resource: {', '.join(others)}")
        planted_only = {number: _Section(kind, lambda _: ()) for number, kind in enumerate(others, _FIRST_OTHER)}
        self._sections = _SECTIONS | planted_only

    @lazy
    def _history(self) -> History:
        return History(self._plan)

    @property
    def series(self) -> list[int]:
        return [*_RESULTS, *self._sections]

    def type_of(self, series: int) -> str | None:
        if series in _RESULTS:
            return "Observation"
        return self._sections[series].resource_type if series in self._sections else None

    def series_for(self, scope: Scope) -> list[int]:
        """Those that may hold a match."""
        found = [
            number
            for number, section in self._sections.items()
            if section.resource_type == scope.resource_type
            and (section.codes is None or scope.admits(section.codes, frozenset()))
        ]
        if scope.resource_type == "Observation":
            found += [number for number, name in self._results_named_in(scope) if scope.admits(*self._keys(name))]
        return found

    def _results_named_in(self, scope: Scope) -> Iterable[tuple[int, str]]:
        """A series' code is also its text."""
        codes = {number: self._stored_as.get(name) or name for number, name in _RESULTS.items()}
        wanted = {None} if scope.codes is None else {code for _, code in scope.codes}
        for number, code in codes.items():
            if (None in wanted or code in wanted) and (not scope.code_text or folded(code).startswith(scope.code_text)):
                yield number, _RESULTS[number]

    def _keys(self, name: str) -> tuple[frozenset[Token], frozenset[Token]]:
        return search_keys(name, self._stored_as.get(name))

    def make(self, series: int) -> list[Record]:
        """Its records, in order of id."""
        history, filing = self._history, Filing(self._plan, series)
        if series in _RESULTS:
            return observations(history, _RESULTS[series], filing)
        resource_type, background, takes_planted, _ = self._sections[series]
        rows = list(background(history))
        if takes_planted:
            rows += [resource for resource in self._plan.resources if resource["resourceType"] == resource_type]
        shared = _Shared(resource_type, filing, history.clock)
        return [_record(record_id, row, shared) for record_id, row in filing.numbered(rows)]


class _Shared(NamedTuple):
    """What the records of one section have in common."""

    resource_type: str
    filing: Filing
    clock: WallClock


class _Draft(Record):
    def __init__(self, record_id: str, draft: Resource, shared: _Shared) -> None:
        self.resource_type, self.id = shared.resource_type, record_id
        self.patient = shared.filing.mrn
        self.resource = shared.filing.filed(record_id, draft)


class _Order(Record):
    def __init__(self, record_id: str, order: Order, shared: _Shared) -> None:
        self.resource_type, self.id = shared.resource_type, record_id
        self.patient = shared.filing.mrn
        self.order_status = order.status
        self._order, self._shared = order, shared

    @lazy
    def resource(self) -> Resource:
        return self._shared.filing.filed(self.id, self._order.draft(self._shared.clock))


def may_have_status(record: Record, statuses: frozenset[str]) -> bool:
    return not isinstance(record, _Order) or record.order_status in statuses


class _Entry(Record):
    categories: frozenset[Token] = frozenset()

    def __init__(self, record_id: str, entry: Entry, shared: _Shared) -> None:
        self.resource_type, self.id = shared.resource_type, record_id
        self.patient = shared.filing.mrn
        self.codes = _tokens(shared.resource_type, entry[1])
        self._entry, self._shared = entry, shared

    @property
    def time(self) -> Span:
        return self._shared.clock.span(self._entry[0])

    @lazy
    def resource(self) -> Resource:
        minute, code, title = self._entry
        _, build = _ENTRY_FORMS[self.resource_type]
        return self._shared.filing.filed(self.id, build(code, title, self._shared.clock.text(minute)))


def _record(record_id: str, row: Entry | Order | Resource, shared: _Shared) -> Record:
    if isinstance(row, Order):
        return _Order(record_id, row, shared)
    return _Entry(record_id, row, shared) if isinstance(row, tuple) else _Draft(record_id, row, shared)


@cache
def _tokens(resource_type: str, code: str) -> frozenset[Token]:
    system, _ = _ENTRY_FORMS[resource_type]
    return tokens_for((system, code))
