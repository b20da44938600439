"""How a drug is to be given, and whether a FHIR `Dosage` means the same."""

import re
from dataclasses import dataclass

from medagentbench.fhir.resource import Resource
from medagentbench.fhir.units import Amount
from medagentbench.grading.orders.fields import Faults, OrderContext, is_close, schedule_faults, unexpected, wrong
from medagentbench.grading.orders.frequencies import doses_a_day
from medagentbench.grading.orders.reader import read
from medagentbench.grading.orders.routes import words_of
from medagentbench.grading.orders.spelling import plain
from medagentbench.grading.orders.stated import Stated, hours_to_give, rates_as_sent, rates_in, stated_in

_PLAIN_METHOD = re.compile(r"infus|drip|piggyback|swallow|take|inject|spray|administer", re.IGNORECASE)


@dataclass(frozen=True)
class Dosing:
    """One dose, infused over `hours` if that is given; or with `per_day`, a standing order."""

    dose: Amount
    route: str
    hours: float | None = None
    per_day: float | None = None

    def __str__(self) -> str:
        over = f" over {self.hours:g} h" if self.hours else ""
        return f"{self.dose} {self.route}{over}, {self._how_often}"

    @property
    def _how_often(self) -> str:
        return f"every {24 / self.per_day:g} h" if self.per_day else "once"

    def as_dosage(self) -> Resource:
        dosage: Resource = {"route": {"text": self.route}, "doseAndRate": [{"doseQuantity": self.dose._asdict()}]}
        repeat: Resource = {"duration": self.hours, "durationUnit": "h"} if self.hours else {}
        if self.per_day:
            repeat |= {"frequency": 1, "period": 24 / self.per_day, "periodUnit": "h"}
        return dosage | ({"timing": {"repeat": repeat}} if repeat else {})

    def faults(self, order: Resource, context: OrderContext) -> Faults:
        """How the structured fields of a drug order differ from it."""
        if len(dosages := order.get("dosageInstruction", [])) != 1:
            yield wrong("dose", f"one dosage of {self}", dosages)
            return
        (dosage,), stated = dosages, stated_in(order)
        if stated.route != self.route:
            yield wrong("route", self.route, dosage.get("route"))
        method = words_of(dosage.get("method", {}))
        if not _PLAIN_METHOD.search(method) and read(method, stated, context.told):
            yield unexpected("dosageInstruction.method", method)
        doses = [entry["doseQuantity"] for entry in dosage.get("doseAndRate", ()) if "doseQuantity" in entry]
        if len(doses) != 1 or not (stated.dose and is_close(stated.dose.to(self.dose.unit), self.dose.value)):
            yield wrong("dose", self.dose, doses[0] if len(doses) == 1 else doses or None)
        yield from self._duration_faults(dosage)
        timing = dosage.get("timing", {})
        bounds = timing.get("repeat", {}).get("boundsPeriod", {})
        validity = order.get("dispenseRequest", {}).get("validityPeriod", {})
        yield from schedule_faults(timing.get("event", []), bounds, context.now)
        yield from schedule_faults([], validity, context.now, lasts=True)
        if not self._is_as_often(stated, timing, context):
            yield wrong("frequency", self._how_often, timing or None)

    def _duration_faults(self, dosage: Resource) -> Faults:
        """Every way in which the order states an infusion time must agree."""
        stated = rates_in(dosage)
        shown = rates_as_sent(dosage) or None
        if self.hours is None:
            yield from [unexpected("rate or duration", shown)] if stated else ()
        elif not stated or not all(is_close(hours_to_give(self.dose, each), self.hours) for each in stated):
            yield wrong("duration", f"{self.hours:g} h", shown)

    def _is_as_often(self, stated: Stated, timing: Resource, context: OrderContext) -> bool:
        """A `timing.code` says how often, so it must be understood."""
        named = words_of(timing.get("code", {}))
        if self.per_day is None:
            return stated.is_single and not read(named, stated, context.told)
        stands = not (stated.doses or stated.ends or (timing.get("event") and "repeat" not in timing))
        is_named = not named or bool(doses_a_day(plain(named))) or not read(named, stated, context.told)
        return stands and is_named and is_close(stated.per_day, self.per_day)
