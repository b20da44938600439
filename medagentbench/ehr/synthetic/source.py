"""Generated charts behind the search engine.

    ehr = LocalEhr(GeneratedSource(plans))

Nothing is made until a search needs it, and then only the series that may match.
"""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain

from medagentbench.ehr.record_index import RecordIndex, Scanner, count_in
from medagentbench.ehr.source import MAX_EXAMINED, SORT_KEYS, Scope, skipping, too_costly
from medagentbench.ehr.synthetic.chart import Chart, may_have_status
from medagentbench.ehr.synthetic.demographics import patient
from medagentbench.ehr.synthetic.filing import locate, patient_number
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.fhir.elements import folded
from medagentbench.fhir.lazy import lazy
from medagentbench.fhir.record import Record, whole_term
from medagentbench.fhir.resource import Resource

CACHED_CHARTS = 512
CACHED_SERIES = 1024
_LEAST_COST_OF_A_SERIES = 10  # In records: even an empty series needs the patient's history to be drawn.


class GeneratedSource:
    def __init__(self, plans: Iterable[ChartPlan]) -> None:
        by_mrn: dict[str, ChartPlan] = {}
        for plan in plans:
            if by_mrn.setdefault(plan.person.mrn, plan) is not plan and by_mrn[plan.person.mrn] != plan:
                raise ValueError(f"Two different chart plans have the MRN {plan.person.mrn}")
        self._plans = by_mrn
        self._scanner = Scanner()
        self._chart = chart = lru_cache(CACHED_CHARTS)(lambda mrn: Chart(by_mrn[mrn]))
        self._index = index = lru_cache(CACHED_SERIES)(lambda mrn, series: RecordIndex(chart(mrn).make(series)))
        self._with_status = lru_cache(CACHED_CHARTS)(
            lambda mrn, series, statuses: RecordIndex(
                [record for record in index(mrn, series).records if may_have_status(record, statuses)]
            )
        )
        self._series = lru_cache(CACHED_CHARTS)(
            lambda mrn, kind, codes, categories, text: chart(mrn).series_for(
                Scope(kind, None, codes, categories, code_text=text)
            )
        )
        self._patient = lru_cache(CACHED_CHARTS)(lambda mrn: _Patient(by_mrn[mrn]))

    def read(self, resource_type: str, resource_id: str) -> Record | None:
        if resource_type == "Patient":
            return self._patient(resource_id) if resource_id in self._plans else None
        if not (place := locate(resource_id)):
            return None
        number, series = place
        mrn = self._mrns.get(number)
        if mrn is None or self._chart(mrn).type_of(series) != resource_type:
            return None
        return next((record for record in self._index(mrn, series).records if record.id == resource_id), None)

    def scan(self, scope: Scope, skip: int = 0) -> Iterator[Record]:
        if scope.order != "id" or scope.resource_type == "Patient":
            return self._scanner.scan(chain.from_iterable(self._indexes_by_chart(scope)), scope, skip)
        # Ids start with the patient's number, so a first page needs only the first charts.
        scans = (self._scanner.scan(indexes, scope) for indexes in self._indexes_by_chart(scope))
        return skipping(chain.from_iterable(scans), skip, scope)

    def count(self, scope: Scope) -> int:
        return count_in(chain.from_iterable(self._indexes_by_chart(scope)), scope)

    def _indexes_by_chart(self, scope: Scope) -> Iterator[list[RecordIndex]]:
        if scope.resource_type == "Patient":
            yield [self._patients]
            return
        mrns: Collection[str]
        if scope.patients is None:
            mrns = self._mrns.values()
        else:
            mrns = sorted(filter(self._plans.__contains__, scope.patients), key=patient_number)
        made = 0
        for mrn in mrns:
            if made > MAX_EXAMINED:
                raise too_costly()
            wanted = self._series(mrn, scope.resource_type, scope.codes, scope.categories, scope.code_text)
            indexes = [self._index(mrn, series) for series in wanted]
            if scope.statuses and scope.resource_type == "MedicationRequest":
                yield [self._with_status(mrn, series, scope.statuses) for series in wanted]
            else:
                yield indexes
            if len(mrns) > 1:
                made += sum(max(len(index.records), _LEAST_COST_OF_A_SERIES) for index in indexes)

    @lazy
    def _mrns(self) -> dict[int, str]:
        """By patient number, in its order."""
        return dict(sorted((patient_number(mrn), mrn) for mrn in self._plans))

    @lazy
    def _patients(self) -> RecordIndex:
        return RecordIndex(sorted(map(_Patient, self._plans.values()), key=SORT_KEYS["id"]))


class _Patient(Record):
    """It is indexed from its plan, so a search builds only the resources that may match."""

    def __init__(self, plan: ChartPlan) -> None:
        super().__init__("Patient", plan.person.mrn)
        self._plan = plan

    @lazy
    def resource(self) -> Resource:
        return patient(self._plan)

    def terms(self, name: str) -> list[str]:
        person = self._plan.person
        if name == "identifier":
            return [whole_term(person.mrn)]
        if name == "birthdate":
            return [person.birth_date.isoformat()]
        given = person.given.split()
        parts = {"family": [person.family], "given": given, "name": [person.family, *given]}
        return [folded(part) for part in parts[name]] if name in parts else super().terms(name)
