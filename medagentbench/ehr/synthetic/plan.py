"""What a task needs of a chart. The generator fills in the rest.

    low = Result("2024-03-05T06:10:00+00:00", "1.4")
    plan = ChartPlan(person, now, seed=7, series=(Series("MG", planted=(low,), until=now - timedelta(days=2)),))

*Planted* records are stored exactly as given. The *background* is everything that the generator adds.
"""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from medagentbench.ehr.synthetic.people import Person
from medagentbench.fhir.resource import Resource

if TYPE_CHECKING:
    from pydantic import TypeAdapter


@dataclass(frozen=True, slots=True)
class Result:
    time: str
    """As it is to be written, with seconds and a zone."""
    value: str
    """As it is to be written: `1.50` keeps its zero. Text that is no number, such as `132/84`, is a `valueString`."""
    unit: str | None = None
    """The series' usual unit, if none is given."""
    status: str = "final"


@dataclass(frozen=True, slots=True)
class Series:
    """Control over the results of one lab test or vital sign."""

    name: str
    """Its mnemonic in `measures.MEASURES`."""
    planted: tuple[Result, ...] = ()
    until: datetime | None = None
    """Background results lie strictly before this instant."""
    count: int | None = None
    """Exactly this many background results. With 0, the planted ones are all there is."""
    level: float | None = None
    """Background results lie around this value, in the usual unit, whatever the patient's problems."""
    code: str | None = None
    """The code that it is stored under, if not its mnemonic."""


@dataclass(frozen=True, slots=True)
class ChartPlan:
    person: Person
    now: datetime
    """The background ends before it, and is written in its zone."""
    seed: int = 0
    series: tuple[Series, ...] = ()
    problems: tuple[str, ...] = ()
    """Keys of `problems.PROBLEMS` that the patient has, beside those drawn for their age and sex."""
    without: tuple[str, ...] = ()
    """Keys of `problems.PROBLEMS` that the patient does not have."""
    silent: tuple[str, ...] = ()
    """Topics, or single drugs, that the background never mentions, so that planted records alone decide."""
    resources: tuple[Resource, ...] = ()
    """Planted records, without `id`, `meta` or the reference to the patient. See `records`."""
    admitted: bool | None = None
    """Whether the patient is in hospital now. It is drawn, if not given."""
    mixed_sources: bool = False
    """Whether some of the background reads as if from other systems: in another zone, or with a drug's NDC."""

    def to_json(self) -> dict[str, Any]:
        """Plain data, without the fields that have their default."""
        stated = _adapter().dump_python(self, exclude_defaults=True)
        return dict(json.loads(json.dumps(stated, default=lambda time: time.isoformat())))

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ChartPlan":
        return msgspec.convert(data, cls)


@cache
def _adapter() -> "TypeAdapter[ChartPlan]":
    """msgspec reads faster, but can't leave out the defaults of a dataclass."""
    from pydantic import TypeAdapter

    return TypeAdapter(ChartPlan)
