"""Run a search on a source: hand it the criteria that it can narrow by, and check the others record by record."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from medagentbench.ehr.source import MAX_EXAMINED, SORT_KEYS, Scope, Source, too_costly
from medagentbench.fhir import elements
from medagentbench.fhir.clock import time_parameter
from medagentbench.fhir.criteria import Criterion
from medagentbench.fhir.pages import ALWAYS_TOTALLED, Page
from medagentbench.fhir.record import HINTED_PARAMETERS, Record, whole_term
from medagentbench.fhir.resource import FhirError
from medagentbench.fhir.search import Search, parse_search
from medagentbench.fhir.sorting import sort_records
from medagentbench.fhir.spans import DAY
from medagentbench.fhir.values import DateValue

MAX_INCLUDED = 1000


class _Allowance:
    """The records that one request may still examine, shared with the searches that its chains and includes make."""

    def __init__(self) -> None:
        self._left = MAX_EXAMINED

    def spend_on(self, records: Iterable[Record]) -> Iterator[Record]:
        for record in records:
            self._left -= 1
            if self._left < 0:
                raise too_costly()
            yield record


class Query:
    def __init__(self, source: Source, search: Search, outer: "Query | None" = None) -> None:
        self._source = source
        self._search = search
        self._allowance: _Allowance = outer._allowance if outer else _Allowance()
        self._is_inner = outer is not None
        self._scope = Scope(search.resource_type)
        self._ids: list[str] | None = None
        self._dates: list[DateValue] = []
        self._checks: list[Criterion] = []
        self._time_name = time_parameter(search.resource_type)
        for criterion in search.criteria:
            self._take(self._followed(criterion) if criterion.chain else criterion)
        self._sort = () if search.sort == (("_id", False),) else search.sort
        if self._sort and self._sort[0].name == self._time_name:
            self._scope.order = "newest" if self._sort[0].descending else "oldest"
            self._sort = self._sort[1:]

    def records(self, skip: int = 0) -> Iterator[Record]:
        """The matches, in order."""
        if self._is_exact and not self._sort:
            return self._metered(self._source.scan(self._scope, skip))
        records = self._unsorted()
        if self._sort and self._scope.order == "id":
            records = iter(sort_records(records, self._sort))
        elif self._sort:
            ties = groupby(records, key=lambda record: record.time and record.time.start)
            records = chain.from_iterable(sort_records(tied, self._sort) for _, tied in ties)
        return islice(records, skip, None) if skip else records

    def count(self) -> int:
        return self._source.count(self._scope) if self._is_exact else sum(1 for _ in self._unsorted())

    def page(self) -> Page:
        search = self._search
        if search.count == 0:
            return Page(search, (), (), self.count(), has_next=False)
        known = max(search.count, ALWAYS_TOTALLED)
        looked_for = max(search.count, known - search.offset) + 1
        found = list(islice(self.records(search.offset), looked_for))
        total = None
        if len(found) < looked_for and (found or not search.offset):
            total = search.offset + len(found)
        elif search.wants_total or (not found and next(self.records(known), None) is None):
            total = self.count()
        if total is not None and total > known and not search.wants_total:
            total = None
        matches = found[: search.count]
        included = self._included(matches) if search.includes or search.reverse_includes else []
        return Page(search, matches, included, total, has_next=len(found) > search.count)

    def _take(self, criterion: Criterion) -> None:
        scope, name = self._scope, criterion.name
        if criterion.modifier is None:
            if name == "code" and scope.codes is None:
                scope.codes = frozenset(criterion.values)
                return
            if name == "category" and scope.categories is None:
                scope.categories = frozenset(criterion.values)
                return
            if name in ("patient", "subject", "beneficiary") and (patients := self._patients(criterion)) is not None:
                scope.patients = patients if scope.patients is None else patients & scope.patients
                return
            if name == self._time_name:
                after, before = criterion.values[0].limits()
                scope.after, scope.before = max(scope.after, after), min(scope.before, before)
                self._dates.append(criterion.values[0])
                return
            if name == "_id" and all(value.code for value in criterion.values):
                self._ids = [value.code for value in criterion.values]
        if name in HINTED_PARAMETERS and (prefixes := _term_prefixes(criterion)) is not None:
            rank = HINTED_PARAMETERS.index
            if scope.hint is None or rank(name) < rank(scope.hint[0]):
                scope.hint = name, prefixes
        if name == "code" and criterion.modifier == "text":
            scope.code_text = criterion.folded_values
        if name == "status" and criterion.modifier is None and all(value.code for value in criterion.values):
            scope.statuses = frozenset(value.code for value in criterion.values)
        self._checks.append(criterion)

    def _patients(self, criterion: Criterion) -> frozenset[str] | None:
        """The patients that a subject names; None if it names something else too, such as a Group."""
        others = [target for target in criterion.parameter.targets if target != "Patient"]
        for named_type, named_id in criterion.values if others else ():
            if named_type in others or (not named_type and any(self._source.read(other, named_id) for other in others)):
                return None
        return frozenset([value.id for value in criterion.values if value.resource_type in (None, "Patient")])

    def _followed(self, criterion: Criterion) -> Criterion:
        inner = [Query(self._source, parse_search(target), self) for target in criterion.chained_searches]
        return criterion.pointing_to((record.resource_type, record.id) for query in inner for record in query.records())

    @property
    def _is_exact(self) -> bool:
        return not (self._checks or self._dates)

    def _metered(self, records: Iterator[Record]) -> Iterator[Record]:
        # A patient's own chart can always be searched, however long it is.
        is_free = len(self._scope.patients or ()) == 1 and not self._is_inner
        return records if is_free else self._allowance.spend_on(records)

    def _unsorted(self) -> Iterator[Record]:
        """The matches, in the scope's order."""
        scope = self._scope
        if self._ids is None:
            records = self._metered(self._source.scan(scope))
        else:
            named = (self._source.read(scope.resource_type, resource_id) for resource_id in set(self._ids))
            found = filter(scope.holds, self._allowance.spend_on(filter(None, named)))
            records = iter(sorted(found, key=SORT_KEYS[scope.order]))
        if self._dates:
            records = _within(records, self._dates)
        for criterion in self._checks:
            records = _matching(records, criterion)
        return records

    def _included(self, matches: list[Record]) -> list[Record]:
        seen = {(record.resource_type, record.id) for record in matches}
        included = []
        for record in chain(self._pointed_to(matches), self._pointing_at(matches)):
            if (key := (record.resource_type, record.id)) not in seen:
                seen.add(key)
                included.append(record)
                if len(included) > MAX_INCLUDED:
                    message = f"The page would include more than {MAX_INCLUDED:,} other records. Search for them."
                    raise FhirError(400, message, "too-costly")
        return included

    def _pointed_to(self, matches: list[Record]) -> Iterator[Record]:
        references = dict.fromkeys(
            reference
            for include in self._search.includes
            for record in matches
            for reference in elements.references(include.parameter, record.resource)
            if include.only_type in (None, reference[0])
        )
        return filter(None, (self._source.read(*reference) for reference in references))

    def _pointing_at(self, matches: list[Record]) -> Iterator[Record]:
        for include in self._search.reverse_includes:
            if matches and include.only_type in (None, self._search.resource_type):
                link = Criterion(include.name, include.parameter, ())
                criterion = link.pointing_to((record.resource_type, record.id) for record in matches)
                search = Search(include.resource_type, [], (criterion,))
                yield from Query(self._source, search, self).records()


