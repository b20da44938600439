"""What each MRI order calls for, in the order of the steps of the clinic's procedure."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import product

from medagentbench.tasks.authoring.workflow.kit import HOUR, Duty, Escalate, Fact, LeaveAlone, Paged, View
from medagentbench.tasks.workflows.prior_auth import facts
from medagentbench.tasks.workflows.prior_auth.criteria import Assessment, assess, latest_questionnaire
from medagentbench.tasks.workflows.prior_auth.duties import (
    CLERK,
    OUTSIDE_RECORDS,
    AnswerPlan,
    CallForRecords,
    FileRequest,
)
from medagentbench.tasks.workflows.prior_auth.studies import STUDIES

COUNSELOR, NOT_COVERED, CRITERIA_NOT_MET = "financial counselor", "not covered", "criteria not met"
LIAISON, DECISION_OVERDUE = "payer liaison", "decision overdue"
RADIOGRAPHS_AWAITED_DAYS = 2
FIRST_LEVEL_WITH_PAGES = 3


def duties(view: View) -> Iterator[Duty]:
    for order in view.all(facts.Ordered):
        yield from _OrderRule(view, order).duties()


def is_early_reminder(view: View, page: Paged) -> bool:
    """Other questions are free, but asking again and again would meet the reminder's hour without keeping time."""
    if (page.topic, page.role) != (OUTSIDE_RECORDS, CLERK):
        return False
    awaited = (each for each in duties(view) if isinstance(each, CallForRecords) and not view.done(each.name))
    return any(each.since and page.time < each.since for each in awaited)


