"""What a task needs of a chart. The generator fills in the rest.

    low = Result("2024-03-05T06:10:00+00:00", "1.4")
    plan = ChartPlan(person, now, seed=7, series=(Series("MG", planted=(low,), until=now - timedelta(days=2)),))

*Planted* records are stored exactly as given. The *background* is everything that the generator adds.
"""

from dataclasses import asdict, dataclass, fields
from datetime import date, datetime
from typing import Any

from medagentbench.ehr.synthetic.people import Person
from medagentbench.fhir.resource import Resource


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

    def to_json(self) -> dict[str, Any]:
        """Plain data, without the fields that have their default."""
        return {
            **_stated(self),
            "person": {**asdict(self.person), "birth_date": self.person.birth_date.isoformat()},
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "ChartPlan":
        person = data["person"]
        return cls(
            person=Person(**{**person, "birth_date": date.fromisoformat(person["birth_date"])}),
            now=datetime.fromisoformat(data["now"]),
            seed=data.get("seed", 0),
            series=tuple(map(_series_from_json, data.get("series", ()))),
            problems=tuple(data.get("problems", ())),
            without=tuple(data.get("without", ())),
            silent=tuple(data.get("silent", ())),
            resources=tuple(data.get("resources", ())),
            admitted=data.get("admitted"),
        )


def _stated(part: ChartPlan | Series | Result) -> dict[str, Any]:
    values = ((field, getattr(part, field.name)) for field in fields(part))
    return {field.name: _plain(value) for field, value in values if value != field.default}


def _plain(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    return _stated(value) if isinstance(value, Series | Result) else value


def _series_from_json(data: dict[str, Any]) -> Series:
    planted = tuple(Result(**result) for result in data.get("planted", ()))
    until = datetime.fromisoformat(data["until"]) if "until" in data else None
    return Series(**{**data, "planted": planted, "until": until})
