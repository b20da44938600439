"""What can be measured and ordered. Drugs and services have local codes, and analytes have LOINC's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from medagentbench.fhir.resource import FhirError, Resource

LOINC = "http://loinc.org"
LOCAL = "urn:local"


@dataclass(frozen=True)
class Analyte:
    """A test's result or a vital sign. `codes` holds its usual LOINC code first."""

    name: str
    codes: tuple[str, ...]
    unit: str
    normal: tuple[float, float]
    decimals: int = 0
    category: str = "laboratory"


@dataclass(frozen=True)
class Drug:
    """An ingredient. An order may name it by `code`, `name` or one of `aliases`. Doses are read in `unit`."""

    code: str
    name: str
    unit: str = "mg"
    aliases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Service:
    """A test, a study or a referral. What it `measures` is reported `minutes` after it is done."""

    code: str
    name: str
    measures: tuple[Analyte, ...] = ()
    minutes: int = 45
    aliases: tuple[str, ...] = ()
    harmless: bool = False  # Whether a few that nothing calls for are let pass.


Item = TypeVar("Item", Drug, Service)


def concept_of(item: Drug | Service, name: str | None = None) -> Resource:
    return {"coding": [{"system": LOCAL, "code": item.code}], "text": name or item.name}


class Catalogue(Generic[Item]):
    def __init__(self, items: Iterable[Item]) -> None:
        """Of two with one code or name, the later is kept."""
        self.by_code: dict[str, Item] = {item.code: item for item in items}
        self._by_name: dict[str, Item] = {}
        for item in self.by_code.values():
            self._by_name |= dict.fromkeys(map(_plain, names_of(item)), item)

    def find(self, concept: Resource, field: str) -> Item:
        """What a CodeableConcept names. Raises `FhirError` unless its codes, or with none its text, name one item."""
        codes = [each["code"] for each in concept.get("coding", ()) if "code" in each]
        labels = [concept.get("text"), *(each.get("display") for each in concept.get("coding", ()))]
        given = codes or [label for label in labels if label]
        found = [self._by_name.get(_plain(each)) for each in given]
        if not found or found[0] is None or any(each != found[0] for each in found):
            raise FhirError(
                422,
                f"{field} must name one item that this hospital offers, and {', '.join(given)[:100]!r} does not. "
                'Send {"coding": [{"code": CODE}]} with a code that a policy or the chart gives',
            )
        return found[0]


def names_of(item: Drug | Service) -> tuple[str, ...]:
    """A service that measures one thing also goes by that thing's code."""
    measures = item.measures if isinstance(item, Service) else ()
    return (item.code, item.name, *item.aliases, *(measures[0].codes if len(measures) == 1 else ()))


def _plain(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))
