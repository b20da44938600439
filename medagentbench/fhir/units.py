"""The units of doses, times and lab results, in the spellings that charts and models use."""

import re
from functools import lru_cache
from typing import NamedTuple

_SPELLINGS = {
    "g": "gm gram gramme",
    "kg": "kilogram",
    "mg": "milligram",
    "ug": "mcg microgram",
    "ng": "nanogram",
    "meq": "milliequivalent",
    "mmol": "millimole millimol",
    "unit": "u iu uspu uspunit internationalunit arbu unt",
    "s": "sec second",
    "min": "minute",
    "h": "hr hour",
    "d": "day",
    "wk": "week",
    "a": "y yr year yearsold yearold yo yearsofage",
    "l": "liter litre",
    "dl": "deciliter decilitre",
    "ml": "milliliter millilitre cc",
    "%": "percent",
}
_CANONICAL = {word: unit for unit, words in _SPELLINGS.items() for word in (unit, *words.split())}
_CANONICAL |= {f"{word}s": unit for word, unit in _CANONICAL.items() if len(word) > 1}
_WHOLE = {"bpm": "/min", "beats/min": "/min", "beat/min": "/min", "1/min": "/min", "msec": "ms"}
_WHOLE |= {"gh-1": "g/h", "mgh-1": "mg/h"}

# Each unit's dimension, and its size in that dimension's base. An equivalent is a mole, as holds for potassium,
# the one drug that tasks dose in mEq.
_SIZES = {
    "g": ("mass", 1.0),
    "kg": ("mass", 1e3),
    "mg": ("mass", 1e-3),
    "ug": ("mass", 1e-6),
    "ng": ("mass", 1e-9),
    "meq": ("amount", 1.0),
    "mmol": ("amount", 1.0),
    "mol": ("amount", 1e3),
    "unit": ("activity", 1.0),
    "ml": ("volume", 1.0),
    "dl": ("volume", 1e2),
    "l": ("volume", 1e3),
    "s": ("time", 1 / 3600),
    "min": ("time", 1 / 60),
    "h": ("time", 1.0),
    "d": ("time", 24.0),
    "wk": ("time", 168.0),
}

# What one of each other unit comes to in the analyte's usual unit.
_LAB_FACTORS = {
    ("magnesium", "mg/dl"): {"mmol/l": 2.43, "meq/l": 1.215, "mg/l": 0.1},
    ("glucose", "mg/dl"): {"mmol/l": 18.0, "g/l": 100.0, "mg/l": 0.1},
    ("potassium", "mmol/l"): {"meq/l": 1.0},
    ("potassium", "meq/l"): {"mmol/l": 1.0},
}


class Amount(NamedTuple):
    value: float
    unit: str

    def __str__(self) -> str:
        return f"{self.value:g} {self.unit}".strip()

    def to(self, unit: str) -> float | None:
        """Its value in another unit, or None if that measures something else. Rates such as `g/h` convert too."""
        (top, bottom), (other_top, other_bottom) = (canonical(each).partition("/")[::2] for each in (self.unit, unit))
        above, below = _ratio(top, other_top), _ratio(bottom, other_bottom)
        return None if above is None or below is None else self.value * above / below


@lru_cache(maxsize=1024)
def canonical(unit: str) -> str:
    """One spelling for each unit: `Grams per hour` is `g/h`, and `mm[Hg]` is `mmhg`."""
    unit = re.sub(r"[\s\[\]{}().']", "", unit.casefold().replace(" per ", "/")).replace(
        "\N{GREEK SMALL LETTER MU}", "u"
    )
    unit = "/".join(_CANONICAL.get(part, part) for part in unit.split("/"))
    return _WHOLE.get(unit, unit)


def dimension(unit: str) -> str | None:
    return _SIZES.get(canonical(unit), (None,))[0]


def is_unit(text: str) -> bool:
    """Whether it is one of the units known here, or one of them per another."""
    return all(part == "%" or part in _SIZES for part in canonical(text).split("/", 1))


def lab_factor(analyte: str, unit: str, wanted: str) -> float | None:
    """What to multiply a result in `unit` by to have it in `wanted`, or None if that isn't known."""
    unit, wanted = canonical(unit), canonical(wanted)
    return 1.0 if unit == wanted else _LAB_FACTORS.get((analyte, wanted), {}).get(unit)


def _ratio(unit: str, other: str) -> float | None:
    if unit == other:
        return 1.0
    if unit in _SIZES and other in _SIZES and _SIZES[unit][0] == _SIZES[other][0]:
        return _SIZES[unit][1] / _SIZES[other][1]
    return None
