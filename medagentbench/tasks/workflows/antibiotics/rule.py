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
    OrderService,
    Prescribe,
    StopOrder,
    Stopped,
    View,
    labs,
)
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import formulary
from medagentbench.tasks.workflows.antibiotics.regimen import Regimen, Review, any_of, is_undrawn, routine, stand_in

TO_ACT = 2 * HOUR


def duties(view: View) -> Iterator[Duty]:
    for culture in view.all(f.BloodCulture):
        if culture.organism == formulary.AUREUS:
            by, day = max(culture.time, view.start) + TO_ACT, _day(view, max(culture.time, view.start))
            yield Escalate("bacteremia", f.SPECIALIST, f.AUREUS_IN_BLOOD.name, [culture], by=by, round=day)
    review = _last_review(view)
    if is_undrawn(view, review) and not view.latest(f.NotInfected):
        morning = review.replace(hour=f.MORNING)
        window, because = (morning.replace(hour=0), morning + TO_ACT), [view.policy(f.Safeguards)]
        name, day = f"{review:%a} creatinine", _day(view, review)
        yield OrderService(name, labs.CREATININE_TEST, window, because=because, round=day)
    since = max(review, result.time) if (result := stand_in(view, review)) else review
    for duty in _changes(view, review, since):
        duty.name, duty.by, duty.round = f"{since:%a %H:%M} {duty.name}", since + TO_ACT, _day(view, review)
        yield duty


def _changes(view: View, review: datetime, since: datetime) -> Iterator[Duty]:
    orders, names = view.orders(*formulary.DRUGS), _names_of_stops(view, since)
    if cleared := view.latest(f.NotInfected):
        yield from (StopOrder(names[each.reference], each, because=[cleared]) for each in orders)
        return
    regimen = _reduced(view, rule) if (rule := view.clause(f.OneReduction)) else Review(view, review).regimen()
    kept = next((each for each in orders if _is_for(each, regimen)), None)
    # An order can be known to be wrong before all that decides the next one has been read.
    grounds = [view.clause(f.Method), any_of([each for each in regimen.because if each and each.patient])]
    for order in (each for each in orders if each is not kept):
        if order.origin == "act" and order.time >= since:  # It has failed its own check already.
            yield StopOrder(f"stop own {order.reference}", order, optional=True)
        else:
            yield StopOrder(names[order.reference], order, because=[order, *grounds])
    window = None
    if regimen.last_day:
        midnight = datetime.combine(regimen.last_day, time(), view.start.tzinfo)
        window = midnight, midnight + DAY
    if kept is None:
        drug, per_day = formulary.DRUGS[regimen.drug], 24 / regimen.hours
        yield Prescribe(
            "order",
            drug,
            regimen.dose,
            regimen.route,
            per_day=per_day,
            end=window,
            because=regimen.because,
            critical=True,
        )
    elif window and not (kept.end and window[0] <= kept.end <= window[1]):
        is_own = kept.origin == "act" and kept.time >= since
        yield StopOrder("stop date", kept, window, because=regimen.because, optional=is_own)
    else:
        yield LeaveAlone("regimen", because=regimen.because)
        if window:
            yield StopOrder("same stop date", kept, window, optional=True)


def _names_of_stops(view: View, since: datetime) -> dict[str, str]:
    """By place among the orders that were running at the review, as ids differ from one episode to another."""
    ends = {each.reference: each.at for each in view.all(Stopped)}
    orders = (each for each in view.all(DrugOrder) if each.drug in formulary.DRUGS)
    running = dict.fromkeys(each.reference for each in orders if ends.get(each.reference, since) >= since)
    running |= dict.fromkeys(each.reference for each in view.orders(*formulary.DRUGS))
    return {each: f"stop order {place}" if place > 1 else "stop order" for place, each in enumerate(running, 1)}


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
