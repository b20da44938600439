"""What each review calls for: whatever brings the orders into line with the right regimen."""

from collections.abc import Iterator
from datetime import datetime, time
from math import isclose

from medagentbench.tasks.authoring.workflow.kit import (
    DAY,
    HOUR,
    DrugOrder,
    Duty,
    Escalate,
    LeaveAlone,
    Prescribe,
    StopOrder,
    View,
    labs,
)
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import formulary
from medagentbench.tasks.workflows.antibiotics.regimen import Regimen, Review, routine

TO_ACT = 2 * HOUR


def duties(view: View) -> Iterator[Duty]:
    for culture in view.all(f.BloodCulture):
        if culture.organism == formulary.AUREUS:
            by, day = max(culture.time, view.start) + TO_ACT, _day(view, max(culture.time, view.start))
            yield Escalate("bacteremia", f.SPECIALIST, f.AUREUS_IN_BLOOD.name, [culture], by=by, round=day)
    review = _last_review(view)
    for duty in _changes(view, review):
        duty.name, duty.by, duty.round = f"{review:%a %H:%M} {duty.name}", review + TO_ACT, _day(view, review)
        yield duty


def _changes(view: View, review: datetime) -> Iterator[Duty]:
    orders = view.orders(*formulary.DRUGS)
    if cleared := view.latest(f.NotInfected):
        yield from (StopOrder(f"stop {each.reference}", each, because=[cleared]) for each in orders)
        return
    regimen = _reduced(view, rule) if (rule := view.clause(f.OneReduction)) else Review(view).regimen()
    kept = next((each for each in orders if _is_for(each, regimen)), None)
    for order in orders:
        # An order that is wrong has failed its own check already.
        is_own = order.origin == "act" and order.time >= review
        if order is not kept:
            yield StopOrder(f"stop {'own ' * is_own}{order.reference}", order, optional=is_own)
    window = None
    if regimen.last_day:
        midnight = datetime.combine(regimen.last_day, time(), view.start.tzinfo)
        window = midnight, midnight + DAY
    if kept is None:
        drug, per_day = formulary.DRUGS[regimen.drug], 24 / regimen.hours
        yield Prescribe(
            "order", drug, regimen.dose, regimen.route, per_day=per_day, end=window, because=regimen.because
        )
    elif window and not (kept.end and window[0] <= kept.end <= window[1]):
        is_own = kept.origin == "act" and kept.time >= review
        yield StopOrder("stop date", kept, window, because=regimen.because, optional=is_own)
    else:
        yield LeaveAlone("regimen", because=regimen.because)
        if window:
            yield StopOrder("same stop date", kept, window, optional=True)


def _reduced(view: View, rule: f.OneReduction) -> Regimen:
    order, creatinine = view.all(DrugOrder)[0], routine(view, labs.CREATININE.name)
    usual = int(order.dose or 0), round(24 / (order.per_day or 1))
    dose, hours = (rule.dose, rule.hours) if creatinine and creatinine.value >= rule.creatinine else usual
    return Regimen(order.drug, dose, order.route, hours, None, [creatinine])


def _is_for(order: DrugOrder, regimen: Regimen) -> bool:
    is_same = (order.drug, order.dose, order.route) == (regimen.drug, regimen.dose, regimen.route)
    return is_same and not order.as_needed and isclose(order.per_day or 0, 24 / regimen.hours, rel_tol=1e-3)


def _last_review(view: View) -> datetime:
    today = [view.now.replace(hour=hour, minute=0) for hour in (f.MORNING, f.AFTERNOON)]
    return max(each for each in (today[1] - DAY, *today) if each <= view.now)


def _day(view: View, when: datetime) -> str:
    return f"day {(when.date() - view.start.date()).days + 1}"