def _within(records: Iterator[Record], dates: list[DateValue]) -> Iterator[Record]:
    # Most records lie well inside every limit, which one comparison shows.
    lows, highs = zip(*(date.surely_admitted() for date in dates), strict=True)
    low, high = max(lows), min(highs)
    for record in records:
        if record.lies_between(low, high) or ((time := record.time) and all(date.admits(time) for date in dates)):
            yield record


def _matching(records: Iterator[Record], criterion: Criterion) -> Iterator[Record]:
    return (record for record in records if criterion.matches(record.resource))


def _term_prefixes(criterion: Criterion) -> frozenset[str] | None:
    """Prefixes of which one starts one of the `Record.terms` of every match, if the criterion implies any."""
    kind, values = criterion.parameter.kind, criterion.values
    if kind == "string" and criterion.modifier in (None, "exact"):
        return frozenset(criterion.folded_values)
    if criterion.modifier:
        return None
    if kind == "reference":
        return frozenset(whole_term(value.id) for value in values)
    if kind == "token":
        return frozenset(whole_term(value.code) for value in values) if all(value.code for value in values) else None
    date: DateValue = values[0]
    if date.prefix != "eq" or date.has_time:
        return None
    is_one_day = date.span.end - date.span.start == DAY
    return frozenset([date.start.date().isoformat()[: None if is_one_day else len("YYYY")]])
