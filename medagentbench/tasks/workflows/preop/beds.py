"""Who gets a monitored bed after surgery. The intensive care beds are few, so one patient's news can move another."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Duty, Fact, View
from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f
from medagentbench.tasks.workflows.preop import holds
from medagentbench.tasks.workflows.preop.orders import Orders

_SCORED = {c.HEART_FAILURE[0], c.DIABETES[0]}


class Claim(NamedTuple):
    """The least comes first."""

    minus_points: int
    day: date
    patient: str


def bed_duties(view: View, rule: f.Beds, orders: Orders) -> Iterator[Duty]:
    bed, days = None, []
    because: list[Fact | None] = [rule]
    if own := _claim(view, rule):
        week = own.day.isocalendar().week
        claims = [(claim, each) for each in view.everyone() if (claim := _claim(each, rule))]
        ahead = [each for claim, each in claims if claim < own and claim.day.isocalendar().week == week]
        bed, days = c.INTENSIVE_CARE if len(ahead) < rule.beds else c.STEP_DOWN, [own.day]
        because += [each.latest(f.SurgeryDay) for each in ahead]
    for each in c.BEDS:
        yield from orders.book(each, days if each is bed else [], because)


def _claim(view: View, rule: f.Beds) -> Claim | None:
    surgery = holds.surgery_of(view)
    if not surgery or surgery.risk == c.MINIMAL:
        return None
    signs = (
        bool(view.all(f.Stent)),
        any(each.is_stroke for each in view.all(f.Clot)),
        view.who.age >= rule.age,
        holds.clearance(view) < view.policy(f.Anticoagulants).clearance,
    )
    points = 2 * (surgery.risk == c.HIGH) + len(holds.diagnoses(view) & _SCORED) + sum(signs)
    return Claim(-points, surgery.day, view.patient) if points >= rule.points else None
