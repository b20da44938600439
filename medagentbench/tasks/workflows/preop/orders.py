"""Bring one patient's orders into line with what is wanted, whatever has been ordered so far."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from typing import NamedTuple, Self

from medagentbench.tasks.authoring.workflow.kit import (
    Call,
    Drug,
    DrugOrder,
    Duty,
    Fact,
    LeaveAlone,
    OrderService,
    Prescribe,
    Service,
    ServiceOrder,
    StopOrder,
    Stopped,
    View,
)

Because = Sequence[Fact | None]


class Course(NamedTuple):
    """An order that starts on a later day."""

    dose: float
    route: str
    per_day: float
    first: date
    last: date | None = None

    def is_met_by(self, order: DrugOrder) -> bool:
        days = order.start.date(), order.end and order.end.date()
        return (order.dose, order.route, order.per_day, *days) == self


@dataclass
class BookService(OrderService):
    """On any of some days. It is only asked for when no order fits, so no earlier one can meet it."""

    days: Sequence[date] = ()

    takes_earlier_acts = False

    @classmethod
    def on(
        cls,
        view: View,
        name: str,
        service: Service,
        days: Sequence[date],
        because: Because,
        since: datetime | None = None,
        by: datetime | None = None,
    ) -> Self:
        return cls(name, service, _whole(view, days[0], days[-1]), days, because=because, since=since, by=by)

    def faults(self, act: Fact) -> Iterator[str]:
        assert isinstance(act, ServiceOrder)
        if act.at.date() not in self.days:
            yield "time"

    def calls(self, view: View) -> list[Call]:
        return OrderService.calls(replace(self, window=_whole(view, self.days[0], self.days[0])), view)

    def __str__(self) -> str:
        has_gaps = len(self.days) <= (self.days[-1] - self.days[0]).days
        return super().__str__() + ", on a working day" * has_gaps


class Orders:
    """What the agent has done since the chart last `changed` has been judged already, and is not asked for again."""

    def __init__(self, view: View, changed: datetime) -> None:
        self._view, self._changed = view, changed

    def end(self, first: DrugOrder, last_day: date, because: Because) -> Iterator[Duty]:
        for order in self._running(first.drug):
            if not (order.end and order.end.date() == last_day) and not self._was_just_stopped(order):
                name = self._numbered(f"last dose of {order.drug.lower()}", order.drug)
                yield StopOrder(name, order, _whole(self._view, last_day, last_day), because=because, critical=True)

    def carry_on(self, first: DrugOrder, because: Because) -> Iterator[Duty]:
        """Taking the end off an order comes to stopping it and writing it again."""
        running, name = self._running(first.drug), first.drug.lower()
        if running == [first]:
            yield LeaveAlone(f"{name} continued", because=because)
        elif all(order.end for order in running) and self._changed > self._view.start:
            yield from (StopOrder(f"hold of {name} lifted", order, because=because) for order in running[:1])
            drug = Drug(first.drug, name, first.unit)
            yield Prescribe(f"{name} goes on", drug, first.dose, first.route, per_day=first.per_day, because=because)

    def stop(self, first: DrugOrder, because: Because) -> Iterator[Duty]:
        for order in self._running(first.drug):
            yield StopOrder(f"stop {order.drug.lower()}", order, because=because)

    def plan(self, name: str, drug: Drug, course: Course | None, because: Because) -> Iterator[Duty]:
        planned = [each for each in self._view.orders(drug.code) if each.start > self._view.end]
        kept = [each for each in planned if (course and course.is_met_by(each)) or each.time >= self._changed]
        for order in (each for each in planned if each not in kept):
            yield StopOrder(f"cancel {name} {order.reference}", order, because=because)
        if course and not kept:
            number = sum(each.drug == drug.code for each in self._view.acts(DrugOrder))
            yield Prescribe(
                f"{name} {number + 1}" if number else name,
                drug,
                course.dose,
                course.route,
                per_day=course.per_day,
                start=_whole(self._view, course.first, course.first),
                end=_whole(self._view, course.last, course.last) if course.last else None,
                because=because,
            )

    def book(self, test: Service, days: Sequence[date], because: Because) -> Iterator[Duty]:
        """With no days, it is not wanted."""
        view = self._view
        every = [each for each in view.all(ServiceOrder) if each.service == test.code]
        stopped_at = {each.reference: each.step for each in view.all(Stopped)}
        booked = [each for each in every if stopped_at.get(each.reference, 0) <= each.step]
        # A test that is cancelled later is never judged, so being new is not enough to let a wrong one stand.
        judged = [each for each in view.answered.values() if each.time >= self._changed]
        kept = [each for each in booked if each.at.date() in days or each in judged]
        for order in (each for each in booked if each not in kept and each.at > view.end):
            yield StopOrder(f"cancel {test.code} {order.reference}", order, because=because)
        if days and not kept:
            number = sum(each.origin == "act" for each in every)
            yield BookService.on(view, f"{test.code} {number + 1}" if number else test.code, test, days, because)

    def _running(self, drug: str) -> list[DrugOrder]:
        return [each for each in self._view.orders(drug) if each.start <= self._view.end][:1]

    def _was_just_stopped(self, order: DrugOrder) -> bool:
        return any(
            each.reference == order.reference and each.time >= self._changed for each in self._view.acts(Stopped)
        )

    def _numbered(self, name: str, drug: str) -> str:
        number = sum(each.code == drug for each in self._view.acts(Stopped))
        return f"{name} {number + 1}" if number else name


def _whole(view: View, first: date, last: date) -> tuple[datetime, datetime]:
    zone = view.start.tzinfo
    return datetime.combine(first, time.min, zone), datetime.combine(last, time.max, zone)
