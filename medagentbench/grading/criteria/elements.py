"""The values that a FHIR criterion looks for, each with the element that would have to hold it."""

import re
from collections.abc import Iterator
from typing import Any, Self

from medagentbench.fhir.criteria import Criterion as SearchCriterion
from medagentbench.fhir.r4_types import ANY, element_type, r4_model
from medagentbench.fhir.value_sets import required_codes
from medagentbench.grading.criteria.paths import CHOICE, check_path
from medagentbench.grading.criteria.state import Expectation


class Element(str):
    """An element's type, or for a choice all its types. It also knows its name, and any codes that R4 limits it to."""

    name: str
    codes: tuple[str, ...]

    @classmethod
    def of(cls, type_name: str, name: str, codes: tuple[str, ...] = ()) -> Self:
        element = cls(type_name)
        element.name, element.codes = name, codes
        return element


Sought = tuple[Element, str]


def sought_by_field(resource_type: str, field: Expectation) -> list[Sought]:
    """Raises ValueError for a step that no type of a choice has, which `check_path` alone lets pass."""
    sought: list[tuple[str, Any]] = []
    last = check_path(field.path, resource_type, _child, sought.append)
    sought += [(last, each) for each in (field.expected if isinstance(field.expected, list) else [field.expected])]
    sought += [(Element.of("uri", "url"), url) for url in re.findall(r"extension\(\s*'([^']*)'", field.path)]
    return [(element, value) for element, value in sought if isinstance(element, Element) and isinstance(value, str)]


def sought_by_parameter(resource_type: str, criterion: SearchCriterion) -> Iterator[Sought]:
    """Of a token parameter."""
    sets = [_codes_at(resource_type, path) for path in criterion.parameter.paths]
    codes = tuple(code for each in sets for code in each) if all(sets) else ()
    for system, code in criterion.values:
        if system and system != criterion.parameter.system:
            yield Element.of("uri", "system"), system
        if code:
            yield Element.of("code", "id" if criterion.name == "_id" else criterion.name, codes), code


def _codes_at(resource_type: str, path: tuple[str, ...]) -> tuple[str, ...]:
    element: str | None = resource_type
    for step in path:
        element = element and _child(element, step)
    return element.codes if isinstance(element, Element) else ()


def _child(parent: str, name: str) -> str | None:
    owners = [owner for owner in parent.split(CHOICE) if element_type(owner, name)]
    types = [each for owner in owners for each in _types_of(owner, name)]
    if not types or ANY in types:
        return ANY if types else None
    owner = "".join(part[0].upper() + part[1:] for part in owners[0].split("."))
    inherited = parent.codes if isinstance(parent, Element) and name in ("coding", "code") else ()
    codes = required_codes(owner, name) if len(owners) == 1 else ()
    return Element.of(CHOICE.join(dict.fromkeys(types)), name, codes or inherited)


def _types_of(owner: str, name: str) -> list[str]:
    variants = r4_model()["choiceTypePaths"].get(f"{owner}.{name}", [""])
    return [element_type(owner, name + variant) or ANY for variant in variants]
