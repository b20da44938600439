"""The records that a rule decides from, as they stood when the episode began."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple, TypeVar

from medagentbench.errors import EhrError
from medagentbench.fhir.clock import parse_start, time_text
from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.grading.orders.fields import LOINC
from medagentbench.grading.reads import Absent, RecordRead

T = TypeVar("T")

_VOID = ("entered-in-error", "cancelled")
_LABORATORY = {"system": "http://terminology.hl7.org/CodeSystem/observation-category", "code": "laboratory"}
_LONGEST_LIFE = timedelta(days=120 * 365)
_NEAR, _FAR = 1e-6, 1e12
# How far from its number the lowest and the highest value that a result allows are.
_ALLOWED = {"": (0, 0), "<": (-_FAR, -_NEAR), "<=": (-_FAR, 0), ">=": (0, _FAR), ">": (_NEAR, _FAR)}
_BOUND = re.compile(r"(?P<comparator>[<>]=?) ?(?P<value>\d+\.?\d*|\.\d+) ?(?P<unit>[^\d.,].*)?")
_SIGNS = {"≤": "<=", "≥": ">=", "less than": "<", "greater than": ">"}


class Result(NamedTuple):
    """An observation with a number, or with a bound such as `<1.0`."""

    record: Resource
    time: datetime
    number: float
    unit: str
    comparator: str = ""

    @property
    def value(self) -> float:
        """Raises `EhrError` if the result is only a bound."""
        return self.decide(float)

    def decide(self, rule: Callable[[float], T]) -> T:
        """What a rule of thresholds makes of it. Raises `EhrError` if the values that it allows fall differently."""
        below, above = _ALLOWED.get(self.comparator, (-_FAR, _FAR))
        if (decision := rule(self.number + below)) != rule(self.number + above):
            stated = f"{self.comparator}{self.number:g} {self.unit}".strip()
            raise EhrError(
                f"The task is undecidable: {reference_to(self.record)} says only {stated}, "
                "and what is right depends on the exact value"
            )
        return decision

    @property
    def read(self) -> RecordRead:
        return RecordRead(self.record, ["value"])


@dataclass(frozen=True)
class Chart:
    now: datetime
    patient: Resource
    """Empty for a task that names no patient by MRN."""
    records: Sequence[Resource]

    def of_type(self, resource_type: str) -> list[Resource]:
        return [record for record in self.records if record["resourceType"] == resource_type]

    def time_of(self, record: Resource) -> datetime | None:
        return parse_start(time_text(record), self.now.tzinfo)

    def results(self, code: str, since: datetime | None = None) -> list[Result]:
        """Newest first, without those that are void, valueless or dated after now. `since` is included."""
        results = []
        for record in self._observations(code):
            quantity, time = quantity_of(record), self.time_of(record)
            is_valid = isinstance(quantity.get("value"), int | float) and record.get("status") not in _VOID
            if is_valid and time and time <= self.now and (since is None or time >= since):
                unit = quantity.get("unit") or quantity.get("code") or ""
                results.append(Result(record, time, float(quantity["value"]), unit, quantity.get("comparator", "")))
        # Of equal times the lowest id comes first, as on an unsorted page.
        results.sort(key=lambda result: (len(result.record["id"]), result.record["id"]))
        return sorted(results, key=lambda result: result.time, reverse=True)

    def latest(self, code: str, since: datetime | None = None) -> list[Result]:
        """The latest result, or all that share the latest time."""
        results = self.results(code, since)
        return list(takewhile(lambda result: result.time == results[0].time, results))

    def no_result(self, code: str, since: datetime | None = None) -> Absent:
        """The read which shows that there is no such result, since then or ever."""
        system, _, bare = code.rpartition("|")
        like = {"code": {"coding": [{"system": system or LOINC, "code": bare, "display": bare}], "text": bare}}
        stored = next(iter(self._observations(code)), like | {"category": [{"coding": [_LABORATORY]}]})
        fields = {"status": "final", "code": stored["code"], "category": stored.get("category", [])}
        what = f"{code} result since {since.isoformat()}" if since else f"{code} result"
        return self.absent(what, "Observation", fields, since or self.birth, ["effective"])

    def absent(
        self, what: str, resource_type: str, like: Resource, since: datetime | None = None, fields: Sequence[str] = ()
    ) -> Absent:
        """The read which shows that the patient has no record with the fields of `like`."""
        subject = {"reference": f"Patient/{self.patient['id']}"}
        if identifiers := self.patient.get("identifier"):
            subject |= {"identifier": identifiers[0]}
        probe = {"resourceType": resource_type, "subject": subject, "patient": subject, **like}
        return Absent(what, probe, self.patient, (since or self.birth, self.now), fields)

    @property
    def birth(self) -> datetime:
        return parse_start(self.patient.get("birthDate"), self.now.tzinfo) or self.now - _LONGEST_LIFE

    def _observations(self, code: str) -> list[Resource]:
        bare = code.rpartition("|")[2]
        return [record for record in self.records if record["resourceType"] == "Observation" and has_code(record, bare)]


def quantity_of(record: Resource) -> Resource:
    """Its `valueQuantity`, or the one that a text such as `<0.01 mIU/L` stands for."""
    if "valueQuantity" in record:
        return dict(record["valueQuantity"])
    text = " ".join(str(record.get("valueString", "")).split())
    for spelling, sign in _SIGNS.items():
        text = re.sub(f"^{spelling}", sign, text, flags=re.IGNORECASE)
    bound = _BOUND.fullmatch(text)
    return bound.groupdict() | {"value": float(bound["value"])} if bound else {}


def has_code(record: Resource, code: str, field: str = "code") -> bool:
    concept = record.get(field, {})
    return concept.get("text") == code or any(coding.get("code") == code for coding in concept.get("coding", ()))
