"""A search URL, parsed. Whatever is not supported is refused by name.

search = parse_search("Observation?patient=S1&code=K&_sort=-date")
search.matches(observation)
"""

from dataclasses import dataclass
from typing import NamedTuple

from medagentbench.fhir.criteria import Criterion, parse_criterion
from medagentbench.fhir.parameters import SEARCHABLE_TYPES, TYPES_WITH_PARAMETERS, Parameter, parameters_of
from medagentbench.fhir.resource import FhirError, Resource
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.sorting import SortKey, parse_sort
from medagentbench.fhir.target import Pairs, split_target

DEFAULT_COUNT = 20
MAX_COUNT = 5000
MAX_CRITERIA = 20

# Any other name that starts with an underscore and is no parameter is ignored, as HAPI ignores it.
_UNSUPPORTED = frozenset(
    ["_contained", "_containedType", "_content", "_filter", "_has", "_language", "_list", "_query", "_text", "_type"]
)
_RESULT_PARAMETERS = frozenset(
    ["_count", "_elements", "_format", "_include", "_offset", "_revinclude", "_sort", "_summary", "_total"]
)
_JSON = frozenset(["json", "application/json", "application/fhir+json", "application/json+fhir"])


class Include(NamedTuple):
    """Follow the reference parameter `name` of `resource_type`, perhaps only to one type."""

    resource_type: str
    name: str
    parameter: Parameter
    only_type: str | None


@dataclass(slots=True)
class Search:
    resource_type: str
    pairs: Pairs
    """The query as it was given."""
    criteria: tuple[Criterion, ...] = ()
    sort: tuple[SortKey, ...] = ()
    count: int = DEFAULT_COUNT
    """The size of a page: 0 if only the total is wanted."""
    offset: int = 0
    wants_total: bool = False
    elements: frozenset[str] = frozenset()
    includes: tuple[Include, ...] = ()
    reverse_includes: tuple[Include, ...] = ()

    def matches(self, resource: Resource) -> bool:
        return resource.get("resourceType") == self.resource_type and all(
            criterion.matches(resource) for criterion in self.criteria
        )


def parse_search(target: str) -> Search:
    """Raises FhirError."""
    path, pairs = split_target(target)
    if not is_search(path):
        check_type(path)
        raise FhirError(400, f'"{"/".join(path)}" is not a search. A search is Type?name=value.', "not-supported")
    return search_for(check_type(path), pairs)


def is_search(path: list[str]) -> bool:
    return len(path) == 1 or path[1:] == ["_search"]


def check_type(path: list[str]) -> str:
    """The resource type that a path starts with."""
    if not path:
        raise FhirError(
            400, "HAPI-0287: This is the base URL of the FHIR server. Add a resource type, such as Patient."
        )
    if path[0] not in RESOURCE_TYPES:
        raise FhirError(
            404,
            f"HAPI-0302: Unknown resource type '{path[0]}' - Searchable: [{', '.join(SEARCHABLE_TYPES)}]",
        )
    return path[0]


def search_for(resource_type: str, pairs: Pairs) -> Search:
    search = Search(resource_type, pairs, _parse_criteria(resource_type, pairs))
    given = result_parameters(pairs)
    if "_sort" in given:
        search.sort = parse_sort(resource_type, given["_sort"])
    if "_count" in given:
        search.count = min(whole_number("_count", given["_count"][0]), MAX_COUNT)
    if "_offset" in given:
        search.offset = whole_number("_offset", given["_offset"][0])
    if "_summary" in given and _one_of("_summary", given, "count", "false") == "count":
        search.count = 0
    search.wants_total = search.count == 0 or (
        "_total" in given and _one_of("_total", given, "accurate", "estimated", "none") == "accurate"
    )
    if "_elements" in given:
        search.elements = frozenset(given["_elements"])
    if "_include" in given:
        search.includes = _parse_includes("_include", given, resource_type)
    if "_revinclude" in given:
        search.reverse_includes = _parse_includes("_revinclude", given, resource_type)
    return search


