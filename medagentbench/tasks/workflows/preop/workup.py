"""Which tests one patient needs, and on which days they may be done."""

from calendar import SATURDAY
from collections.abc import Iterator
from datetime import date

from medagentbench.tasks.authoring.workflow.kit import (
    DAY,
    HOUR,
    Duty,
    Fact,
    LeaveAlone,
    ServiceOrder,
    StopOrder,
    View,
    labs,
)
from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f
from medagentbench.tasks.workflows.preop import holds
from medagentbench.tasks.workflows.preop.holds import Surgery
from medagentbench.tasks.workflows.preop.orders import BookService, Orders

TO_REPORT, TO_REBOOK = 3 * HOUR, 2 * HOUR
_NEED_CHEMISTRY = set(c.codes(*c.DIRECT, *c.RAAS, *c.FLOZINS, c.METFORMIN))


def workup_duties(view: View, surgery: Surgery | None, orders: Orders) -> Iterator[Duty]:
    wanted: dict[str, list[date]] = {}
    because: dict[str, list[Fact | None]] = {}
    if surgery and surgery.risk != c.MINIMAL:
        for test, valid_for, grounds in _called_for(view):
            earlier = [each for each in view.all(f.Tested) if each.test == test]
            done = max(earlier, key=lambda each: each.day, default=None)
            if done and (surgery.day - done.day).days <= valid_for:
                yield LeaveAlone(f"{test} still valid", because=[done])
            else:
                wanted[test] = _working_days(view, view.start.date(), surgery.day - 2 * DAY)
                because[test] = [*grounds, *(struck for old, struck in view.retracted(f.Tested) if old.test == test)]
        eve = _working_days(view, surgery.day - 7 * DAY, surgery.day - DAY)[-1:]
        if transfused := _recent_transfusion(view, surgery):
            wanted[c.TYPE_AND_SCREEN.code], because[c.TYPE_AND_SCREEN.code] = eve, transfused
        elif (rule := view.clause(f.Screening)) and surgery.risk == c.HIGH:
            wanted[c.TYPE_AND_SCREEN.code] = _working_days(view, surgery.day - rule.screen_days * DAY, eve[0])
        if holds.holds_warfarin(view, surgery):
            wanted[c.INR.code] = eve
    arranged = {each.service for each in _booked_for_today(view)}
    for code, service in c.TESTS.items():
        if code not in arranged:
            grounds = [*view.all(f.Tested)] if view.level == 1 else because.get(code, [])
            yield from orders.book(service, wanted.get(code, []), grounds)


def missed_tests(view: View, surgery: Surgery | None) -> Iterator[Duty]:
    rule, today = view.clause(f.FollowThrough), view.start.date()
    reported = {each.test for each in view.all(f.Tested) if each.day == today}
    for order in _booked_for_today(view):
        if rule and surgery and order.service not in reported:
            since, days = order.at + TO_REPORT, _working_days(view, today + DAY, surgery.day - 2 * DAY)
            name, test = f"{order.service} that was never drawn", c.TESTS[order.service]
            yield BookService.on(view, name, test, days, [rule, order], since=since, by=since + TO_REBOOK)
            yield StopOrder(f"cancel the {name}", order, since=since, optional=True)


def _booked_for_today(view: View) -> list[ServiceOrder]:
    """By a colleague."""
    return [each for each in view.all(ServiceOrder) if each.origin != "act" and each.at.date() == view.start.date()]


def _called_for(view: View) -> Iterator[tuple[str, int, list[Fact | None]]]:
    """Each test, with its days of validity and any unusual reason for it."""
    tests, diagnoses = [labs.CBC], holds.diagnoses(view)
    if rule := view.clause(f.Screening):
        if _NEED_CHEMISTRY.intersection(holds.taken(view)):
            tests.append(labs.BMP)
        if view.who.age >= rule.ecg_age or view.all(f.Stent) or diagnoses & {c.HEART_FAILURE[0], c.FIBRILLATION[0]}:
            tests.append(labs.ECG)
        if c.DIABETES[0] in diagnoses:
            tests.append(c.HBA1C_TEST)
    yield from ((each.code, view.policy(f.Validity).days[each.code], []) for each in tests)
    if (device := view.latest(f.Device)) and (checks := view.clause(f.DeviceChecks)):
        yield c.DEVICE_CHECK.code, checks.days[device.kind], [checks, device]


def _recent_transfusion(view: View, surgery: Surgery) -> list[Fact | None]:
    rule, stay, given = view.clause(f.Transfusions), view.latest(f.HospitalStay), view.latest(f.RedCellsInHospital)
    return [rule, stay, given] if rule and stay and given and (surgery.day - stay.day).days <= rule.days else []


def _working_days(view: View, first: date, last: date) -> list[date]:
    days = [first + each * DAY for each in range((last - first).days + 1)]
    if calendar := view.clause(f.Calendar):
        return [day for day in days if day.weekday() < SATURDAY and day not in calendar.closed]
    return days
