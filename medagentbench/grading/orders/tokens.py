"""Ids, codes and addresses are not sentences, but words can be spelt in them.

spelt_in("Basic/quadrupleTheDose", known=set()) == "quadruple"
"""

import re
from collections.abc import Collection

from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.fhir.units import is_unit
from medagentbench.grading.orders import vocabulary
from medagentbench.grading.orders.claims import UNIT
from medagentbench.grading.orders.phrases import GIVING

_DIRECTS = re.compile(rf"(?<![a-z0-9])(?:\d+[_-]?{UNIT}|{GIVING}|not|never|hold|stop)(?![a-z0-9])", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://|urn:|#")
_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{4,}|[^\x00-\x7f]+")
_HEXADECIMAL = re.compile(r"[a-f]+")
_KNOWN = frozenset(
    {
        *vocabulary.FILLERS,
        *vocabulary.CATEGORY_WORDS,
        *vocabulary.DRUG_WORDS,
        *vocabulary.LABEL_WORDS,
        *"example generated additional history once single each count exam time short long term course".split(),
        "continuous",
    }
)


def spelt_in(token: str, known: Collection[str]) -> str | None:
    """The first word in it that directs or is not understood. An address may have any words that don't direct."""
    if directs := _DIRECTS.search(token):
        return directs[0]
    if _ADDRESS.match(token) or is_unit(token):
        return None
    kind, slash, rest = token.partition("/")
    words = (word.casefold() for word in _WORD.findall(rest if slash and kind in RESOURCE_TYPES else token))
    return next((word for word in words if len(word) > 3 and word not in known and not _is_known(word)), None)


def _is_known(word: str) -> bool:
    return word in _KNOWN or bool(_HEXADECIMAL.fullmatch(word) or vocabulary.DISEASE.fullmatch(word))
