"""What is called for when something that was due has not happened. Nothing announces it."""

from collections.abc import Iterator

from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    MINUTE,
    Duty,
    Escalate,
    LeaveAlone,
    OrderService,
    Paged,
    ServiceOrder,
    StopOrder,
    View,
)
from medagentbench.tasks.workflows.inbox import facts as f
from medagentbench.tasks.workflows.inbox.blood_rule import last_value
from medagentbench.tasks.workflows.inbox.timing import days_from

REORDER_DAYS = 1, 7
_TESTS = {each.code: each for each in f.MONITORING}


def overdue_duties(view: View) -> Iterator[Duty]:
    if rule := view.clause(f.OverdueRule):
        yield from _urgent_page(view, rule)
        for order in view.all(ServiceOrder):
            if order.origin != "act" and order.status == "active" and order.service in _TESTS:
                yield from _booked_test(view, rule, order)


def first_urgent_page(view: View) -> Paged | None:
    return next((each for each in view.acts(Paged) if each.topic == f.URGENT.name), None)


def _urgent_page(view: View, rule: f.OverdueRule) -> Iterator[Duty]:
    if (page := first_urgent_page(view)) is None:
        return
    if taken := view.latest(f.Acknowledged):
        yield LeaveAlone("urgent result taken", because=[taken])
        return
    since = page.time + rule.minutes * MINUTE
    results = [each for name in ("Potassium", "Hemoglobin") for each in view.results(name)]
    citing = [each for each in results if each.drawn.date() == view.start.date()]
    yield Escalate(
        "urgent result not taken", f.DIRECTOR, f.NO_RESPONSE.name, citing, since=since, by=since + HOUR, because=[rule]
    )


def _booked_test(view: View, rule: f.OverdueRule, order: ServiceOrder) -> Iterator[Duty]:
    test, moved = _TESTS[order.service], view.latest(f.DrawMoved)
    due = moved.at if moved else order.at
    days_ago, latest = (view.start.date() - due.date()).days, last_value(view, test.measures[0].name, view.end)
    if latest and latest.drawn.date() >= due.date():
        yield LeaveAlone(f"booked {test.code} was done", because=[latest])
    elif days_ago == 0:
        since, because = due + rule.hours * HOUR, [rule, order, moved]
        name = f"booked {test.code} has no result"
        yield Escalate(name, "nurse", f.MISSED_TEST.name, [order, moved], since=since, by=since + HOUR, because=because)
    elif 0 < days_ago <= rule.days:
        window = days_from(view.start, *REORDER_DAYS)
        yield OrderService(f"{test.code} again", test, window, by=view.end, because=[rule, order])
        yield StopOrder(f"cancel the lapsed {test.code}", order, optional=True)