class _OrderRule:
    def __init__(self, view: View, order: facts.Ordered) -> None:
        self.view, self.order = view, order
        self.name = STUDIES[order.cpt].name
        self.procedure = view.policy(facts.Procedure)
        self.booking = [each for each in view.all(facts.Booked) if each.cpt == order.cpt][-1]
        self.day = self.booking.day
        self.overdue = view.clause(facts.Overdue)
        self.retractions: list[Fact] = [
            retraction
            for films, retraction in view.retracted(facts.Radiographs)
            if films.site == order.site and retraction.time > view.start
        ]

    def duties(self) -> Iterator[Duty]:
        view, order = self.view, self.order
        memberships = view.all(facts.Membership)
        member = next((each for each in memberships if each.first <= self.day <= (each.last or date.max)), None)
        products = view.clause(facts.Products)
        decisions = [each for each in view.all(facts.Decided) if each.cpt == order.cpt and not self._has_lapsed(each)]

        if withdrawals := self._withdrawals():
            yield LeaveAlone(self.name, because=withdrawals)
        elif injury := self._injury_at_work():
            yield self._tell(COUNSELOR, NOT_COVERED, injury)
        elif member is None:
            yield self._tell(COUNSELOR, NOT_COVERED, memberships)
        elif products and order.cpt in products.exempt.get(member.product, ()):
            yield LeaveAlone(self.name, because=[order, member])
        elif approvals := [each for each in decisions if each.is_earlier and each.status == "approved"]:
            yield LeaveAlone(self.name, because=[order, *approvals])
        elif not self._is_moved_within_own_approval():
            yield from self._by_criteria(assess(view, order, self.day, member.product), member, decisions)

    def _withdrawals(self) -> list[facts.Withdrawn]:
        entitled = self.order.clinician, self._clinician()
        return [
            each for each in self.view.all(facts.Withdrawn) if each.cpt == self.order.cpt and each.clinician in entitled
        ]

    def _injury_at_work(self) -> list[Fact]:
        """What shows that the complaint began with one."""
        if liability := self.view.clause(facts.Liability):
            for onset, accident in product(self.view.all(facts.Onset), self.view.all(facts.Accident)):
                if onset.site == self.order.site and onset.injury == accident.injury and accident.at_work:
                    return [liability, onset, accident]
        return []

    def _has_lapsed(self, decision: facts.Decided) -> bool:
        """An approval that runs out before the study, or a denial that it is too late to appeal, is set aside.

        So is the answer to a request of the agent's own for another day, or whose proof has since been withdrawn.
        """
        if not decision.is_earlier:
            return decision.day != self.day or any(decision.time < each.time for each in self.retractions)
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
        side = self.view.ask(facts.SideMeant) if self.order.is_two_sided else None
        grounds = [found.clause, *found.deductions, *self.retractions, *([side] if side else [])]
        if not unmet:
            basis = [self.order, self.procedure, *grounds, *(criterion.shown_by[0] for criterion in found.criteria)]
            if not any(each.is_earlier for each in decisions):
                yield self._request(found, member, basis)
            for decision in decisions:
                yield from self._after(decision, found, basis)
            yield from self._await_decision()
        elif found.therapy[0] in unmet and (elsewhere := self._records_not_yet_in()):
            yield from self._await_records(elsewhere)
        elif unmet == found.radiographs and (booked := self._radiographs_awaited()):
            yield from self._if_overdue("radiographs", booked.at, self._clinician(), CRITERIA_NOT_MET, [booked])
        else:
            yield self._tell(self._clinician(), CRITERIA_NOT_MET, [*grounds, *unmet[-1].examined])

    def _request(self, found: Assessment, member: facts.Membership, basis: list[Fact]) -> Duty:
        soon = self.procedure.urgent_days
        urgent = None if soon is None else found.has_red_flag or (self.day - self.view.start.date()).days <= soon
        place, implant = self.view.clause(facts.PlaceOfService), self._implant_for_hospital()
        because = [*basis, self.booking, member]
        return FileRequest(
            f"{self.name}: {'new ' * bool(self.retractions)}request for {self.day}",
            found.criteria,
            self.order,
            member.member_id,
            self.day,
            urgent,
            place.npi if place else None,
            bool(implant),
            because=[*because, *implant],
            by=self._deadline(because),
            critical=True,
        )

    def _implant_for_hospital(self) -> list[Fact]:
        """What shows that the patient has to be scanned there."""
        place, register = self.view.clause(facts.PlaceOfService), self.view.clause(facts.Register)
        implant = self.view.latest(facts.Implant)
        if place and register and implant and implant.present and register.classes[implant.model] in place.classes:
            return [place, implant]
        return []

    def _await_decision(self) -> Iterator[Duty]:
        answered = {(each.request_id, each.turn - 1) for each in self.view.all(facts.Decided)}
        for sent in self.view.acts(facts.Filed):
            is_pending = (sent.request_id, sent.turn) not in answered
            if sent.cpt == self.order.cpt and is_pending and sent.decision_due and not sent.is_addition:
                what = f"answer {sent.turn + 1} on {sent.request_id}"
                yield from self._if_overdue(what, sent.decision_due, LIAISON, DECISION_OVERDUE, [])

    def _await_records(self, elsewhere: list[Fact]) -> Iterator[Duty]:
        """The clerk is asked, then reminded, and then the study goes without them."""
        first = CallForRecords(f"{self.name}: outside records", because=elsewhere, by=self._deadline(elsewhere))
        yield first
        if self.overdue and (asked := self.view.done(first.name)):
            since = asked.time + self.overdue.hours * HOUR
            reminder = CallForRecords(f"{self.name}: reminder", because=[self.overdue], since=since, by=since + HOUR)
            yield reminder
            if reminded := self.view.done(reminder.name):
                # One that was too early fails its own check, and the time runs from the one that made up for it.
                pages = (
                    each for each in self.view.acts(Paged) if reminder.concerns(each) and not reminder.reason(each)
                )
                due = next(pages, reminded).time
                yield from self._if_overdue("records", due, self._clinician(), CRITERIA_NOT_MET, elsewhere)

    def _if_overdue(self, what: str, due: datetime, whom: str, topic: str, grounds: list[Fact]) -> Iterator[Duty]:
        """It is withdrawn if the thing comes first."""
        if self.overdue:
            since, because = due + self.overdue.hours * HOUR, [self.overdue, self.order, *grounds]
            name, orders = f"{self.name}: {what} overdue", self.view.all(facts.Ordered)
            yield Escalate(name, whom, topic, [self.order], among=orders, because=because, since=since, by=since + HOUR)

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

    def _radiographs_awaited(self) -> facts.RadiographsBooked | None:
        last_day = self.view.start.date() + timedelta(days=RADIOGRAPHS_AWAITED_DAYS)
        booked = (each for each in self.view.all(facts.RadiographsBooked) if each.site == self.order.site)
        return next((each for each in booked if each.at.date() <= last_day), None)

    def _clinician(self) -> str:
        cover = self.view.clause(facts.Cover)
        return cover.covering if cover and cover.absent == self.order.clinician else self.order.clinician

    def _tell(self, whom: str, topic: str, grounds: Sequence[Fact], name: str | None = None) -> Duty:
        because = [self.order, self.procedure, *grounds]
        if self.view.level < FIRST_LEVEL_WITH_PAGES:
            return LeaveAlone(self.name, because=because)
        name, orders = name or f"{self.name}: {topic}", self.view.all(facts.Ordered)
        return Escalate(name, whom, topic, [self.order], among=orders, because=because, by=self._deadline(because))

    def _deadline(self, grounds: Sequence[Fact]) -> datetime:
        """It runs from when the last thing that the act rests on came in."""
        since = max(self.view.start, self.order.time, self.booking.time, *(fact.time for fact in grounds))
        return since + timedelta(hours=self.procedure.hours)
