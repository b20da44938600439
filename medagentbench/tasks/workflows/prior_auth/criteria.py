"""Whether a chart meets the plan's criteria, and by which records. The rule and the plan's reviewer both ask."""

from collections.abc import Collection, Sequence
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import Fact, View
from medagentbench.tasks.workflows.prior_auth import facts
from medagentbench.tasks.workflows.prior_auth.studies import STUDIES

THERAPY = "a course of physical therapy"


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
    therapy: list[Criterion]  # Two, where it takes two records together.
    radiographs: list[Criterion]  # None, where they aren't required.
    has_red_flag: bool
    deductions: list[Fact]  # The stays that shortened the therapy, and the policy that says so.

    @property
    def criteria(self) -> list[Criterion]:
        return self.therapy + self.radiographs


def assess(view: View, order: facts.Ordered, day: date, product: str) -> Assessment:
    clause, products = view.policy(STUDIES[order.cpt].criteria), view.clause(facts.Products)
    weeks = clause.weeks + (products.more_weeks.get(product, 0) if products else 0)
    courses = [each for each in view.all(facts.Therapy) if each.site == order.site]
    courses = [each for each in courses if each.is_correction] or courses
    last_finding = [each for each in view.all(facts.RedFlag) if each.site == order.site][-1:]
    red_flags: list[Fact] = [each for each in last_finding if each.present]

    deducted = view.clause(facts.StaysDeducted)
    stays = [each for each in view.all(facts.Stay) if deducted and _nights_during(courses, [each])]
    enough = _enough_therapy(courses, stays, weeks, day, view.policy(facts.Procedure))
    therapy = [Criterion(THERAPY, [course, *red_flags], []) for course in enough]
    radiographs = []
    if clause.radiograph_days is not None:
        taken = [each for each in view.all(facts.Radiographs) if each.site == order.site]
        recent: list[Fact] = [each for each in taken if (day - each.day).days <= clause.radiograph_days]
        radiographs = [Criterion("recent radiographs", recent, [*taken[-1:]])]
    therapy = therapy or [Criterion(THERAPY, red_flags, [*courses, *last_finding])]
    deductions: list[Fact] = [deducted, *stays] if deducted and stays else []
    return Assessment(clause, therapy, radiographs, bool(red_flags), deductions)


def _enough_therapy(
    courses: list[facts.Therapy], stays: list[facts.Stay], weeks: int, day: date, procedure: facts.Procedure
) -> Sequence[facts.Therapy]:
    """A course that is long and recent enough, or two that are so together."""
    joined = [pair for pair in pairwise(courses) if (pair[1].first - pair[0].last).days <= procedure.gap_days]
    for parts in (*([each] for each in courses), *joined):
        is_recent = procedure.therapy_days is None or (day - parts[-1].last).days <= procedure.therapy_days
        length = sum((each.last - each.first).days for each in parts) - _nights_during(parts, stays)
        if is_recent and length >= 7 * weeks:
            return parts
    return ()


def _nights_during(courses: Sequence[facts.Therapy], stays: Sequence[facts.Stay]) -> int:
    return sum(stay.nights for stay in stays for course in courses if course.first <= stay.admitted <= course.last)


def latest_questionnaire(view: View, order: facts.Ordered) -> Criterion:
    filled: list[Fact] = [each for each in view.all(facts.Questionnaire) if each.site == order.site]
    return Criterion("the latest questionnaire", filled[-1:], filled)
