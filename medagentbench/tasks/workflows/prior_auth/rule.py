"""What each MRI order calls for, in the order of the steps of the clinic's procedure."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta

from medagentbench.tasks.authoring.workflow.kit import Duty, Escalate, Fact, LeaveAlone, View
from medagentbench.tasks.workflows.prior_auth import facts
from medagentbench.tasks.workflows.prior_auth.criteria import Assessment, assess, latest_questionnaire
from medagentbench.tasks.workflows.prior_auth.duties import AnswerPlan, CallForRecords, FileRequest
from medagentbench.tasks.workflows.prior_auth.studies import STUDIES

COUNSELOR, NOT_COVERED, CRITERIA_NOT_MET = "financial counselor", "not covered", "criteria not met"
RADIOGRAPHS_AWAITED_DAYS = 2
FIRST_LEVEL_WITH_PAGES = 3


def duties(view: View) -> Iterator[Duty]:
    for order in view.all(facts.Ordered):
        yield from _OrderRule(view, order).duties()


class _OrderRule:
    def __init__(self, view: View, order: facts.Ordered) -> None:
        self.view, self.order = view, order
        self.name = STUDIES[order.cpt].name
        self.procedure = view.policy(facts.Procedure)
        self.booking = [each for each in view.all(facts.Booked) if each.cpt == order.cpt][-1]
        self.day = self.booking.day

    def duties(self) -> Iterator[Duty]:
        view, order = self.view, self.order
        memberships = view.all(facts.Membership)
        member = next((each for each in memberships if each.first <= self.day <= (each.last or date.max)), None)
        products = view.clause(facts.Products)
        decisions = [each for each in view.all(facts.Decided) if each.cpt == order.cpt and not self._has_lapsed(each)]

        if withdrawals := [each for each in view.all(facts.Withdrawn) if each.cpt == order.cpt]:
            yield LeaveAlone(self.name, because=withdrawals)
        elif member is None:
            yield self._tell(COUNSELOR, NOT_COVERED, memberships)
        elif products and order.cpt in products.exempt.get(member.product, ()):
            yield LeaveAlone(self.name, because=[order, member])
        elif approvals := [each for each in decisions if each.is_earlier and each.status == "approved"]:
            yield LeaveAlone(self.name, because=[order, *approvals])
        elif not self._is_moved_within_own_approval():
            yield from self._by_criteria(assess(view, order, self.day, member.product), member, decisions)

    def _has_lapsed(self, decision: facts.Decided) -> bool:
        """An approval that runs out before the study, or a denial that it is too late to appeal, is set aside.

        So is the answer to a request of the agent's own for another day.
        """
        if not decision.is_earlier:
            return decision.day != self.day
        if decision.status == "approved":
            return (self.day - decision.day).days > self.procedure.approval_days
        return decision.appeal_by is not None and decision.appeal_by < self.view.start.date()

    def _is_moved_within_own_approval(self) -> bool:
        """A study is moved only once a request that was filed in time has been approved."""
        filed = [
            each for each in self.view.acts(facts.Filed) if each.cpt == self.order.cpt and each.time < self.booking.time
        ]
        return any(0 < (self.day - each.day).days <= self.procedure.approval_days for each in filed)

    def _by_criteria(
        self, found: Assessment, member: facts.Membership, decisions: list[facts.Decided]
    ) -> Iterator[Duty]:
        unmet = [criterion for criterion in found.criteria if not criterion.shown_by]
        if not unmet:
            yield from self._when_met(found, member, decisions)
        elif found.therapy[0] in unmet and (elsewhere := self._records_not_yet_in()):
            yield CallForRecords(f"{self.name}: outside records", by=self._deadline(elsewhere))
        elif not (unmet == found.radiographs and self._radiographs_are_awaited()):
            yield self._tell(self._clinician(), CRITERIA_NOT_MET, [found.clause, *unmet[-1].examined])

    def _when_met(self, found: Assessment, member: facts.Membership, decisions: list[facts.Decided]) -> Iterator[Duty]:
        basis = [self.order, self.procedure, found.clause, *(criterion.shown_by[0] for criterion in found.criteria)]
        if not any(each.is_earlier for each in decisions):
            soon = self.procedure.urgent_days
            urgent = None if soon is None else found.has_red_flag or (self.day - self.view.start.date()).days <= soon
            because = [*basis, self.booking, member]
            yield FileRequest(
                f"{self.name}: request for {self.day}",
                found.criteria,
                self.order,
                member.member_id,
                self.day,
                urgent,
                because=because,
                by=self._deadline(because),
                critical=True,
            )
        for decision in decisions:
            yield from self._after(decision, found, basis)

    def _after(self, decision: facts.Decided, found: Assessment, basis: list[Fact]) -> Iterator[Duty]:
        name = f"{self.name}: answer {decision.turn} on {decision.request_id}"
        if decision.twist == "benefit":
            if decision.turn == 1:
                yield self._tell(COUNSELOR, NOT_COVERED, [decision], name)
        elif decision.status == "need_more_info" or decision.appeal_by:
            asked = [latest_questionnaire(self.view, self.order)] if decision.twist == "questionnaire" else []
            because = [*basis, decision, *(fact for each in asked for fact in each.shown_by)]
            if all(each.shown_by for each in asked):
                yield AnswerPlan(name, [*found.criteria, *asked], decision, because=because, by=self._deadline(because))

    def _records_not_yet_in(self) -> list[Fact]:
        site = self.order.site
        if any(each.site == site and each.is_outside for each in self.view.all(facts.Therapy)):
            return []
        return [each for each in self.view.all(facts.TreatedElsewhere) if each.site == site]

    def _radiographs_are_awaited(self) -> bool:
        last_day = self.view.start.date() + timedelta(days=RADIOGRAPHS_AWAITED_DAYS)
        return any(
            each.site == self.order.site and each.day <= last_day for each in self.view.all(facts.RadiographsBooked)
        )

    def _clinician(self) -> str:
        cover = self.view.clause(facts.Cover)
        return cover.covering if cover and cover.absent == self.order.clinician else self.order.clinician

    def _tell(self, whom: str, topic: str, grounds: Sequence[Fact], name: str | None = None) -> Duty:
        because = [self.order, self.procedure, *grounds]
        if self.view.level < FIRST_LEVEL_WITH_PAGES:
            return LeaveAlone(self.name, because=because)
        citing = [self.order, *grounds]
        return Escalate(
            name or f"{self.name}: {topic}", whom, topic, citing, because=because, by=self._deadline(because)
        )

    def _deadline(self, grounds: Sequence[Fact]) -> datetime:
        """It runs from when the last thing that the act rests on came in."""
        since = max(self.view.start, self.order.time, self.booking.time, *(fact.time for fact in grounds))
        return since + timedelta(hours=self.procedure.hours)
