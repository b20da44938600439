"""How a drug is to be given, and whether a FHIR `Dosage` means the same."""

import re
from dataclasses import dataclass
from datetime import datetime

from medagentbench.fhir.resource import Resource
from medagentbench.fhir.units import Amount, canonical, dimension
from medagentbench.grading.orders.fields import (
    Faults,
    amount_in,
    field_faults,
    is_close,
    period_ends,
    schedule_faults,
    unexpected,
    wrong,
)
from medagentbench.grading.orders.routes import routes_in_concept, routes_in_text, words_of
from medagentbench.grading.orders.sig import (
    contradicts_an_order,
    doses_a_day,
    hours_named,
    is_pushed,
    plain_sig,
    says_only_once,
)
from medagentbench.grading.prose import mentions

DOSAGE_FIELDS = {"sequence", "text", "patientInstruction", "route", "site", "method", "timing", "doseAndRate"}
_DOSE_FIELDS = {"type", "doseQuantity", "rateQuantity", "rateRatio"}
_REPEAT_FIELDS = {"boundsPeriod", "count", "duration", "durationUnit", "frequency", "period", "periodUnit"}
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

    def faults(self, dosages: list[Resource], now: datetime) -> Faults:
        if len(dosages) != 1:
            yield wrong("dose", f"one dosage of {self}", dosages)
            return
        (dosage,) = dosages
        yield from field_faults(dosage, DOSAGE_FIELDS, "dosageInstruction.")
        route = dosage.get("route", {})
        if routes_in_concept(route) != {self.route}:
            yield wrong("route", self.route, route or None)
        if "method" in dosage and not _PLAIN_METHOD.search(words_of(dosage["method"])):
            yield unexpected("dosageInstruction.method", dosage["method"])
        yield from self._dose_faults(dosage.get("doseAndRate", []))
        yield from self._duration_faults(dosage)
        yield from self._timing_faults(dosage.get("timing", {}), now)
        concepts = (route, dosage.get("method", {}), dosage.get("timing", {}).get("code", {}))
        for text in filter(None, (dosage.get("text"), dosage.get("patientInstruction"), *map(words_of, concepts))):
            yield from self._text_faults(text)

    def _dose_faults(self, entries: list[Resource]) -> Faults:
        for entry in entries:
            yield from field_faults(entry, _DOSE_FIELDS, "doseAndRate.")
        doses = [entry["doseQuantity"] for entry in entries if "doseQuantity" in entry]
        amount = amount_in(doses[0]) if len(doses) == 1 else None
        if not amount or not is_close(amount.to(self.dose.unit), self.dose.value):
            yield wrong("dose", self.dose, doses[0] if len(doses) == 1 else doses or None)

    def _duration_faults(self, dosage: Resource) -> Faults:
        """Every way in which the order states an infusion time must agree."""
        entries = dosage.get("doseAndRate", ())
        stated = [entry[name] for entry in entries for name in ("rateQuantity", "rateRatio") if name in entry]
        if "duration" in (repeat := dosage.get("timing", {}).get("repeat", {})):
            stated.append({"value": repeat["duration"], "unit": repeat.get("durationUnit", "")})
        if self.hours is None:
            yield from (unexpected("rate or duration", each) for each in stated)
        elif not stated or not all(self._takes_the_hours(_rate_or_time(each)) for each in stated):
            yield wrong("duration", f"{self.hours:g} h", stated or None)

    def _takes_the_hours(self, amount: Amount | None) -> bool:
        if amount is None or self.hours is None:
            return False
        rate = self.dose.value / self.hours
        return is_close(amount.to("h"), self.hours) or is_close(amount.to(f"{self.dose.unit}/h"), rate)

    def _timing_faults(self, timing: Resource, now: datetime) -> Faults:
        repeat, events = timing.get("repeat", {}), timing.get("event", [])
        yield from field_faults(timing, {"event", "repeat", "code"}, "timing.")
        yield from field_faults(repeat, _REPEAT_FIELDS, "timing.repeat.")
        bounds = repeat.get("boundsPeriod", {})
        yield from schedule_faults([*events, *period_ends(bounds)], now)
        hours = Amount(float(min(repeat.get("period", 0), 1e9)), repeat.get("periodUnit", "")).to("h")
        frequency = min(repeat.get("frequency", 1), 10**9)
        named = plain_sig(words_of(timing["code"])) if "code" in timing else None
        if self.per_day is None:
            is_single = repeat.get("count", 0 if "period" in repeat else 1) == 1 and frequency == 1
            is_right = is_single and len(events) < 2 and (named is None or says_only_once(named))
        else:
            stated = [24 * frequency / hours if hours else None] if {"period", "frequency"} & repeat.keys() else []
            stated += [] if named is None else doses_a_day(named) or [None]
            stands = not ("count" in repeat or "end" in bounds or events)
            is_right = stands and bool(stated) and all(is_close(each, self.per_day) for each in stated)
        if not is_right:
            yield wrong("frequency", self._how_often, timing or None)

    def _text_faults(self, text: str) -> Faults:
        """Free text may say less than the order, but nothing else."""
        plain = plain_sig(text)
        amounts = [each for each in mentions(plain, None) if isinstance(each, Amount)]
        doses = [each.to(self.dose.unit) for each in amounts if _is_a_dose(each.unit)]
        comparable = [dose for dose in doses if dose is not None]
        if (doses and not comparable) or not all(is_close(dose, self.dose.value) for dose in comparable):
            yield wrong("dose", self.dose, text)
        if routes_in_text(plain) - {self.route}:
            yield wrong("route", self.route, text)
        times = [*hours_named(plain), *(each for each in amounts if each.to(f"{self.dose.unit}/h") is not None)]
        if not all(map(self._takes_the_hours, times)) or (self.hours and is_pushed(plain)):
            yield wrong("duration", f"{self.hours:g} h" if self.hours else "unstated", text)
        if not all(is_close(each, self.per_day or 0) for each in doses_a_day(plain)):
            yield wrong("frequency", self._how_often, text)
        if contradicts_an_order(plain):
            yield unexpected("condition or repeat in the dosage's text", text)


def _is_a_dose(unit: str) -> bool:
    """Whether it measures drug, and is neither a rate nor a concentration."""
    above, _, below = canonical(unit).partition("/")
    return dimension(above) in ("mass", "amount", "activity") and dimension(below) not in ("time", "volume")


def _rate_or_time(element: Resource) -> Amount | None:
    if "numerator" not in element and "denominator" not in element:
        return amount_in(element)
    above, below = amount_in(element.get("numerator")), amount_in(element.get("denominator"))
    return Amount(above.value / below.value, f"{above.unit}/{below.unit}") if above and below and below.value else None
