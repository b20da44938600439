"""One `name=value` of a search, and one small matcher for each kind of parameter and modifier.

parse_criterion("Observation", "code:not", "K,MG").matches(observation)
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from medagentbench.fhir import elements
from medagentbench.fhir.lazy import lazy
from medagentbench.fhir.parameters import TYPES_WITH_PARAMETERS, Kind, Parameter, parameters_of
from medagentbench.fhir.resource import FhirError, Resource
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.target import query_text, split_value, unescaped
from medagentbench.fhir.values import DateValue, QuantityValue, ReferenceValue, TokenValue

MAX_ALTERNATIVES = 50
"""For texts and quantities, which are tried one by one. Codes and references are looked up, and have no limit."""
MAX_CHAIN_LINKS = 2


@dataclass
class Criterion:
    name: str
    parameter: Parameter
    values: tuple[Any, ...]
    """Any one will do. Each is a TokenValue, ReferenceValue, DateValue, QuantityValue, text, or for `:missing` a bool.

    Those of a chain belong to the parameter at its end.
    """
    modifier: str | None = None
    chain: str | None = None
    """The `identifier` of `patient.identifier`."""
    chained_searches: tuple[str, ...] = ()
    """Targets whose matches a chain's reference must point to. Run them, then use `pointing_to`."""
    within: Mapping[str, "Criterion"] = field(default_factory=dict)
    """By type, what the rest of a chain asks of a contained resource."""

    def matches(self, resource: Resource) -> bool:
        """A chain can't be followed from one resource, so it matches only by what that resource itself holds."""
        if self.within and "contained" in resource and _contained(self, resource):
            return True
        if self.chain:
            return self.chain == "identifier" and _reference_identifier(self, resource)
        if self.modifier == "missing":
            return (not _SEEN[self.parameter.kind](self.parameter, resource)) in self.values
        return _MATCHERS[self.parameter.kind, self.modifier][1](self, resource)

    def pointing_to(self, found: Iterable[tuple[str, str]]) -> "Criterion":
        """What a chain comes to, given the type and id of every match of its `chained_searches`."""
        values = tuple(ReferenceValue(*reference) for reference in found)
        return replace(self, values=values, chain=None, chained_searches=())

    @lazy
    def value_set(self) -> frozenset[Any]:
        return frozenset(self.values)

    @lazy
    def folded_values(self) -> tuple[str, ...]:
        return tuple(map(elements.folded, self.values))


def _token(criterion: Criterion, resource: Resource) -> bool:
    wanted = criterion.value_set
    for system, code in elements.codings(criterion.parameter, resource):
        if (None, code) in wanted or (system, code) in wanted or (system, None) in wanted:
            return True
    return False


def _not_token(criterion: Criterion, resource: Resource) -> bool:
    return not _token(criterion, resource)


def _label(criterion: Criterion, resource: Resource) -> bool:
    labels = elements.labels(criterion.parameter, resource)
    return any(elements.folded(label).startswith(criterion.folded_values) for label in labels)


def _prefix(criterion: Criterion, resource: Resource) -> bool:
    texts = elements.texts(criterion.parameter, resource)
    return any(elements.folded(text).startswith(criterion.folded_values) for text in texts)


def _contains(criterion: Criterion, resource: Resource) -> bool:
    texts = map(elements.folded, elements.texts(criterion.parameter, resource))
    return any(value in text for text in texts for value in criterion.folded_values)


def _exact(criterion: Criterion, resource: Resource) -> bool:
    return not criterion.value_set.isdisjoint(elements.texts(criterion.parameter, resource))


def _reference(criterion: Criterion, resource: Resource) -> bool:
    wanted = criterion.value_set
    return any(
        found in wanted or (None, found[1]) in wanted for found in elements.references(criterion.parameter, resource)
    )


def _contained(criterion: Criterion, resource: Resource) -> bool:
    return any(
        (rest := criterion.within.get(str(each.get("resourceType")))) is not None and rest.matches(each)
        for each in elements.contained(criterion.parameter, resource)
    )


def _reference_identifier(criterion: Criterion, resource: Resource) -> bool:
    identifiers = Parameter("token", tuple((*path, "identifier") for path in criterion.parameter.paths))
    return not criterion.value_set.isdisjoint(elements.tokens_for(*elements.codings(identifiers, resource)))


def _range(criterion: Criterion, resource: Resource) -> bool:
    found = _SEEN[criterion.parameter.kind](criterion.parameter, resource)
    return any(value.admits(element) for element in found for value in criterion.values)


