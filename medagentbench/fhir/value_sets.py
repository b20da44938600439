"""R4's required value sets, from HL7's definitions (CC0). Open ones, such as media types, are not listed."""

import json
from functools import cache

from medagentbench.packaged import DATA


def required_codes(owner: str, field: str) -> tuple[str, ...]:
    """Empty if any code will do. `owner` is a type, or a part of one named as in `TimingRepeat`."""
    return _by_element().get(f"{owner}.{field}", ())


@cache
def _by_element() -> dict[str, tuple[str, ...]]:
    rows = json.loads((DATA / "value_sets.json").read_bytes())
    return {element: tuple(row["codes"].split()) for row in rows for element in row["elements"].split()}
