"""What a search sees in a resource: the codes, texts, dates and references that a parameter picks out.

Records may come from anywhere, so an element of the wrong shape counts as absent.
"""

import unicodedata
from typing import Any

from medagentbench.fhir.parameters import Parameter
from medagentbench.fhir.resource import Resource
from medagentbench.fhir.spans import Span, span_of

Token = tuple[str | None, str | None]
"""A system and a code as a search asks for them. None is any, and an empty system is none."""


def codings(parameter: Parameter, resource: Resource) -> list[tuple[str, str]]:
    """The system and code of each code, boolean, Coding, CodeableConcept, Identifier or ContactPoint."""
    found = []
    for element in parameter.elements(resource):
        if isinstance(element, str):
            found.append((parameter.system, element))
        elif isinstance(element, bool):
            found.append(("", "true" if element else "false"))
        for coding in _coding_objects(element):
            system, code = coding.get("system", ""), coding.get("code", coding.get("value"))
            if isinstance(system, str) and isinstance(code, str) and parameter.system in ("", system):
                found.append((system, code))
    return found


def _coding_objects(element: Any) -> list[dict[str, Any]]:
    if not isinstance(element, dict):
        return []
    inner = element.get("coding")
    return [coding for coding in inner if isinstance(coding, dict)] if isinstance(inner, list) else [element]


def tokens_for(*pairs: tuple[str, str]) -> frozenset[Token]:
    """Every token that finds one of these pairs of system and code."""
    return frozenset(token for system, code in pairs for token in ((None, code), (system, code), (system, None)))


def labels(parameter: Parameter, resource: Resource) -> list[str]:
    """The words that go with a code, which `:text` searches."""
    found = []
    for element in parameter.elements(resource):
        if isinstance(element, dict):
            found += [element.get("text"), *(coding.get("display") for coding in _coding_objects(element))]
            if isinstance(identifier_type := element.get("type"), dict):
                found.append(identifier_type.get("text"))
    return [label for label in found if isinstance(label, str)]


def texts(parameter: Parameter, resource: Resource) -> list[str]:
    return [element for element in parameter.elements(resource) if isinstance(element, str)]


def folded(text: str) -> str:
    """Without case or accents."""
    if not text.isascii():
        text = "".join(letter for letter in unicodedata.normalize("NFD", text) if not unicodedata.combining(letter))
    return text.casefold()


def spans(parameter: Parameter, resource: Resource) -> list[Span]:
    return [span for element in parameter.elements(resource) if (span := span_of(element))]


def quantities(parameter: Parameter, resource: Resource) -> list[dict[str, Any]]:
    return [
        element
        for element in parameter.elements(resource)
        if isinstance(element, dict)
        and isinstance(value := element.get("value"), int | float)
        and type(value) is not bool
    ]


def split_reference(text: str) -> tuple[str | None, str]:
    """The type and id that a relative, absolute or versioned reference ends in. A bare id has no type."""
    *before, resource_id = text.partition("/_history/")[0].rsplit("/", 2)
    return (before[-1] if before else None), resource_id


def references(parameter: Parameter, resource: Resource) -> list[tuple[str, str]]:
    """The type and id of each resource that is pointed to."""
    found = []
    for element in parameter.elements(resource):
        if isinstance(element, dict) and isinstance(text := element.get("reference"), str) and "?" not in text:
            resource_type, resource_id = split_reference(text)
            if resource_type and (resource_type in parameter.targets or not parameter.targets):
                found.append((resource_type, resource_id))
    return found


def contained(parameter: Parameter, resource: Resource) -> list[Resource]:
    """The resources within this one that are pointed to, as by `#drug`."""
    inner = resource.get("contained")
    pointers = [element.get("reference") for element in parameter.elements(resource) if isinstance(element, dict)]
    candidates = inner if isinstance(inner, list) else ()
    return [each for each in candidates if isinstance(each, dict) and f"#{each.get('id')}" in pointers]
