"""`_sort`: several keys, either way round. Ties stay in order of id, and a record with no value comes last."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from medagentbench.fhir import elements
from medagentbench.fhir.clock import time_parameter
from medagentbench.fhir.parameters import Kind, Parameter, parameters_of
from medagentbench.fhir.record import Record
from medagentbench.fhir.resource import FhirError, Resource


class SortKey(NamedTuple):
    name: str
    descending: bool


_SORTED_BY: dict[Kind, Callable[[Parameter, Resource], list[Any]]] = {
    "token": elements.codings,
    "string": lambda parameter, resource: list(map(elements.folded, elements.texts(parameter, resource))),
    "uri": elements.texts,
    "reference": elements.references,
    "date": lambda parameter, resource: [span.start for span in elements.spans(parameter, resource)],
    "quantity": lambda parameter, resource: [found["value"] for found in elements.quantities(parameter, resource)],
}


def parse_sort(resource_type: str, texts: Iterable[str]) -> tuple[SortKey, ...]:
    parameters = parameters_of(resource_type)
    keys: dict[str, SortKey] = {}
    for text in texts:
        if (name := text.removeprefix("-")) not in parameters:
            raise FhirError(
                400,
                f'HAPI-1194: Unknown _sort parameter value "{name}" for resource type "{resource_type}" '
                "(Note: sort parameters values must use a valid Search Parameter). "
                f"Valid values for this search are: [{', '.join(sorted(parameters))}]",
            )
        keys.setdefault(name, SortKey(name, name != text))
    return tuple(keys.values())


def sort_records(records: Iterable[Record], keys: Sequence[SortKey]) -> list[Record]:
    """Of several values, the one that comes first in that direction counts."""
    ordered = sorted(records, key=lambda record: record.order)
    for name, descending in reversed(keys):
        first = max if descending else min
        pairs = [(first(_values(record, name), default=None), record) for record in ordered]
        valued: list[tuple[Any, Record]] = [pair for pair in pairs if pair[0] is not None]
        valued.sort(key=lambda pair: pair[0], reverse=descending)
        ordered = [record for _, record in valued] + [record for value, record in pairs if value is None]
    return ordered


def _values(record: Record, name: str) -> list[Any]:
    if name == "_id":
        return [record.order]
    if name == time_parameter(record.resource_type):
        return [record.time.start] if record.time else []
    parameter = parameters_of(record.resource_type)[name]
    return _SORTED_BY[parameter.kind](parameter, record.resource)
