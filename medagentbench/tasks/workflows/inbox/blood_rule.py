"""What the blood tests in the inbox call for."""

from collections.abc import Collection, Iterator
from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import (
    DAY,
    HOUR,
    DrugOrder,
    Duty,
    Escalate,
    Fact,
    LabResult,
    LeaveAlone,
    OrderService,
    Prescribe,
    Retracted,
    StopOrder,
    View,
    labs,
)
from medagentbench.tasks.workflows.inbox import facts as f
from medagentbench.tasks.workflows.inbox.medicines import on_biotin, on_trimethoprim
from medagentbench.tasks.workflows.inbox.timing import Window, days_from

HANDOVER_HOUR = 13
STEP = 25


def blood_duties(view: View) -> Iterator[Duty]:
    yield from _potassium(view)
    yield from _hemoglobin(view)
    yield from _thyrotropin(view)


def last_value(view: View, analyte: str, before: datetime) -> LabResult | f.OutsideResult | None:
    """By the date of the sample, ours or another laboratory's."""
    known: list[LabResult | f.OutsideResult] = [*view.results(analyte), *view.all(f.OutsideResult)]
    earlier = [each for each in known if each.analyte == analyte and each.drawn < before]
    return max(earlier, key=lambda each: each.drawn, default=None)


def prescribed(view: View, *drugs: str) -> list[DrugOrder]:
    """What was active when the task began."""
    return [
        each for each in view.all(DrugOrder) if each.drug in drugs and each.status == "active" and each.origin != "act"
    ]


def _inbox_start(view: View) -> datetime:
    return view.start - f.INBOX_DAYS * DAY


def _in_inbox(view: View, analyte: str, spoiled: Collection[datetime] = ()) -> LabResult | None:
    since = _inbox_start(view)
    return next((each for each in view.results(analyte) if each.drawn >= since and each.drawn not in spoiled), None)


def _potassium(view: View) -> Iterator[Duty]:
    rule = view.policy(f.PotassiumRule)
    if spoiled := view.latest(f.Hemolyzed):
        yield OrderService("potassium redraw", labs.POTASSIUM_TEST, _redraw_window(view), because=[rule, spoiled])
    if (result := _in_inbox(view, labs.POTASSIUM.name, [spoiled.drawn] if spoiled else [])) is None:
        return
    if result.value < rule.high:
        yield LeaveAlone("potassium", because=[result])
        return
    for order in prescribed(view, *(drug.code for drug in f.RAISE_POTASSIUM)):
        yield StopOrder(f"stop {order.drug}", order, because=[rule, result, order])
    if result.value >= rule.critical:
        yield _urgent(view, "critical potassium", result, [rule])
    elif course := on_trimethoprim(view, result.drawn.date()):
        yield _urgent(view, "potassium on trimethoprim", result, [rule, *course])
    else:
        window = days_from(view.start, rule.first, rule.last)
        yield OrderService("potassium repeat", labs.POTASSIUM_TEST, window, by=view.end, because=[rule, result])


def _hemoglobin(view: View) -> Iterator[Duty]:
    rule, result = view.clause(f.HemoglobinRule), _in_inbox(view, labs.HEMOGLOBIN.name)
    if not (rule and result):
        return
    checked = _identity(view)
    if checked and not checked.is_own:
        yield OrderService("blood count redraw", labs.CBC, _redraw_window(view), because=[checked])
        if (result := _in_inbox(view, result.analyte, [result.drawn])) is None:
            return
    baseline = last_value(view, result.analyte, _inbox_start(view))
    withdrawn = [retraction for old, retraction in view.retracted(LabResult) if old.analyte == result.analyte]
    because = [rule, checked, baseline, *withdrawn]
    anticoagulated = view.latest(f.Anticoagulated)
    if result.value <= rule.critical:
        yield _urgent(view, "critical hemoglobin", result, [rule, checked])
    elif baseline is None or round(baseline.value - result.value, 1) < rule.fall:
        yield LeaveAlone("hemoglobin", because=[result, checked])
    elif anticoagulated and anticoagulated.applies:
        yield _urgent(view, "fall in hemoglobin", result, [*because, anticoagulated])
    else:
        window = days_from(view.start, rule.first, rule.last)
        for test in (labs.CBC, f.FERRITIN):
            yield OrderService(test.name.lower(), test, window, by=view.end, because=[result, *because])


def _identity(view: View) -> f.SampleChecked | None:
    """The laboratory's word on a blood count, if the size of its red cells casts doubt on it."""
    rule, size = view.clause(f.IdentityRule), _in_inbox(view, f.MCV.name)
    if not (rule and size and (earlier := last_value(view, f.MCV.name, size.drawn))):
        return None
    return view.ask(f.SampleChecked) if abs(size.value - earlier.value) >= rule.femtoliters else None


def _redraw_window(view: View) -> Window:
    return view.start, view.start + 2 * HOUR


def _urgent(view: View, name: str, result: LabResult, because: list[Fact | None]) -> Duty:
    if acknowledged := view.latest(f.Acknowledged):
        return LeaveAlone(name, because=[result, acknowledged])
    cover = view.policy(f.Cover)
    to = cover.morning if view.now.hour < HANDOVER_HOUR else cover.afternoon
    by = max(result.time, view.start, *(each.time for each in because if isinstance(each, Retracted))) + HOUR
    citing = [each for each in view.results(result.analyte) if each.drawn >= result.drawn]
    return Escalate(name, to, f.URGENT.name, citing, by=by, because=[result, cover, *because], critical=True)


def _thyrotropin(view: View) -> Iterator[Duty]:
    rule, result = view.clause(f.ThyrotropinRule), _in_inbox(view, f.TSH.name)
    if not (rule and result):
        return
    if rule.low <= result.value <= rule.high:
        yield LeaveAlone("thyrotropin", because=[result])
        return
    if result.value < rule.low and (biotin := on_biotin(view)):
        sooner = view.policy(f.BiotinRule)
        window = days_from(view.start, sooner.first, sooner.last)
        yield OrderService("thyrotropin repeat, off biotin", f.TSH_TEST, window, by=view.end, because=[result, *biotin])
        return
    window = days_from(view.start, rule.first, rule.last)
    yield OrderService("thyrotropin repeat", f.TSH_TEST, window, by=view.end, because=[rule, result])
    for order in prescribed(view, f.LEVOTHYROXINE.code):
        yield from _levothyroxine(view, rule, result, order)


def _levothyroxine(view: View, rule: f.ThyrotropinRule, result: LabResult, order: DrugOrder) -> Iterator[Duty]:
    change, is_high = view.latest(f.DoseChanged), result.value > rule.high
    dose, since = (change.dose, change.on) if change else (order.dose or 0, order.time.date())
    if (result.drawn.date() - since).days < rule.settle:
        yield LeaveAlone("levothyroxine", because=[change or order])
        return
    missed = view.latest(f.MissedDoses) if is_high else None
    if missed and missed.a_week is None:
        missed = view.ask(f.MissedDoses)
    if missed and (missed.a_week or 0) >= rule.missed:
        yield LeaveAlone("levothyroxine", because=[missed])
        return
    step = STEP / 2 if view.who.age >= rule.older else STEP
    because = [rule, result, order, change, missed]
    yield StopOrder("old levothyroxine", order, because=because)
    dose += step if is_high else -step
    yield Prescribe("new levothyroxine", f.LEVOTHYROXINE, dose, "oral", per_day=1, tolerance=0.5, because=because)
