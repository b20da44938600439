"""One patient's chart as numbered series, any of which can be made without the others."""

from collections.abc import Callable, Iterable
from functools import cache, cached_property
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
from medagentbench.ehr.synthetic.prescribing import drug_orders
from medagentbench.ehr.synthetic.wall_clock import WallClock
from medagentbench.fhir.elements import Token, tokens_for
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import Resource


class _Section(NamedTuple):
    """A series of records other than results."""

    resource_type: str
    background: Callable[[History], Iterable[Entry | Resource]]
    takes_planted: bool = True
    codes: frozenset[Token] | None = None
    """All that it can hold, where that is known without making it."""


def _procedure_codes(codes: Iterable[str]) -> frozenset[Token]:
    return tokens_for(*((records.CPT, code) for code in codes))


# A series' number is part of its records' ids.
_RESULTS = dict(enumerate(MEASURES))
_SECTIONS = {
    80: _Section("Condition", care.clinic_diagnoses),
    81: _Section("Condition", care.hospital_diagnoses, False),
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

    @cached_property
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
            stored_as = self._stored_as
            wanted = {code for _, code in scope.codes} if scope.codes is not None else {None}
            found += [
                number
                for number, name in _RESULTS.items()
                if (None in wanted or (stored_as.get(name) or name) in wanted)
                and scope.admits(*search_keys(name, stored_as.get(name)))
            ]
        return found

    def make(self, series: int) -> list[Record]:
        """Its records, in order of id."""
        history, filing = self._history, Filing(self._plan, series)
        if series in _RESULTS:
            return observations(history, _RESULTS[series], filing)
        resource_type, background, takes_planted, _ = self._sections[series]
        rows = list(background(history))
        if takes_planted:
            rows += [resource for resource in self._plan.resources if resource["resourceType"] == resource_type]
        return [
            _Entry(resource_type, record_id, row, filing, history.clock)
            if isinstance(row, tuple)
            else _Draft(record_id, row, filing)
            for record_id, row in filing.numbered(rows)
        ]


class _Draft(Record):
    def __init__(self, record_id: str, draft: Resource, filing: Filing) -> None:
        super().__init__(draft["resourceType"], record_id)
        self.patient = filing.mrn
        self.resource = filing.filed(record_id, draft)


class _Entry(Record):
    def __init__(self, resource_type: str, record_id: str, entry: Entry, filing: Filing, clock: WallClock) -> None:
        super().__init__(resource_type, record_id)
        self.time = clock.span(entry[0])
        self.patient = filing.mrn
        self.codes = _tokens(resource_type, entry[1])
        self.categories = _NO_TOKENS
        self._parts = entry, filing, clock

    @cached_property
    def resource(self) -> Resource:
        (minute, code, title), filing, clock = self._parts
        _, build = _ENTRY_FORMS[self.resource_type]
        return filing.filed(self.id, build(code, title, clock.text(minute)))


_NO_TOKENS: frozenset[Token] = frozenset()


@cache
def _tokens(resource_type: str, code: str) -> frozenset[Token]:
    system, _ = _ENTRY_FORMS[resource_type]
    return tokens_for((system, code))
