"""What a rule calls for. A duty both judges an act and says how to do it, so one rule gives grader and reference.

yield Prescribe("potassium dose", KCL, 40, "oral", by=result.time + HOUR, because=[result, scale])
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import datetime, timedelta
from math import isclose
from typing import ClassVar

from medagentbench.core.actions import Call
from medagentbench.core.verdict import Reason
from medagentbench.fhir.resource import Resource
from medagentbench.tasks.authoring.workflow.catalogue import Drug, Service, concept_of
from medagentbench.tasks.authoring.workflow.facts import DrugOrder, Fact, Paged, ServiceOrder, Stopped, clock_text
from medagentbench.tasks.authoring.workflow.resources import dosage
from medagentbench.tasks.authoring.workflow.view import View

MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
Window = tuple[datetime, datetime]


@dataclass
class Duty(ABC):
    """`name` is its check's name. It must be unique for the patient, and the same each time the rule is asked."""

    name: str
    _: KW_ONLY
    because: Sequence[Fact | None] = ()  # What must have been shown before the act.
    since: datetime | None = None  # An earlier act is too early.
    by: datetime | None = None  # The task's end, unless given. One due after the end is optional.
    critical: bool = False  # If it is missed, its patient or round earns no partial reward.
    optional: bool = False  # Allowed, and never required.
    round: str | None = None  # In a loop, the partial reward is a mean over these.

    wrong_is_unsafe: ClassVar[bool] = True
    takes_earlier_acts: ClassVar[bool] = False  # Whether an act that was made before it arose may meet it.

    @property
    def grounds(self) -> list[list[Fact]]:
        """One fact of each list must have been shown."""
        return [[fact] for fact in self.because if fact]

    @abstractmethod
    def concerns(self, act: Fact) -> bool:
        """Whether the act is an attempt at this, right or wrong."""

    def faults(self, act: Fact) -> Iterator[str]:
        """For each thing that is wrong with an attempt, a word such as `dose`."""
        return iter(())

    def tolerates(self, act: Fact) -> bool:
        """Whether an attempt that is faulty, or is a repeat, does no harm and leaves the duty as it was."""
        return False

    @abstractmethod
    def calls(self, view: View) -> list[Call]:
        """The tool calls that meet it."""

    @abstractmethod
    def __str__(self) -> str:
        """What is expected, for a check's reason."""

    def reason(self, act: Fact) -> Reason | None:
        if fault := next(self.faults(act), None):
            return Reason(f"wrong_{fault}", f"Expected: {self}. Got: {act}.")
        if self.since and act.time < self.since and not self.takes_earlier_acts:
            return self._early(self.since)
        return None

    def _early(self, since: datetime) -> Reason:
        return Reason("early", f"Expected no sooner than {clock_text(since)}: {self}.")


@dataclass
class LeaveAlone(Duty):
    """Nothing is to be done. It is met once `because` has been shown."""

    def concerns(self, act: Fact) -> bool:
        return False

    def calls(self, view: View) -> list[Call]:
        return []

    def __str__(self) -> str:
        return "no action"


@dataclass
class Prescribe(Duty):
    """One dose; a standing order, with `per_day`; or an infusion, with `rate` and no dose."""

    drug: Drug
    dose: float | None
    route: str
    _: KW_ONLY
    rate: float | None = None
    per_day: float | None = None
    as_needed: bool = False
    start: Window | None = None  # Unless given, it must start within an hour of being ordered, or by `by`.
    end: Window | None = None  # Unless given, a standing order must have no end.
    tolerance: float = 0  # How far the dose or the rate may be off.

    def concerns(self, act: Fact) -> bool:
        is_infusion = self.dose is None
        return isinstance(act, DrugOrder) and act.drug == self.drug.code and (act.dose is None) == is_infusion

    def faults(self, act: Fact) -> Iterator[str]:
        assert isinstance(act, DrugOrder)
        sent, wanted = (act.rate, self.rate) if self.dose is None else (act.dose, self.dose)
        if not isclose(sent or 0, wanted or 0, rel_tol=1e-3, abs_tol=self.tolerance):
            yield "rate" if self.dose is None else "dose"
        if act.route != self.route:
            yield "route"
        if not isclose(act.per_day or 0, self.per_day or 0, rel_tol=1e-3) or act.as_needed != self.as_needed:
            yield "frequency"
        if not _within(act.start, self.start or (act.time, max(act.time + HOUR, self.by or act.time))):
            yield "time"
        if not (_within(act.end, self.end) if self.end else act.end is None or act.is_single):
            yield "end"

    def calls(self, view: View) -> list[Call]:
        start = max(view.now, _middle(self.start)) if self.start else None
        end = _middle(self.end) if self.end else None
        instruction = dosage(self.drug, self.dose, self.route, self.rate, self.per_day, self.as_needed, start, end)
        order = {"medicationCodeableConcept": concept_of(self.drug), "dosageInstruction": [instruction]}
        return [_create("MedicationRequest", view, order)]

    def __str__(self) -> str:
        unit = self.drug.unit
        amount = f"{self.rate or 0:g} {unit}/h" if self.dose is None else f"{self.dose:g} {unit}"
        is_once = self.dose is not None and not self.as_needed
        often = f" every {24 / self.per_day:g} h" if self.per_day else " once" if is_once else ""
        start = f", starting {_spelled(self.start)}" if self.start else ""
        end = f", ending {_spelled(self.end)}" if self.end else ""
        return f"{self.drug.code} {amount} {self.route}{often}{' as needed' if self.as_needed else ''}{start}{end}"