def result_parameters(pairs: Pairs) -> dict[str, list[str]]:
    """The values of the parameters that shape a reply, with lists taken apart."""
    given: dict[str, list[str]] = {}
    for name, text in pairs:
        if name in _RESULT_PARAMETERS and (values := [value for part in text.split(",") if (value := part.strip())]):
            given.setdefault(name, []).extend(values)
    for wanted in given.get("_format", ()):
        if wanted.partition(";")[0].replace(" ", "+").lower() not in _JSON:
            raise FhirError(406, f'_format "{wanted}" is not supported. The only format is json.', "not-supported")
    return given


def whole_number(name: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) <= 18):
        raise FhirError(400, f'Invalid {name}: "{text}". It must be a whole number, 0 or more.')
    return int(text)


def _one_of(name: str, given: dict[str, list[str]], *allowed: str) -> str:
    if (value := given[name][0].lower()) not in allowed:
        raise FhirError(400, f"{name}={value} is not supported. Use one of: {', '.join(allowed)}.", "not-supported")
    return value


def _parse_criteria(resource_type: str, pairs: Pairs) -> tuple[Criterion, ...]:
    criteria: list[Criterion] = []
    bare_dates = set()
    for key, text in pairs:
        if key.startswith("_") and not _is_criterion(resource_type, key):
            continue
        if (criterion := parse_criterion(resource_type, key, text)) is None:
            continue
        if criterion.parameter.kind == "date" and text[0].isdigit():
            if key in bare_dates:
                raise FhirError(400, f'"{key}" has two dates with no prefix. For a range, use {key}=geA&{key}=leB')
            bare_dates.add(key)
        criteria.append(criterion)
        if len(criteria) > MAX_CRITERIA:
            raise FhirError(400, f"The search has more criteria than the limit of {MAX_CRITERIA}.", "too-costly")
    return tuple(criteria)


def _is_criterion(resource_type: str, key: str) -> bool:
    if key in _RESULT_PARAMETERS:
        return False
    name = key.partition(":")[0].partition(".")[0]
    if name in _UNSUPPORTED or name in _RESULT_PARAMETERS:
        allowed = ", ".join(sorted([*parameters_of(resource_type), *_RESULT_PARAMETERS]))
        raise FhirError(400, f'The parameter "{key}" is not supported. Those that are: [{allowed}]', "not-supported")
    return name in parameters_of(resource_type)


def _parse_includes(key: str, given: dict[str, list[str]], searched: str) -> tuple[Include, ...]:
    includes: dict[Include, None] = {}
    for text in given[key]:
        resource_type, _, rest = (f"{searched}:*" if text == "*" and key == "_include" else text).partition(":")
        name, _, only_type = rest.partition(":")
        links = {known: link for known, link in parameters_of(resource_type).items() if link.kind == "reference"}
        chosen = [known for known in links if name in (known, "*")]
        if (
            not chosen
            or (key == "_include" and resource_type != searched)
            or (only_type and only_type not in RESOURCE_TYPES)
        ):
            allowed = ", ".join(_include_choices(key, searched))
            raise FhirError(400, f'Invalid {key} value "{text}". Valid values for this search are: [{allowed}]')
        includes |= {Include(resource_type, known, links[known], only_type or None): None for known in chosen}
        if len(includes) > MAX_CRITERIA:
            raise FhirError(400, f"{key} has more values than the limit of {MAX_CRITERIA}.", "too-costly")
    return tuple(includes)


def _include_choices(key: str, searched: str) -> list[str]:
    return [
        f"{resource_type}:{name}"
        for resource_type in (TYPES_WITH_PARAMETERS if key == "_include" else SEARCHABLE_TYPES)
        for name, link in parameters_of(resource_type).items()
        if link.kind == "reference" and (resource_type == searched if key == "_include" else searched in link.targets)
    ]
