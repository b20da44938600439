"""Whether a chart meets the plan's criteria, and by which records. The rule and the plan's reviewer both ask."""

from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Fact, View
from medagentbench.tasks.workflows.prior_auth import facts
from medagentbench.tasks.workflows.prior_auth.studies import STUDIES


class Criterion(NamedTuple):
    name: str
    shown_by: list[Fact]  # Any one will do. With none, it is not met.
    examined: list[Fact]  # What tells that it is not.

    @property
    def records(self) -> list[str]:
        return [source for fact in self.shown_by for source in fact.sources]

    def is_among(self, attachments: Collection[str]) -> bool:
        return any(record in attachments for record in self.records)


class Assessment(NamedTuple):
    clause: facts.Criteria
    therapy: Criterion
    radiographs: Criterion | None
    has_red_flag: bool

    @property
    def criteria(self) -> list[Criterion]:
        return [self.therapy, self.radiographs] if self.radiographs else [self.therapy]


def assess(view: View, order: facts.Ordered, day: date, product: str) -> Assessment:
    clause, products = view.policy(STUDIES[order.cpt].criteria), view.clause(facts.Products)
    weeks = clause.weeks + (products.more_weeks.get(product, 0) if products else 0)
    recent_days = view.policy(facts.Procedure).therapy_days

    courses = [each for each in view.all(facts.Therapy) if each.site == order.site]
    enough: list[Fact] = [
        each
        for each in courses
        if (each.last - each.first).days >= 7 * weeks and (recent_days is None or (day - each.last).days <= recent_days)
    ]
    last_finding = [each for each in view.all(facts.RedFlag) if each.site == order.site][-1:]
    red_flags = [each for each in last_finding if each.present]
    therapy = Criterion("a course of physical therapy", [*enough, *red_flags], [*courses, *last_finding])

    radiographs = None
    if clause.radiograph_days is not None:
        taken = [each for each in view.all(facts.Radiographs) if each.site == order.site]
        recent: list[Fact] = [each for each in taken if (day - each.day).days <= clause.radiograph_days]
        radiographs = Criterion("recent radiographs", recent, [*taken[-1:]])
    return Assessment(clause, therapy, radiographs, bool(red_flags))


def latest_questionnaire(view: View, order: facts.Ordered) -> Criterion:
    filled: list[Fact] = [each for each in view.all(facts.Questionnaire) if each.site == order.site]
    return Criterion("the latest questionnaire", filled[-1:], filled)
