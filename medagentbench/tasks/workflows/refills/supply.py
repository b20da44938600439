"""When a patient's supply of a drug runs out, and who comes first for one that is scarce."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Fact, View
from medagentbench.tasks.workflows.refills import facts

Rates = list[tuple[date, float]]
"""From each day on, how many days of supply one day uses up."""


def rates_of_use(dose: float, changes: Sequence[tuple[date, float]], stays: Sequence[facts.Stay]) -> Rates:
    spans = [(stay.admitted, stay.admitted + timedelta(days=stay.nights)) for stay in stays]
    rates = []
    for day in sorted([*(day for day, _ in changes), *(day for span in spans for day in span)]):
        in_hospital = any(first <= day < last for first, last in spans)
        rate = next((new / dose for since, new in reversed(changes) if since <= day), 1)
        rates.append((day, 0 if in_hospital else rate))
    return rates


def lasts_until(start: date, supply: float, rates: Rates) -> date:
    rate = 1.0
    for day, next_rate in rates:
        if day > start:
            if (used := rate * (day - start).days) >= supply:
                break
            start, supply = day, supply - used
        rate = next_rate
    return start + timedelta(days=round(supply / rate))


def runs_out(view: View, fills: Sequence[facts.Filled]) -> tuple[date, list[Fact]]:
    """The day, and what it rests on."""
    last, rates = fills[-1], []
    grounds: list[Fact] = [last]
    if counted := view.clause(facts.SupplyCounted):
        changes = [each for each in view.all(facts.DoseChanged) if each.drug == last.drug and each.time <= view.start]
        stays = [each for each in view.all(facts.Stay) if each.admitted >= fills[0].day]
        rates = rates_of_use(last.dose, [(each.time.date(), each.dose) for each in changes], stays)
        grounds += [counted, *changes, *stays] if rates else []
    day = fills[0].day
    for fill in fills:
        day = lasts_until(max(day, fill.day), fill.days, rates)
    return day, grounds


class Claim(NamedTuple):
    """To a scarce drug."""

    patient: str
    rank: tuple[bool, date]
    grounds: list[Fact]
    withdrawals: list[Fact]  # A prescriber's, in the course of the day.


def claims_to(drug: str, view: View) -> list[Claim]:
    """Those of all patients whose request would be renewed but for the shortage, in order of priority."""
    claims, early_days = [], view.policy(facts.Protocol).early_days or 0
    for other in view.everyone():
        fills = [each for each in other.all(facts.Filled) if each.drug == drug]
        stops: list[Fact] = [each for each in other.all(facts.Discontinued) if each.drug == drug]
        if not fills or any(each.time <= view.start for each in stops):
            continue
        day, grounds = runs_out(other, fills)
        if (day - view.start.date()).days <= early_days:
            bleeds: list[Fact] = [*other.all(facts.Bled)]
            claims.append(Claim(other.patient, (not bleeds, day), bleeds or grounds, stops))
    return sorted(claims, key=lambda claim: claim.rank)
