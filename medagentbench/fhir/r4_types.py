"""The types of R4's elements, to catch an author's slips in paths and in inline records before they cost a score."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.spans import span_of

NUMBERS = ("decimal", "integer", "positiveInt", "unsignedInt")
TIMES = ("date", "dateTime", "instant")
ANY = "Resource"


@cache
def r4_model() -> dict[str, Any]:
    from fhirpathpy.models import models  # Slow to import.

    model: dict[str, Any] = models["r4"]
    return model


@cache
def _types() -> dict[str, str]:
    model = r4_model()
    stated = {path: name.replace("System.String", "string") for path, name in model["path2Type"].items()}
    # An element that has parts but no type of its own goes by its path.
    nameless = {parent: parent for path in stated if "." in (parent := path.rpartition(".")[0])}
    repeated: dict[str, str] = model["pathsDefinedElsewhere"]
    return nameless | stated | repeated | dict.fromkeys(model["choiceTypePaths"], ANY)


@cache
def _spellings() -> dict[str, str]:
    return {path.lower(): path.rpartition(".")[2] for path in _types()}


@lru_cache(maxsize=4096)
def element_type(parent: str, name: str) -> str | None:
    """None if the parent has no such element, and `ANY` if only the data can tell."""
    if is_primitive(parent):
        parent = "Element"
    return _types().get(f"{parent}.{name}")


def is_primitive(type_name: str) -> bool:
    return type_name[0].islower()


def well_typed(value: Any, type_name: str, path: str) -> Any:
    """A copy in which bare numbers are text where FHIR wants text. Raises ValueError for what no search would find.

    Real records leave out required elements and add their own, so both pass.
    """
    if isinstance(value, list):
        return [well_typed(item, type_name, path) for item in value]
    if type_name == ANY and isinstance(value, dict) and str(value.get("resourceType")) in RESOURCE_TYPES:
        type_name = value["resourceType"]
    if value is None or type_name == ANY:
        return value
    if is_primitive(type_name):
        return _primitive(value, type_name, path)
    if not isinstance(value, dict):
        raise ValueError(f"{path} is a {type_name}, so it must be an object")
    for name in value:
        if not element_type(type_name, name) and (meant := _spellings().get(f"{type_name}.{name}".lower())):
            raise ValueError(f"{path}.{name} is in the wrong letter case. Write {meant}")
    return {
        name: well_typed(item, element_type(type_name, name) or ANY, f"{path}.{name}") for name, item in value.items()
    }


def with_typed_resources(value: Any, typed: Callable[[Any], Any]) -> Any:
    """A copy of any JSON, with `typed` applied to each FHIR resource in it."""
    if isinstance(value, list):
        return [with_typed_resources(item, typed) for item in value]
    if not isinstance(value, dict):
        return value
    if "resourceType" in value:
        return typed(value)
    return {name: with_typed_resources(item, typed) for name, item in value.items()}


def _primitive(value: Any, type_name: str, path: str) -> Any:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if type_name in NUMBERS:
        wanted = None if is_number else "a number, with no quotes"
    elif type_name == "boolean":
        wanted = None if isinstance(value, bool) else "true or false"
    elif not isinstance(value := repr(value) if is_number else value, str):
        wanted = "text"
    else:
        wanted = (
            "a date such as 2025-03-04 or 2025-03-04T09:30:00Z" if type_name in TIMES and not span_of(value) else None
        )
    if wanted:
        raise ValueError(f"{path} must be {wanted}, and is {str(value)[:60]}")
    return value
