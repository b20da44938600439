"""For how many days before surgery each medicine is held, and who is bridged."""

from datetime import date
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import DAY, DrugOrder, Fact, LabResult, View, labs
from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f

ANTICOAGULANTS = c.codes(*c.DIRECT, c.WARFARIN)
_SCORED = {name for name, _ in (c.HEART_FAILURE, c.HYPERTENSION, c.DIABETES)}


class Surgery(NamedTuple):
    day: date
    risk: str


class Hold(NamedTuple):
    days: int | None  # Before the day of surgery, with no dose. None if the medicine is continued.
    because: list[Fact | None]
    restart: int | None = None  # Days after surgery.


def surgery_of(view: View) -> Surgery | None:
    day, operation = view.all(f.SurgeryDay)[-1].day, view.all(f.Operation)[-1]
    return Surgery(day, view.policy(f.Risks).of[operation.name]) if day else None


def prescribed(view: View) -> list[DrugOrder]:
    """The orders as they were before the agent touched them."""
    return [each for each in view.all(DrugOrder) if each.origin != "act"]


def given_up(view: View) -> list[f.NotTaken]:
    """By the notes, and by the pharmacist if they leave two anticoagulants."""
    noted = view.all(f.NotTaken)
    left = {each.drug for each in prescribed(view) if each.drug in ANTICOAGULANTS} - {each.drug for each in noted}
    answer = view.ask(f.NotTaken) if len(left) > 1 and view.clause(f.DuplicateOrders) else None
    return [*noted, answer] if answer else noted


def taken(view: View) -> list[str]:
    not_taken = [each.drug for each in given_up(view)]
    return [each.drug for each in prescribed(view) if each.drug not in not_taken]


def holds_warfarin(view: View, surgery: Surgery) -> bool:
    return surgery.risk != c.MINIMAL and c.WARFARIN.drug.code in taken(view)


def diagnoses(view: View) -> set[str]:
    return {each.name for each in view.all(f.Diagnosis)}


def hold_of(view: View, surgery: Surgery, drug: str) -> Hold:
    if surgery.risk == c.MINIMAL:
        return Hold(None, [])
    if drug in ANTICOAGULANTS:
        hold = _anticoagulant(view, surgery, drug)
    elif drug in c.codes(c.CLOPIDOGREL, c.ASPIRIN):
        hold = _antiplatelet(view, surgery, drug)
    elif drug == c.SEMAGLUTIDE.drug.code:
        hold = _weekly(view, surgery)
    else:
        hold = _other(view, surgery, drug)
    advice = [each for each in view.all(f.Advice) if each.drug == drug]
    return Hold(advice[-1].days, [advice[-1]], hold.restart) if advice else hold


def recent_stent(view: View, surgery: Surgery) -> list[f.Stent]:
    """What shows it: the entry in the chart, and then any answer that gave its date."""
    stents = view.all(f.Stent)
    if stents and stents[-1].placed is None and (answer := view.ask(f.Stent)):
        stents.append(answer)
    placed = stents[-1].placed if stents else None
    return stents if placed and (surgery.day - placed).days <= view.policy(f.Antiplatelets).stent_days else []


def needs_bridging(view: View, surgery: Surgery, rule: f.Bridging) -> bool:
    clots = view.all(f.Clot)
    score = len(diagnoses(view) & _SCORED) + (view.who.age >= 75) + 2 * any(each.is_stroke for each in clots)
    is_recent = any((surgery.day - each.day).days <= rule.clot_days for each in clots)
    return bool(view.all(f.MechanicalMitral)) or is_recent or score >= rule.score


def clearance(view: View) -> float:
    weight, creatinine = (results(view, each.name)[-1].value for each in (labs.WEIGHT, labs.CREATININE))
    return labs.creatinine_clearance(view.who.age, view.who.gender, weight, creatinine)


def results(view: View, analyte: str) -> list[LabResult]:
    """Of today's tests, only the agent's own are reported later than they were drawn, and they say nothing new."""
    return [each for each in view.results(analyte) if each.time == each.drawn or each.drawn < view.start]


def _anticoagulant(view: View, surgery: Surgery, drug: str) -> Hold:
    rule, is_high = view.policy(f.Anticoagulants), surgery.risk == c.HIGH
    if drug == c.WARFARIN.drug.code:
        return Hold(rule.warfarin, [], 1)
    said = view.latest(f.Neuraxial) if view.clause(f.NeuraxialRule) and not is_high else None
    if said and said.planned is None:
        said = view.ask(f.Neuraxial)
    is_high = is_high or bool(said and said.planned)
    days = rule.direct[drug][2 * is_high + (clearance(view) < rule.clearance)]
    because: list[Fact | None] = [said, results(view, labs.CREATININE.name)[-1], *given_up(view)]
    if (blockers := view.clause(f.ChannelBlockers)) and set(c.codes(*c.SLOW_CLEARANCE)).intersection(taken(view)):
        return Hold(days + 1, [*because, blockers], rule.restart[is_high])
    return Hold(days, because, rule.restart[is_high])


def _weekly(view: View, surgery: Surgery) -> Hold:
    rule, usual = view.policy(f.WeeklyInjections), view.latest(f.InjectionDay)
    latest = surgery.day - (rule.days + 1) * DAY
    return Hold(rule.days + ((latest.weekday() - usual.weekday) % 7 if usual else 0), [rule, usual])


def _antiplatelet(view: View, surgery: Surgery, drug: str) -> Hold:
    rule, stent = view.policy(f.Antiplatelets), view.latest(f.Stent)
    if drug == c.ASPIRIN.drug.code:
        return Hold(rule.aspirin if surgery.risk == c.HIGH and not stent else None, [])
    answer = view.ask(f.Stent) if stent and stent.placed is None else None
    return Hold(None if recent_stent(view, surgery) else rule.clopidogrel, [answer or stent])


def _other(view: View, surgery: Surgery, drug: str) -> Hold:
    rule = view.policy(f.OtherHolds)
    days = rule.days.get(drug)
    if drug in c.codes(*c.NSAIDS) and surgery.risk != c.HIGH:
        return Hold(None, [])
    if drug in c.codes(*c.RAAS) and (echo := view.latest(f.EjectionFraction)):
        return Hold(None, [echo]) if echo.percent <= rule.ejection_fraction else Hold(days, [])
    if drug == c.METFORMIN.drug.code and clearance(view) < rule.metformin_clearance:
        return Hold(rule.days[drug] + 2, [results(view, labs.CREATININE.name)[-1]])
    return Hold(days, [])
