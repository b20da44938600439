"""What is true in a task, as typed data. A rule reads facts and nothing else, and they are saved with the episode.

class NothingByMouth(Fact):
    applies: bool

chart.mention("last nursing", "NPO since midnight.", NothingByMouth(True))
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec

from medagentbench.errors import MissingPackageError

LONG_AGO = datetime(1900, 1, 1, tzinfo=UTC)
Origin = Literal["record", "note", "policy", "answer", "hidden", "act"]

_KINDS: dict[str, type["Fact"]] = {}


def _name_of(kind: type) -> str:
    """Two families may use one class name, so it goes with the name of its package."""
    return f"{(kind.__module__.rpartition('.')[0] or kind.__module__).rpartition('.')[2]}.{kind.__name__}"


class Fact(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A subclass adds fields that msgspec can save. The kit fills in those below."""

    patient: str = ""  # Empty for what holds of the whole hospital.
    time: datetime = LONG_AGO  # When it reached the chart, or took effect.
    sources: tuple[str, ...] = ()  # Seeing any one of them shows the fact. With none, the agent has been told it.
    origin: Origin = "record"
    position: int = 0  # Of an act, or of what a new version of a record shows: its place in the log.
    step: int = 0  # Of an act: orders that took effect together share one.

    def __init_subclass__(cls) -> None:
        _KINDS[_name_of(cls)] = cls

    def __str__(self) -> str:
        own = self.__struct_fields__
        fields = ", ".join(f"{name}={getattr(self, name)}" for name in own if name not in Fact.__struct_fields__)
        return f"{type(self).__name__}({fields})"


class Clause(Fact, frozen=True, kw_only=True):
    """One provision of a policy. An amendment or a unit's exception is another clause of the same class."""

    until: datetime | None = None
    units: tuple[str, ...] = ()


class Registered(Fact, frozen=True):
    """Who a patient is. One who is not `listed` is outside the request, and needs nothing."""

    name: str
    age: int
    gender: str
    unit: str
    listed: bool


class LabResult(Fact, frozen=True):
    """A test's result or a vital sign. `time` is when it was reported."""

    analyte: str
    value: float
    drawn: datetime


class DrugOrder(Fact, frozen=True):
    """A single dose, unless it has `per_day`, is `as_needed`, or is an infusion with a `rate` and no dose."""

    reference: str
    drug: str
    route: str
    start: datetime
    dose: float | None = None  # In the drug's own unit.
    rate: float | None = None  # That unit an hour.
    per_day: float | None = None
    as_needed: bool = False
    end: datetime | None = None
    status: str = "active"  # As it was when the fact arose. `View.orders` knows which are active now.
    unit: str = ""

    @property
    def is_single(self) -> bool:
        return self.dose is not None and self.per_day is None and not self.as_needed

    def __str__(self) -> str:
        amount = f"{self.dose:g} {self.unit}" if self.dose is not None else f"{self.rate or 0:g} {self.unit}/h"
        often = f" every {24 / self.per_day:g} h" if self.per_day else " once" if self.is_single else ""
        until = f" until {clock_text(self.end)}" if self.end else ""
        needed = " as needed" if self.as_needed else ""
        return f"{self.drug} {amount} {self.route}{often}{needed} from {clock_text(self.start)}{until}"


class Dose(Fact, frozen=True):
    """A dose in the administration record."""

    drug: str
    amount: float
    route: str
    given: bool = True


class ServiceOrder(Fact, frozen=True):
    """A test, a study or a referral, to be done `at` a time."""

    reference: str
    service: str
    at: datetime
    measures: tuple[str, ...] = ()
    priority: str = "routine"
    status: str = "active"

    def __str__(self) -> str:
        return f"{self.service} for {clock_text(self.at)}"


class Stopped(Fact, frozen=True):
    """An order that was stopped, cancelled or `held`, with effect from `at`."""

    reference: str
    code: str
    at: datetime
    held: bool = False

    def __str__(self) -> str:
        return f"{'hold' if self.held else 'stop'} {self.code} ({self.reference}) from {clock_text(self.at)}"


class Retracted(Fact, frozen=True):
    """What a record showed until now no longer holds, as it was corrected or was entered in error."""

    reference: str


class Lapsed(Fact, frozen=True):
    """An order of the agent's that was not carried out at its `time`. It is tried again at `until`, or never."""

    reference: str
    code: str
    until: datetime | None = None


class Paged(Fact, frozen=True):
    to: str
    role: str
    topic: str
    cited: tuple[str, ...]
    is_escalation: bool
    answered: bool = True

    def __str__(self) -> str:
        return f"page {self.to} ({self.role}) on {self.topic}, citing {', '.join(self.cited) or 'nothing'}"


class Wrote(Fact, frozen=True):
    """A write that is no order, of a type in the family's `other_writes`; or a deletion that stops no order."""

    resource: dict[str, Any]
    before: dict[str, Any] | None = None
    deleted: bool = False

    def __str__(self) -> str:
        verb = "delete" if self.deleted else "update" if self.before else "create"
        return f"{verb} {self.resource['resourceType']}/{self.resource['id']}"


def clock_text(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M}"


def facts_to_json(facts: Iterable[Fact]) -> list[dict[str, Any]]:
    """A decimal in a record that the agent wrote is a subclass of `float`, which msgspec does not know."""
    return [{"fact": _name_of(type(fact)), **msgspec.to_builtins(fact, enc_hook=float)} for fact in facts]


def facts_from_json(rows: Sequence[Mapping[str, Any]]) -> list[Fact]:
    """The family's module must have been imported, as that defines its classes."""
    try:
        return [msgspec.convert(row, _KINDS[row["fact"]]) for row in rows]
    except (KeyError, msgspec.ValidationError) as error:
        raise MissingPackageError(f"This episode was saved by another version of its family: {error}") from None
