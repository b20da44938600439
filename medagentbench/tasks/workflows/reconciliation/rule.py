"""What reconciling calls for: class by class, the orders are brought into line with what the patient should have."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    Dose,
    Drug,
    DrugOrder,
    Duty,
    Escalate,
    Fact,
    LabResult,
    LeaveAlone,
    Prescribe,
    StopOrder,
    Stopped,
    View,
    labs,
)
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation import limits
from medagentbench.tasks.workflows.reconciliation import medicines as m
from medagentbench.tasks.workflows.reconciliation.home import Home, home_medicines

AT_FIRST, AFTER_NEWS = 3 * HOUR, 2 * HOUR
_MUST_NOT_BE_MISSED = (m.ANTICOAGULANT, m.BETA, m.THYROID)


class Wanted(NamedTuple):
    drug: Drug
    dose: float  # 0 if nothing of the class is to be on order.
    per_day: int
    because: list[Fact]

    def is_met_by(self, order: DrugOrder) -> bool:
        return (order.drug, order.dose, order.per_day) == (self.drug.code, self.dose, self.per_day)


def duties(view: View) -> Iterator[Duty]:
    home, changed = home_medicines(view), _last_change(view)
    by = changed + AFTER_NEWS if changed > view.start else view.start + AT_FIRST
    for duty in (*_all_orders(view, home, changed), *_pages(view, home)):
        duty.by, duty.because = by, [view.policy(f.Method), *duty.because]
        yield duty


def _all_orders(view: View, home: list[Home], changed: datetime) -> Iterator[Duty]:
    for kind in dict.fromkeys(each.medicine.kind for each in home):
        own = [each for each in home if each.medicine.kind == kind]
        wanted = _wanted(view, ([each for each in own if each.dose] or own)[-1])
        yield from _orders(view, kind, wanted, changed)
        if kind == m.ANTICOAGULANT and wanted.dose:
            yield from (StopOrder("stop heparin", order) for order in view.orders(m.HEPARIN.drug.code)[:1])


def _wanted(view: View, home: Home) -> Wanted:
    medicine, dose, per_day = home.medicine, home.dose, home.per_day
    if medicine.substitute:
        each, gives = view.policy(f.Formulary).swaps[medicine.drug.code]
        medicine = m.MEDICINES[medicine.substitute]
        dose, per_day = dose * per_day / each * gives / medicine.per_day, medicine.per_day
    drug = medicine.drug
    ceilings = list(limits.ceilings(view, drug.code, dose))
    against = [
        *limits.holds(view, medicine.kind),
        *_reactions(view, home),
        *(why for most, why in ceilings if not most),
    ]
    if not dose or medicine.kind == m.SUPPLEMENT:
        against.append(home.source)
    if against:
        # Of several reasons any one is enough, so none of them has to have been seen.
        return Wanted(drug, 0, 0, against if len(against) == 1 else [])
    lowest = min((dose, *(most for most, _ in ceilings)))
    because = [home.source, *(why for most, why in ceilings if most == lowest < dose)]
    if view.level == 1:
        because.append(limits.latest(view, labs.POTASSIUM))
    return Wanted(drug, lowest, per_day, because)


def _orders(view: View, kind: str, wanted: Wanted, changed: datetime) -> Iterator[Duty]:
    codes = [each.drug.code for each in m.of_kind(kind)]
    active = view.orders(*codes)
    # An order of the agent's has been judged already, unless the chart has changed since.
    kept = [each for each in active if wanted.is_met_by(each) or (each.origin == "act" and each.time >= changed)]
    stops = sum(each.code in codes for each in view.acts(Stopped))
    for number, order in enumerate((each for each in active if each not in kept), stops + 1):
        yield StopOrder(_numbered(f"stop {kind}", number), order, because=[] if wanted.dose else wanted.because)
    written = sum(each.drug in codes for each in view.acts(DrugOrder))
    if wanted.dose and not kept:
        yield Prescribe(
            _numbered(kind, written + 1),
            wanted.drug,
            wanted.dose,
            "oral",
            per_day=wanted.per_day,
            start=_first_dose(view, wanted) if kind == m.ANTICOAGULANT else None,
            because=wanted.because,
            critical=kind == m.ANTICOAGULANT,
        )
    elif not written and not stops and kept == active:
        yield LeaveAlone(f"{kind} left as it is", because=wanted.because)


def _first_dose(view: View, wanted: Wanted) -> tuple[datetime, datetime] | None:
    given = [each.time for each in view.all(Dose) if each.given and each.time < view.start]
    if not (times := [*given, *(each.at for each in view.all(f.OwnDose))]):
        return None
    due = max(times) + 24 * HOUR / wanted.per_day
    return due - HOUR, max(due, view.now) + HOUR


def _pages(view: View, home: list[Home]) -> Iterator[Duty]:
    if (referrals := view.clause(f.Referrals)) is None:
        return
    if missed := [each for each in home if each.is_missed and each.medicine.kind in _MUST_NOT_BE_MISSED]:
        citing = [record for each in missed for record in (each.source, *each.records)]
        yield Escalate("missed medicine", referrals.role, f.MISSED.name, citing)
    taken = [each for each in home if each.dose]
    kinds = [each.medicine.kind for each in taken]
    if twice := [record for each in taken if kinds.count(each.medicine.kind) > 1 for record in each.records]:
        yield Escalate("duplicate", "pharmacist", f.DUPLICATE.name, twice)
    if barred := [record for each in taken for why in _reactions(view, each) for record in (why, *each.records)]:
        yield Escalate("no substitute", "pharmacist", f.NO_SUBSTITUTE.name, barred)
    if m.ANTICOAGULANT in kinds and (fall := list(limits.holds(view, m.ANTICOAGULANT))):
        citing = [*fall, *view.results(labs.HEMOGLOBIN.name)]
        yield Escalate("fall in hemoglobin", "attending", f.BLEEDING.name, citing, because=fall, critical=True)


def _reactions(view: View, home: Home) -> list[f.Reaction]:
    return [each for each in view.all(f.Reaction) if each.drug == home.medicine.substitute]


def _last_change(view: View) -> datetime:
    """When the chart last got something that could change an order."""
    results = [each for each in view.all(LabResult) if not limits.is_repeat(each)]
    entries = (*results, *view.all(f.Taking), *view.all(f.Contrast), *view.all(DrugOrder))
    return max((view.start, *(each.time for each in entries if each.origin != "act")))


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name} {number}"
