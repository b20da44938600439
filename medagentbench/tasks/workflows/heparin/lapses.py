"""Blood that is not drawn, of which nothing gives notice: how that comes about, and what it calls for."""

from collections.abc import Iterator

from medagentbench.tasks.authoring.workflow.kit import (
    HOUR,
    MINUTE,
    DrugOrder,
    Duty,
    Lapsed,
    OrderService,
    Outcome,
    ServiceOrder,
    View,
    labs,
)
from medagentbench.tasks.workflows.heparin import facts as f
from medagentbench.tasks.workflows.heparin.model import COUNT_HOUR


def carry_out(view: View, order: DrugOrder | ServiceOrder) -> Outcome:
    undrawn = view.latest(f.Undrawn)
    is_level = isinstance(order, ServiceOrder) and order.service in (f.APTT_TEST.code, f.ANTI_XA_TEST.code)
    return "never" if is_level and undrawn and undrawn.since <= view.now and not view.all(Lapsed) else "as ordered"


def level_again(view: View, duty: OrderService) -> Iterator[Duty]:
    booked = view.done(duty.name)
    if isinstance(booked, ServiceOrder) and any(each.time == booked.at for each in view.all(Lapsed)):
        window, because = (booked.at + MINUTE, booked.at + 2 * HOUR), [view.clause(f.FollowThrough), *duty.because]
        name = f"{duty.name} that was not drawn"
        yield OrderService(name, duty.service, window, since=booked.at + HOUR, because=because, round=duty.round)


def afternoon_count(view: View) -> Iterator[Duty]:
    due, counts = view.start.replace(hour=COUNT_HOUR), view.results(labs.PLATELETS.name)
    if (rule := view.clause(f.FollowThrough)) and counts and counts[-1].drawn < due:
        window, since = (due, due + 4 * HOUR), due + 2 * HOUR
        because = [rule, counts[0]]
        yield OrderService(
            "afternoon platelets", f.PLATELET_TEST, window, since=since, because=because, round="platelets"
        )
