"""Writes take effect when the clock next moves, so an order that is corrected before then counts as its correction."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from medagentbench.fhir.resource import Resource, reference_to
from medagentbench.tasks.authoring.workflow.facts import LONG_AGO, DrugOrder, Fact, ServiceOrder, Stopped, Wrote
from medagentbench.tasks.authoring.workflow.orders import ORDER_FIELDS, OrderReader, patient_of

Order = DrugOrder | ServiceOrder


class _Change(NamedTuple):
    before: Resource | None
    after: Resource | None
    position: int


class PendingWrites:
    """Changing an order in place, and stopping it to write another, come to the same acts."""

    def __init__(self, reader: OrderReader) -> None:
        self._reader = reader
        self._changes: dict[str, _Change] = {}
        self._continues: dict[str, str] = {}  # For an order that only carries on an earlier one, that one's reference.
        self.lapsed: set[str] = set()  # Orders that were not carried out. Writing one again is a new order.

    def note(self, before: Resource | None, after: Resource | None, position: int) -> None:
        reference = reference_to(after or before or {})
        first = self._changes[reference].before if reference in self._changes else before
        self._changes[reference] = _Change(first, after, position)

    def take(self, now: datetime) -> list[Fact]:
        """What has changed since the last time, as acts: stops first, as an order may take the place of another."""
        changes, self._changes = self._changes.values(), {}
        ended: list[tuple[Order, bool]] = []
        begun: list[Order] = []
        others: list[Fact] = []
        for before, after, position in changes:
            resource = after or before
            erases_history = before is not None and before["status"] != "active" and after is None
            if resource and resource["resourceType"] in ORDER_FIELDS and not erases_history:
                old = self._active(before, now, position)
                if old and not _has_ended(old, now):
                    ended.append((old, after is not None and after["status"] == "on-hold"))
                new = self._active(after, now, position)
                # A single dose is given at its start, whatever its end.
                if new and not (isinstance(new, DrugOrder) and not new.is_single and _has_ended(new, now)):
                    begun.append(new)
            elif resource and _content(before) != _content(after):
                others.append(Wrote(resource, before, not after, patient=patient_of(resource), position=position))
        stops = [stop for old, held in ended for stop in self._stop(old, held, begun, now)]
        for order in begun:
            self._continues.pop(order.reference, None)
            self.lapsed.discard(order.reference)
        return [*stops, *begun, *others]

    def current_reference(self, reference: str) -> str:
        """The record that now carries the order that acts know by this reference."""
        return next((new for new, old in reversed(self._continues.items()) if old == reference), reference)

    def _active(self, resource: Resource | None, now: datetime, position: int) -> Order | None:
        if resource is None or resource["status"] != "active":
            return None
        return replace(self._reader.read(resource, now), patient=patient_of(resource), position=position)

    def _stop(self, old: Order, held: bool, begun: list[Order], now: datetime) -> Iterator[Stopped]:
        """An order that is written again as it was is no act, and with only a new end it is a stop at that time."""
        reference, at = self._continues.pop(old.reference, old.reference), now
        if reference not in self.lapsed and (again := next((new for new in begun if _carries_on(old, new)), None)):
            begun.remove(again)
            self._continues[again.reference] = reference
            if not (isinstance(again, DrugOrder) and isinstance(old, DrugOrder) and again.end and again.end != old.end):
                return
            at = max(again.end, now)
        code = old.drug if isinstance(old, DrugOrder) else old.service
        yield Stopped(reference, code, at, held, patient=old.patient, position=old.position)


def _has_ended(order: Order, now: datetime) -> bool:
    return isinstance(order, DrugOrder) and order.end is not None and order.end <= now


def _carries_on(old: Order, new: Order) -> bool:
    if isinstance(old, DrugOrder) and isinstance(new, DrugOrder) and new.end:
        old, new = replace(old, end=LONG_AGO), replace(new, end=LONG_AGO)
    return replace(old, reference="", position=0) == replace(new, reference="", position=0)


def _content(resource: Resource | None) -> Resource | None:
    return resource and {name: value for name, value in resource.items() if name != "meta"}
