"""Whom a write says that it is about, beside its reference."""

import re

from medagentbench.fhir.resource import Resource
from medagentbench.grading.orders.spelling import plain
from medagentbench.grading.values import leaves

_NO_NAME = frozenset("patient pt inpatient the current mrn id mr mrs ms miss mx".split())
_MOST_NAMES = 4


def names_in(display: str, patient_id: str | None) -> list[str]:
    """Its words as written, less titles and the patient's id."""
    words = re.findall(r"[^\s,.:;()'-]+", display.replace(patient_id or "\0", " "))
    return [word for word in words if word.casefold() not in _NO_NAME]


def is_a_name(words: list[str]) -> bool:
    return len(words) <= _MOST_NAMES and all(word.isalpha() and word[0].isupper() for word in words)


def names_another(subject: Resource, patient: Resource, stored_as: str = "") -> bool:
    """Whether its `display` has a word that is neither in the patient's names nor an initial of one."""
    if not (said := _words(subject.get("display", ""))):
        return False
    mrns = [each.get("value") for each in patient.get("identifier", ())]
    own = set(_words(" ".join(map(str, leaves([patient.get("id"), mrns, patient.get("name"), stored_as])))))
    return not set(said) <= own | {word[0] for word in own} | _NO_NAME


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", plain(text))
