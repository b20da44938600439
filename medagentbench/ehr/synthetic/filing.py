"""What makes a record part of a chart: its id, its `meta` and its reference to the patient.

An id is the patient's number followed by five digits, which scramble the series and the row. So a read by id makes one
series, and ids follow neither time nor the order in which records were planted.
"""

import re
from base64 import b64encode
from collections.abc import Iterable
from datetime import UTC
from functools import lru_cache
from hashlib import blake2b
from typing import TypeVar

from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.records import TERMINOLOGY
from medagentbench.ehr.synthetic.rng import Rng, stable_hash
from medagentbench.fhir.lazy import lazy
from medagentbench.fhir.resource import Resource

T = TypeVar("T")

MAX_ROWS = 1000
_SLOTS = 100 * MAX_ROWS
_SCRAMBLE = 61_803
_UNSCRAMBLE = pow(_SCRAMBLE, -1, _SLOTS)
_USUAL_MRN = re.compile(r"S([0-9]{7}|[1-9][0-9]{7,9})")
_RECORD_ID = re.compile(r"[1-9][0-9]{0,19}")

_PATIENT_FIELDS = {"AllergyIntolerance": "patient", "Immunization": "patient", "Coverage": "beneficiary"}
_BEFORE_THE_PATIENT = ("medicationCodeableConcept", "vaccineCode", "code", "type")


def patient_number(mrn: str) -> int:
    """The digits of an MRN like the paper's, and a longer number for any other."""
    return int(mrn[1:]) if _USUAL_MRN.fullmatch(mrn) else 10**10 + stable_hash(mrn) % (9 * 10**10)


def locate(record_id: str) -> tuple[int, int] | None:
    """The number of the patient and of the series that would hold a record with this id."""
    if not _RECORD_ID.fullmatch(record_id):
        return None
    patient, slot = divmod(int(record_id), _SLOTS)
    return patient, (slot - patient) * _UNSCRAMBLE % _SLOTS // MAX_ROWS


def meta_for(plan: ChartPlan, series: int | str) -> Resource:
    """As on the paper's server, records were loaded in bulk, so `lastUpdated` says nothing of their order."""
    digest = blake2b(f"{plan.person.mrn} {series}".encode(), digest_size=12).digest()
    loaded = plan.now.astimezone(UTC).isoformat(timespec="milliseconds")
    return {"versionId": "1", "lastUpdated": loaded, "source": "#" + b64encode(digest, b"xZ").decode()}


class Filing:
    """The place of one series in a chart."""

    def __init__(self, plan: ChartPlan, series: int) -> None:
        self.mrn = plan.person.mrn
        self._plan = plan
        self._series = series

    @lazy
    def meta(self) -> Resource:
        return meta_for(self._plan, self._series)

    @lazy
    def subject(self) -> Resource:
        identifier = {"system": TERMINOLOGY + "v2-0203", "value": self.mrn}
        return {"reference": f"Patient/{self.mrn}", "identifier": identifier}

    def numbered(self, rows: Iterable[T]) -> list[tuple[str, T]]:
        """Each row with an id drawn for it, in order of id."""
        shuffled = Rng(self._plan.seed, self.mrn, "ids", self._series).shuffled(rows)
        if len(shuffled) > MAX_ROWS:
            raise ValueError(f"A series of chart {self.mrn} would have {len(shuffled)} records; {MAX_ROWS} is the most")
        patient, first = patient_number(self.mrn), self._series * MAX_ROWS
        slots = sorted([(place * _SCRAMBLE + patient) % _SLOTS for place in range(first, first + len(shuffled))])
        base = patient * _SLOTS
        return [(str(base + slot), row) for slot, row in zip(slots, shuffled, strict=True)]

    def filed(self, record_id: str, draft: Resource) -> Resource:
        field, blank = _layout(draft["resourceType"], tuple(draft))
        return {**blank, **draft, "id": record_id, "meta": self.meta, field: self.subject}


@lru_cache(maxsize=256)
def _layout(resource_type: str, keys: tuple[str, ...]) -> tuple[str, dict[str, None]]:
    """The field that refers to the patient, and all the keys with that one where R4's order of fields puts it."""
    field = _PATIENT_FIELDS.get(resource_type, "subject")
    place = next((keys.index(key) + 1 for key in _BEFORE_THE_PATIENT if key in keys), len(keys))
    return field, dict.fromkeys(("resourceType", "id", "meta", *keys[:place], field, *keys[place:]))
