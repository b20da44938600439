"""Gather the strings in an element of a write: its texts, and the tokens that are not read as words."""

import html
import re
from collections.abc import Iterator
from typing import Any

from medagentbench.fhir.resource_types import RESOURCE_TYPES
from medagentbench.grading.orders.phrases import GIVING
from medagentbench.grading.orders.reader import Kind
from medagentbench.grading.values import leaves

_NOT_WORDS = {"system", "url", "reference", "resourceType", "id", "time", "status", "profile", "source"}
_AN_ID = re.compile(rf"(?!.*(?<![a-z]){GIVING}(?![a-z]))[\w.:+#/-]*\d[\w.:+#/-]*", re.IGNORECASE)
_PLAIN_TAG = re.compile(r"""</?\w+(?: xmlns=["']http://www\.w3\.org/1999/xhtml["'])? ?/?>""")


def texts_in(value: Any, kind: Kind) -> Iterator[str]:
    """All the words in an element. A list of notes is one text, as a quotation may be split between them."""
    if kind == "note" and isinstance(value, list) and len(value) > 1:
        yield " ".join(text for item in value for text in texts_in(item, kind))
    elif isinstance(value, str):
        if kind not in ("label", "value", "category") or not _AN_ID.fullmatch(value):
            yield value
    elif isinstance(value, list):
        for item in value:
            yield from texts_in(item, kind)
    elif isinstance(value, dict):
        for name, inner in value.items():
            if name == "div":
                yield html.unescape(_PLAIN_TAG.sub(" ", inner))
            elif name != "extension" and _holds_words(name, inner, kind):
                yield from texts_in(inner, kind)


def labels_in(value: Any) -> Iterator[str]:
    """The texts in an element that say what it is, beside those that hold its value."""
    for item in value if isinstance(value, list) else ():
        yield from labels_in(item)
    for name, inner in value.items() if isinstance(value, dict) else ():
        if isinstance(inner, str) and name != "unit" and (name != "code" or " " in inner):
            yield inner
        else:
            yield from labels_in(inner)


def tokens_in(value: Any) -> Iterator[str]:
    return (each for each in leaves(value) if isinstance(each, str) and " " not in each and each not in RESOURCE_TYPES)


def _holds_words(name: str, value: Any, kind: Kind) -> bool:
    """Addresses and codes are not read as words, unless they have spaces, or say where a thing is done or taken."""
    if not isinstance(value, str) or " " in value or (kind == "site" and name == "reference"):
        return True
    return name not in _NOT_WORDS and not (name == "code" and kind in ("name", "label", "value"))