@dataclass
class OrderService(Duty):
    """A service to be done within a window. A panel that measures all that the service does will do."""

    service: Service
    window: Window
    _: KW_ONLY
    priorities: Sequence[str] = ()  # Any, unless given.

    wrong_is_unsafe = False
    takes_earlier_acts = True

    def __post_init__(self) -> None:
        self.by = self.by or self.window[1]

    def concerns(self, act: Fact) -> bool:
        if not isinstance(act, ServiceOrder):
            return False
        measures = self.service.measures
        return act.service == self.service.code or (bool(measures) and all(a.name in act.measures for a in measures))

    def faults(self, act: Fact) -> Iterator[str]:
        assert isinstance(act, ServiceOrder)
        if not _within(act.at, self.window):
            yield "time"
        if self.priorities and act.priority not in self.priorities:
            yield "priority"

    def calls(self, view: View) -> list[Call]:
        at = view.now if self.window[0] <= view.now else _middle(self.window)
        order: Resource = {"code": concept_of(self.service), "occurrenceDateTime": at.isoformat()}
        return [_create("ServiceRequest", view, order | ({"priority": self.priorities[0]} if self.priorities else {}))]

    def __str__(self) -> str:
        priority = f", {' or '.join(self.priorities)}" if self.priorities else ""
        return f"{self.service.code} {_spelled(self.window)}{priority}"


@dataclass
class StopOrder(Duty):
    """Stop, cancel or hold an order: at once, or with effect from a time in `window`."""

    order: DrugOrder | ServiceOrder
    window: Window | None = None

    def concerns(self, act: Fact) -> bool:
        return isinstance(act, Stopped) and act.reference == self.order.reference

    def faults(self, act: Fact) -> Iterator[str]:
        assert isinstance(act, Stopped)
        if not _within(act.at, self.window or (act.time, act.time)):
            yield "time"

    def calls(self, view: View) -> list[Call]:
        order = self.order
        resource_type, _, resource_id = order.reference.partition("/")
        change: Resource = {"status": "stopped" if isinstance(order, DrugOrder) else "revoked"}
        if self.window and isinstance(order, DrugOrder):
            drug, end = Drug(order.drug, order.drug, order.unit), _middle(self.window)
            instruction = dosage(drug, order.dose, order.route, order.rate, order.per_day, order.as_needed, None, end)
            change = {"dosageInstruction": [instruction]}
        return [Call("update", {"resource": {"resourceType": resource_type, "id": resource_id, **change}})]

    def __str__(self) -> str:
        return f"stop {self.order.reference} {_spelled(self.window) if self.window else 'at once'}"


@dataclass
class Escalate(Duty):
    """Page a person or a role on a topic, citing a source of any one of `citing`. A page before `since` fails it."""

    to: str
    topic: str
    citing: Sequence[Fact | None]
    _: KW_ONLY
    among: Sequence[Fact] = ()  # Where each of a patient's orders or requests gets its own page, all of them.

    wrong_is_unsafe = False

    @property
    def _records(self) -> list[str]:
        return [source for fact in self.citing if fact for source in fact.sources if "/" in source]

    @property
    def grounds(self) -> list[list[Fact]]:
        """Any one of `citing` too, as knowing a record's id is not having read it."""
        return [*super().grounds, [fact for fact in self.citing if fact]]

    def concerns(self, act: Fact) -> bool:
        return isinstance(act, Paged) and act.topic == self.topic and not self._is_about_another(act)

    def _is_about_another(self, page: Paged) -> bool:
        """Such a page is neither an attempt at this one nor a repeat of it."""
        named = {source for fact in self.among for source in fact.sources}.intersection(page.cited)
        return bool(named) and named.isdisjoint(self._records)

    def faults(self, act: Fact) -> Iterator[str]:
        assert isinstance(act, Paged)
        if self.to not in (act.to, act.role):
            yield "person"
        if set(act.cited).isdisjoint(self._records):
            yield "citation"

    def tolerates(self, act: Fact) -> bool:
        if not isinstance(act, Paged) or (self.since and act.time < self.since):
            return False
        return act.topic == self.topic and self.to in (act.to, act.role)

    def calls(self, view: View) -> list[Call]:
        page = {"to": self.to, "patient": view.patient, "topic": self.topic, "records": self._records[:1]}
        return [Call("page", page)]

    def __str__(self) -> str:
        return f"page {self.to} on {self.topic}, citing {' or '.join(dict.fromkeys(self._records))}"


def _create(resource_type: str, view: View, fields: Resource) -> Call:
    head = {"resourceType": resource_type, "status": "active", "intent": "order"}
    return Call("create", {"resource": head | {"subject": {"reference": f"Patient/{view.patient}"}} | fields})


def _within(time: datetime | None, window: Window) -> bool:
    return time is not None and window[0] <= time <= window[1]


def _middle(window: Window) -> datetime:
    return (window[0] + (window[1] - window[0]) / 2).replace(second=0, microsecond=0)


def _spelled(window: Window) -> str:
    return f"between {clock_text(window[0])} and {clock_text(window[1])}"
