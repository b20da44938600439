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
    OrderService,
    Paged,
    Prescribe,
    Retracted,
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
    since: datetime | None = None  # When a hold on it runs out, if that is still to come.

    def is_met_by(self, order: DrugOrder) -> bool:
        is_same = (order.drug, order.dose, order.per_day) == (self.drug.code, self.dose, self.per_day)
        return is_same and not self.since


def duties(view: View) -> Iterator[Duty]:
    home, changed = home_medicines(view), _last_change(view)
    by = changed + AFTER_NEWS if changed > view.start else view.start + AT_FIRST
    pages = list(_pages(view, home))
    for duty in (*_all_orders(view, home, changed), *pages, *_loose_ends(view, pages)):
        duty.by, duty.because = duty.by or by, [view.policy(f.Method), *duty.because]
        yield duty


def wanted_of_class(view: View, home: list[Home], kind: str) -> Wanted:
    own = [each for each in home if each.medicine.kind == kind]
    return _wanted(view, ([each for each in own if each.dose] or own)[-1])


def _all_orders(view: View, home: list[Home], changed: datetime) -> Iterator[Duty]:
    for kind in dict.fromkeys(each.medicine.kind for each in home):
        wanted = wanted_of_class(view, home, kind)
        yield from _orders(view, kind, wanted, changed)
        if kind == m.ANTICOAGULANT and wanted.dose:
            yield from (
                StopOrder("stop heparin", order, because=[order, view.clause(f.AnticoagulantRule)])
                for order in view.orders(m.HEPARIN.drug.code)[:1]
            )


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
        return Wanted(drug, 0, 0, [*_any_one(against), *(home.grounds if against == [home.source] else ())])
    lowest = min((dose, *(most for most, _ in ceilings)))
    limiting = [why for most, why in ceilings if most == lowest < dose]
    because = [home.source, *home.grounds, *_any_one(limiting)]
    if view.level == 1:
        because.append(limits.latest(view, labs.POTASSIUM))
    if medicine.kind == m.BIGUANIDE and (ends := limits.contrast_hold_ends(view)) and ends > view.start:
        return Wanted(drug, lowest, per_day, [*because, *view.all(f.Contrast)], ends if ends > view.now else None)
    return Wanted(drug, lowest, per_day, because)


def _any_one(reasons: list[Fact]) -> list[Fact]:
    """Of several reasons, it is enough to have seen one."""
    if len(reasons) <= 1:
        return reasons
    return [Fact(sources=tuple(source for each in reasons for source in each.sources))]


def _orders(view: View, kind: str, wanted: Wanted, changed: datetime) -> Iterator[Duty]:
    codes = [each.drug.code for each in m.of_kind(kind)]
    active = view.orders(*codes)
    # An order of the agent's has been judged already, unless the chart has changed since.
    kept = [each for each in active if wanted.is_met_by(each) or (each.origin == "act" and each.time >= changed)]
    stops = sum(each.code in codes for each in view.acts(Stopped))
    for number, order in enumerate((each for each in active if each not in kept), stops + 1):
        yield StopOrder(
            _numbered(f"stop {kind}", number), order, because=[order, *([] if wanted.dose else wanted.because)]
        )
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
            since=wanted.since,
            by=wanted.since and wanted.since + AFTER_NEWS,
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


def _pages(view: View, home: list[Home]) -> Iterator[Escalate]:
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


def _loose_ends(view: View, pages: list[Escalate]) -> Iterator[Duty]:
    if (rule := view.clause(f.LooseEnds)) is None:
        return
    for page in pages:
        if isinstance(sent := view.done(page.name), Paged) and not sent.answered:
            name = f"{page.name}, to the {f.BACKUP}"
            yield Escalate(name, f.BACKUP, page.topic, page.citing, because=[rule], by=sent.time + HOUR)
    booked, result = limits.booking(view), limits.result_of_booking(view)
    if booked and (result is None or limits.is_agents(view, result)):
        window, since = (booked.at, booked.at + 3 * HOUR), booked.at + HOUR
        yield OrderService("booked potassium", labs.POTASSIUM_TEST, window, because=[rule, booked], since=since)
        if view.now >= booked.at:
            yield StopOrder("cancel the booking", booked, optional=True)


def _reactions(view: View, home: Home) -> list[f.Reaction]:
    return [each for each in view.all(f.Reaction) if each.drug == home.medicine.substitute]


def _last_change(view: View) -> datetime:
    """When the chart last got something that could change an order."""
    results = [each for each in view.all(LabResult) if not limits.is_repeat(view, each)]
    others = (each for kind in (f.Taking, f.Contrast, f.GoesWithout, DrugOrder, Retracted) for each in view.all(kind))
    times = [each.time for each in (*results, *others) if each.origin != "act"]
    if (ends := limits.contrast_hold_ends(view)) and ends <= view.now:
        times.append(ends)
    return max((view.start, *times))


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name} {number}"