# For each kind and modifier: how to read one value, and how to match.
_MATCHERS: dict[tuple[Kind, str | None], tuple[Callable[[str], Any], Callable[[Criterion, Resource], bool]]] = {
    ("token", None): (TokenValue.parse, _token),
    ("token", "not"): (TokenValue.parse, _not_token),
    ("token", "text"): (unescaped, _label),
    ("string", None): (unescaped, _prefix),
    ("string", "contains"): (unescaped, _contains),
    ("string", "exact"): (unescaped, _exact),
    ("uri", None): (unescaped, _exact),
    ("reference", None): (ReferenceValue.parse, _reference),
    ("reference", "identifier"): (TokenValue.parse, _reference_identifier),
    ("date", None): (DateValue.parse, _range),
    ("quantity", None): (QuantityValue.parse, _range),
}
_SEEN: dict[Kind, Callable[[Parameter, Resource], list[Any]]] = {
    "token": lambda parameter, resource: elements.codings(parameter, resource) or elements.labels(parameter, resource),
    "string": elements.texts,
    "uri": elements.texts,
    "reference": lambda parameter, resource: (
        elements.references(parameter, resource) or elements.contained(parameter, resource)
    ),
    "date": elements.spans,
    "quantity": elements.quantities,
}


@lru_cache(maxsize=128)  # An agent and its grader ask for the same patient and codes again and again.
def parse_criterion(resource_type: str, key: str, text: str) -> Criterion | None:
    """None if no value is given, which FHIR says to ignore. Raises FhirError."""
    head, _, chain = key.partition(".")
    name, _, modifier = head.partition(":")
    parameters = parameters_of(resource_type)
    if (parameter := parameters.get(name)) is None:
        raise FhirError(
            400,
            f'HAPI-0524: Unknown search parameter "{name}" for resource type "{resource_type}". '
            f"Valid search parameters for this search are: [{', '.join(sorted(parameters))}]",
        )
    only_type = None
    if parameter.kind == "reference" and modifier in (parameter.targets or RESOURCE_TYPES):
        only_type, modifier = modifier, ""
    if chain:
        if parameter.kind != "reference" or modifier or key.count(".") > MAX_CHAIN_LINKS:
            message = f'Invalid chain "{key}". Only references can be chained, and at most {MAX_CHAIN_LINKS} in a row.'
            raise FhirError(400, message)
        return _parse_chain(Criterion(name, parameter, (), chain=chain), only_type, text)
    if not (values := _parse_values(key, parameter.kind, modifier or None, text)):
        return None
    if only_type:
        if any(value.resource_type not in (None, only_type) for value in values):
            raise FhirError(400, f'The value of "{key}" must be the id of a {only_type}, not "{text}".')
        values = tuple(ReferenceValue(only_type, value.id) for value in values)
    return Criterion(name, parameter, values, modifier or None)


def _parse_values(key: str, kind: Kind, modifier: str | None, text: str) -> tuple[Any, ...]:
    if modifier == "missing":
        if text not in ("true", "false", ""):
            raise FhirError(400, f'The value of "{key}" must be true or false, not "{text}".')
        return (text == "true",) if text else ()
    if (kind, modifier) not in _MATCHERS:
        allowed = ", ".join([*(f":{known}" for of, known in _MATCHERS if of == kind and known), ":missing"])
        raise FhirError(400, f'The modifier in "{key}" is not supported. A {kind} allows {allowed}.', "not-supported")
    parts = [part for part in split_value(text, ",") if part.strip()]
    if kind == "date" and len(parts) > 1:
        raise FhirError(400, f'"{key}" takes one date, not a list. For a range, give it twice: {key}=geA&{key}=leB')
    if len(parts) > MAX_ALTERNATIVES and (kind in ("string", "quantity") or modifier == "text"):
        raise FhirError(400, f'"{key}" has more values than the limit of {MAX_ALTERNATIVES}.', "too-costly")
    return tuple(map(_MATCHERS[kind, modifier][0], parts))


def _parse_chain(criterion: Criterion, only_type: str | None, text: str) -> Criterion | None:
    assert criterion.chain
    candidates = (only_type,) if only_type else criterion.parameter.targets or TYPES_WITH_PARAMETERS
    next_name = criterion.chain.partition(".")[0].partition(":")[0]
    types = [candidate for candidate in candidates if next_name in parameters_of(candidate)]
    # If no type has the parameter, the first gives the error that lists what it has.
    inner = [parse_criterion(linked, criterion.chain, text) for linked in types or candidates[:1]]
    if inner[0] is None:
        return None
    query = query_text([(criterion.chain, text)])
    return replace(
        criterion,
        values=inner[0].values,
        chained_searches=tuple(f"{linked}?{query}" for linked in types),
        within={linked: rest for linked, rest in zip(types, inner, strict=True) if rest},
    )
