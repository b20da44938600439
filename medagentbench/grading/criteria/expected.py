"""An expected value, read as the type of the field that it is compared with.

A value that its field could never hold would fail every agent, or pass every agent under `count: 0`, so it is refused
when the criterion is written. A code typed without quotes is text: 250.1 is not 250.10, and has no tolerance.
"""

from functools import cache
from typing import Any, get_args, get_origin

from pydantic import TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from medagentbench.fhir.clock import parse_instant
from medagentbench.fhir.r4_types import ANY, NUMBERS, TIMES, is_primitive, well_typed
from medagentbench.grading.values import as_amount, folded, quoted
from medagentbench.simulators.payer.operations import RECORD_TYPES


def as_element(expected: Any, type_name: str, path: str) -> Any:
    """For a FHIR element. Raises ValueError."""
    if isinstance(expected, list):
        return [as_element(item, type_name, path) for item in expected]
    # A lab result may be filed as text, and is a number all the same.
    if expected is None or type_name == ANY or path.endswith("valueString"):
        return expected
    if not is_primitive(type_name) and not isinstance(expected, dict):
        raise ValueError(f"{path} is a {type_name}, which never equals {quoted(expected)}. End the path at one value")
    if type_name in NUMBERS and (amount := as_amount(expected)) and not amount.unit:
        return expected
    if type_name == "boolean" and (word := folded(str(expected))) in ("true", "false"):
        return word == "true"
    if type_name in TIMES and parse_instant(expected):
        return expected
    return well_typed(expected, type_name, f"what is expected of {path}")


def as_payer_field(expected: Any, record_type: str, name: str) -> Any:
    """Spelt as the payer stores it, so that m545 is M54.5 here as it is in a request. Raises ValueError."""
    if isinstance(expected, list):
        return [as_payer_field(item, record_type, name) for item in expected]
    if expected is None:
        return None
    given = repr(expected) if isinstance(expected, int | float) and not isinstance(expected, bool) else expected
    if isinstance(given, str):
        given = folded(given) if name == "status" else given.strip()
    adapter = _one_value_of(record_type, name)
    try:
        return adapter.dump_python(adapter.validate_python(given), mode="json")
    except ValidationError as error:
        why = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise ValueError(f"{to_camel(name)} is never {quoted(expected)}: {why}") from None


@cache
def _one_value_of(record_type: str, name: str) -> TypeAdapter[Any]:
    field = RECORD_TYPES[record_type].model_fields[name]
    is_list = get_origin(field.annotation) is list
    return TypeAdapter(get_args(field.annotation)[0] if is_list else field.rebuild_annotation())
