"""Is a resource valid R4?

check_r4(as_r4(sent))  # raises FhirError with the reason
"""

import re
from datetime import UTC, date, time, tzinfo
from decimal import Decimal
from functools import cache
from typing import Any

from pydantic import BaseModel, ValidationError

from medagentbench.fhir.clock import parse_instant
from medagentbench.fhir.resource import FhirError, Resource
from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.value_sets import required_codes

_TIME_FIELD = re.compile(r".*(DateTime|Instant)|authoredOn|recordedDate|issued|start|end|time|event|lastUpdated")
_EMPTY: tuple[object, ...] = (None, "", [], {})
_R4_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)")


def as_r4(resource: Resource, zone: tzinfo | None = UTC) -> Resource:
    """A copy with the published catalogue's forms, loosely spelled instants and empty fields put right."""
    tidy: Resource = _tidied(resource, "", zone)
    if isinstance(tidy.get("note"), dict):
        tidy["note"] = [tidy["note"]]
    if isinstance(dosages := tidy.get("dosageInstruction"), list):
        for dosage in dosages:
            if isinstance(dosage, dict) and isinstance(dosage.get("route"), str):
                dosage["route"] = {"text": dosage["route"].strip()}
    return tidy


def check_r4(resource: Resource) -> None:
    resource_type = resource.get("resourceType")
    if not isinstance(resource_type, str) or resource_type not in RESOURCE_TYPES:
        raise FhirError(400, f"{str(resource_type)[:100]!r} is not an R4 resource type")
    try:
        model = model_of(resource_type).model_validate(resource)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, each['loc']))[:100]}: {each['msg'][:200]}" for each in error.errors()[:5]]
        raise _invalid(resource_type, "; ".join(fault.removeprefix(": ") for fault in faults)) from None
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        # The library lets these escape for some malformed input, such as a contained resource of no known type.
        raise _invalid(resource_type, str(error)[:200]) from None
    _check_object(resource, model, resource_type)


def model_of(resource_type: str) -> type[BaseModel]:
    """Slow the first time, so it is not imported until it is needed."""
    from fhir.resources.R4B import get_fhir_model_class

    return get_fhir_model_class(resource_type)


def _tidied(value: Any, name: str, zone: tzinfo | None) -> Any:
    if isinstance(value, dict):
        return {key: tidy for key, item in value.items() if (tidy := _tidied(item, key, zone)) not in _EMPTY}
    if isinstance(value, list):
        return [tidy for item in value if (tidy := _tidied(item, name, zone)) != {}]
    if isinstance(value, str) and _TIME_FIELD.fullmatch(name) and not _R4_INSTANT.fullmatch(value):
        return instant.isoformat() if (instant := parse_instant(value, zone)) else value
    return value


def _check_object(sent: Resource, model: BaseModel, path: str) -> None:
    """The library coerces (a number to a date, a string to an object) and ignores value sets. R4 does neither."""
    fields = _fields_of(type(model))
    for name, value in sent.items():
        if name == "resourceType":
            continue
        if name not in fields:
            raise _invalid(f"{path}.{name}", "there is no such field")
        attribute, allowed = fields[name]
        parsed = getattr(model, attribute)
        if isinstance(parsed, list) != isinstance(value, list):
            raise _invalid(f"{path}.{name}", "it has the wrong JSON type")
        for item, parsed_item in zip(value, parsed, strict=False) if isinstance(value, list) else [(value, parsed)]:
            if item is None and f"_{name.lstrip('_')}" in sent:
                continue  # A gap that lines a list of values up with its list of extensions.
            if not _has_json_type(item, parsed_item):
                raise _invalid(f"{path}.{name}", "it has the wrong JSON type")
            if isinstance(parsed_item, BaseModel):
                _check_object(item, parsed_item, f"{path}.{name}")
            if allowed:
                _check_code(item, allowed, f"{path}.{name}")


def _check_code(sent: str | Resource, allowed: tuple[str, ...], path: str) -> None:
    if isinstance(sent, str):
        if sent not in allowed:
            raise _invalid(path, f"it must be one of {', '.join(allowed)}")
    elif not any(coding.get("code") in allowed for coding in sent.get("coding", ())):
        raise _invalid(path, f"it must have a coding whose code is one of {', '.join(allowed)}")


def _has_json_type(sent: object, parsed: object) -> bool:
    if isinstance(parsed, BaseModel):
        return isinstance(sent, dict)
    if isinstance(parsed, bool):
        return isinstance(sent, bool)
    if isinstance(parsed, int | float | Decimal):
        return isinstance(sent, int | float) and not isinstance(sent, bool)
    return isinstance(sent, str) and not (isinstance(parsed, date | time) and len(sent) > 4 and sent.isdigit())


@cache
def _fields_of(model: type[BaseModel]) -> dict[str, tuple[str, tuple[str, ...]]]:
    """Each JSON name's attribute, and its allowed codes where they are fixed."""
    fields = {}
    for attribute, field in model.model_fields.items():
        name = field.alias or attribute
        fields[name] = attribute, required_codes(model.__name__, name)
    fields.pop("fhir_comments", None)
    return fields


def _invalid(where: str, why: str) -> FhirError:
    return FhirError(422, f"{where[:200]} is not valid R4: {why}", "invalid")
