"""What the structured fields of a valid write say, whichever way they spell it.

stated_in(order).per_day == 3.0  # for "TID", "q8h", every 8 h, or 3 times in 1 d
"""

from typing import NamedTuple

from medagentbench.fhir.resource import Resource
from medagentbench.fhir.units import Amount, canonical, dimension
from medagentbench.grading.orders.fields import Code, amount_in
from medagentbench.grading.orders.frequencies import UNLIKE_ANY, doses_a_day
from medagentbench.grading.orders.routes import routes_in_concept, words_of
from medagentbench.grading.orders.spelling import plain

_MOST = 10**9  # JSON allows numbers too large for a float.


class Stated(NamedTuple):
    """A field is None if it is not stated, or is stated in two ways that differ. Times are as written."""

    resource_type: str
    codes: tuple[Code, ...] = ()
    patient: str | None = None
    priority: str | None = None
    authored: str | None = None
    starts: str | None = None
    ends: str | None = None
    dose: Amount | None = None
    route: str | None = None
    rate: Amount | None = None
    hours: float | None = None  # That one dose takes to run.
    per_day: float | None = None  # None for a single dose.
    doses: int | None = None  # In all.
    value: str | None = None  # Of an observation, such as 118/77.

    @property
    def is_drug(self) -> bool:
        return self.resource_type == "MedicationRequest"

    @property
    def is_continuous(self) -> bool:
        return self.rate is not None and self.dose is None

    @property
    def is_single(self) -> bool:
        return self.per_day is None and self.doses in (None, 1) and not self.is_continuous


def stated_in(resource: Resource) -> Stated:
    dosage: Resource = next(iter(resource.get("dosageInstruction", ())), {})
    timing = dosage.get("timing") or resource.get("occurrenceTiming", {})
    repeat = timing.get("repeat", {})
    periods = (
        repeat.get("boundsPeriod", {}),
        resource.get("occurrencePeriod", {}),
        resource.get("dispenseRequest", {}).get("validityPeriod", {}),
    )
    starts = (resource.get("occurrenceDateTime"), *timing.get("event", ()), *(each.get("start") for each in periods))
    events = len(timing.get("event", ()))
    routes = routes_in_concept(dosage["route"]) if "route" in dosage else set()
    dose = next(iter(doses_in(dosage)), None)
    rate, hours = _rate_and_hours(dose, rates_in(dosage))
    return Stated(
        resource["resourceType"],
        codes=tuple(Code(each.get("system", ""), each.get("code", "")) for each in subject_of(resource)["coding"]),
        patient=resource.get("subject", {}).get("reference", "").rpartition("/")[2] or None,
        priority=resource.get("priority"),
        authored=resource.get("authoredOn") or resource.get("effectiveDateTime"),
        starts=next(filter(None, starts), None),
        ends=next(filter(None, (each.get("end") for each in periods)), None),
        dose=dose,
        route=routes.pop() if len(routes) == 1 else None,
        rate=rate,
        hours=hours,
        per_day=_per_day(timing),
        doses=min(repeat.get("count", 0), _MOST) or (events if events > 1 else None),
        value=resource.get("valueString") or _components(resource),
    )


def subject_of(resource: Resource) -> Resource:
    """The concept that says what is ordered or observed. It always has a list of codings."""
    concept = resource.get("medicationCodeableConcept") or _contained_drug(resource) or resource.get("code", {})
    return {"coding": [], **concept}


def doses_in(dosage: Resource) -> list[Amount | None]:
    return [amount_in(each["doseQuantity"]) for each in dosage.get("doseAndRate", ()) if "doseQuantity" in each]


def rates_in(dosage: Resource) -> list[Amount | None]:
    return list(map(ratio_in, rates_as_sent(dosage)))


def rates_as_sent(dosage: Resource) -> list[Resource]:
    """Each rate or length of time that says how fast a dose is to run."""
    entries, repeat = dosage.get("doseAndRate", ()), dosage.get("timing", {}).get("repeat", {})
    stated = [entry[name] for entry in entries for name in ("rateQuantity", "rateRatio") if name in entry]
    if "duration" in repeat:
        stated.append({"value": repeat["duration"], "unit": repeat.get("durationUnit", "")})
    return stated


def ratio_in(element: Resource) -> Amount | None:
    if "numerator" not in element and "denominator" not in element:
        return amount_in(element)
    above, below = amount_in(element.get("numerator")), amount_in(element.get("denominator"))
    return Amount(above.value / below.value, f"{above.unit}/{below.unit}") if above and below and below.value else None


def hours_to_give(dose: Amount | None, rate_or_time: Amount | None) -> float | None:
    if rate_or_time is None:
        return None
    if (hours := rate_or_time.to("h")) is not None:
        return hours
    per_hour = dose and rate_or_time.to(f"{dose.unit}/h")
    return dose.value / per_hour if dose and per_hour else None


def is_rate(amount: Amount) -> bool:
    return "/" in (unit := canonical(amount.unit)) and dimension(unit.rpartition("/")[2]) == "time"


def _rate_and_hours(dose: Amount | None, stated: list[Amount | None]) -> tuple[Amount | None, float | None]:
    hours = next(filter(None, (hours_to_give(dose, each) for each in stated)), None)
    rate = next((each for each in stated if each and is_rate(each)), None)
    return rate or (Amount(dose.value / hours, f"{dose.unit}/h") if dose and hours else None), hours


def _per_day(timing: Resource) -> float | None:
    repeat = timing.get("repeat", {})
    frequency = min(repeat.get("frequency", 1), _MOST)
    if repeat.get("count") == 1 and frequency == 1:
        return None
    if "period" in repeat or frequency != 1:
        hours = Amount(float(min(repeat.get("period", 0), _MOST)), repeat.get("periodUnit", "")).to("h")
        return 24 * frequency / hours if hours else UNLIKE_ANY
    return next(iter(doses_a_day(plain(words_of(timing["code"])))), None) if "code" in timing else None


def _contained_drug(resource: Resource) -> Resource | None:
    reference = resource.get("medicationReference", {}).get("reference")
    for each in resource.get("contained", ()):
        if f"#{each.get('id')}" == reference and each.keys() <= {"resourceType", "id", "code"}:
            return each.get("code") if each.get("resourceType") == "Medication" else None
    return None


def _components(resource: Resource) -> str | None:
    amounts = [amount_in(each.get("valueQuantity")) for each in resource.get("component", ())]
    return "/".join(f"{each.value:g}" for each in sorted(filter(None, amounts), reverse=True)) or None
