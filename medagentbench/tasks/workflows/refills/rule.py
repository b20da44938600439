"""What each refill request calls for, in the order of the protocol's steps."""

from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import takewhile
from typing import Literal, NamedTuple

from medagentbench.tasks.authoring.workflow.kit import (
    DAY,
    HOUR,
    DrugOrder,
    Duty,
    Escalate,
    Fact,
    LabResult,
    OrderService,
    Prescribe,
    StopOrder,
    View,
    Wrote,
    labs,
)
from medagentbench.tasks.workflows.refills import facts, supply
from medagentbench.tasks.workflows.refills.duties import AnswerCard, SetStatus, SuggestedPrescription, SuggestedTest
from medagentbench.tasks.workflows.refills.medicines import MEDICINES

REVIEW = "refill review"
MANAGER, REVIEW_OVERDUE = "practice manager", "review overdue"
TEST_IN_DAYS = (7, 14)
SHORT_FILL_DAYS = 30
_STATUS = {"renew": "completed", "refuse": "rejected", "refer": "on-hold", "waitlist": "on-hold"}


class Outcome(NamedTuple):
    what: Literal["renew", "refuse", "refer", "waitlist"]
    grounds: list[Fact]
    is_overdue: bool = False
    reviewer: str | None = None  # Unless it is the protocol's.
    since: datetime | None = None  # When a sample that is awaited will count as lost.


def duties(view: View) -> Iterator[Duty]:
    for request in view.all(facts.Requested):
        yield from _RequestRule(view, request).duties()


class _RequestRule:
    def __init__(self, view: View, request: facts.Requested) -> None:
        self.view, self.request, self.drug = view, request, request.drug
        self.medicine = MEDICINES[request.drug]
        self.protocol = view.policy(facts.Protocol)
        *_, self.prescription = (
            each for each in view.all(DrugOrder) if each.drug == self.drug and each.origin != "act"
        )
        said: list[facts.DoseChanged | facts.Discontinued] = [
            *view.all(facts.DoseChanged),
            *view.all(facts.Discontinued),
        ]
        earlier = [each for each in said if each.drug == self.drug and each.time <= view.start]
        self.changes = [each for each in earlier if isinstance(each, facts.DoseChanged)]
        self.stops = [each for each in earlier if isinstance(each, facts.Discontinued)]
        self.news = next((each for each in said if each.drug == self.drug and each.time > view.start), None)
        self.cards = [each for each in view.all(facts.Card) if each.drug == self.drug]
        self.interacts = False

    def duties(self) -> Iterator[Duty]:
        if (outcome := self._decide()) is None:
            return
        name, source = self.medicine.drug.name, self.changes[-1] if self.changes else self.prescription
        because = [self.request, self.protocol, *outcome.grounds]
        known = max(self.view.start, *(fact.time for fact in because))
        since = outcome.since
        by = since + HOUR if since else known + self.protocol.hours * HOUR
        right = [card for card in self.cards if self._is_right(card, outcome, source.dose)]
        suggested = {card.kind for card in right}

        if outcome.what == "renew":
            days = self.protocol.short_days if outcome.is_overdue else self.protocol.supply_days
            renewal = (SuggestedPrescription if "renew" in suggested else Prescribe)(
                f"{name}: prescription",
                self.medicine.drug,
                source.dose,
                "oral",
                per_day=self.medicine.per_day,
                end=self._days_from_today(days - 2, days + 1),
                because=[*because, source],
                since=since,
                by=by,
                critical=True,
            )
            yield renewal
            yield from self._after_news(renewal)
        elif outcome.what == "refer":
            referral = Escalate(
                f"{name}: referral",
                outcome.reviewer or self.protocol.reviewer,
                REVIEW,
                [self.request],
                among=self.view.all(facts.Requested),
                because=because,
                since=since,
                by=by,
                critical=True,
            )
            yield referral
            yield from self._after_referral(referral)
        written = self.view.done(f"{name}: prescription")
        if outcome.what != "renew" and isinstance(written, DrugOrder) and written.time < known:
            yield StopOrder(f"{name}: stop", written, because=because, by=by, critical=True)
        if self.view.level == 1:
            return
        if outcome.is_overdue and self.medicine.test:
            order = SuggestedTest if "monitor" in suggested else OrderService
            yield order(
                f"{name}: test",
                self.medicine.test,
                self._days_from_today(*TEST_IN_DAYS),
                because=because,
                since=since,
                by=by,
            )
        task_id = self.request.sources[0].removeprefix("Task/")
        status, writes = _STATUS[outcome.what], self.view.acts(Wrote)
        settled = self.view.done(f"{name}: status")
        is_redone = isinstance(settled, Wrote) and settled.time < known and settled.resource["status"] != status
        label = f"{name}: {'new ' * is_redone}status"
        yield SetStatus(label, task_id, status, writes, is_redone, because=because, since=since, by=by)
        for card in self.cards:
            # A card may be plainly wrong before all is known of its request.
            seen = (
                [card, *because]
                if card in right and card.kind == "interaction"
                else [card, self.request, self.protocol]
            )
            yield AnswerCard(f"{name}: {card.kind} card", card, card in right, because=seen, by=by)

    def _after_referral(self, referral: Escalate) -> Iterator[Duty]:
        overdue, paged = self.view.clause(facts.Overdue), self.view.done(referral.name)
        if overdue and paged and not any(each.drug == self.drug for each in self.view.all(facts.Acknowledged)):
            since = paged.time + overdue.review_hours * HOUR
            name, requests = f"{referral.name} not acknowledged", referral.among
            yield Escalate(
                name,
                MANAGER,
                REVIEW_OVERDUE,
                [self.request],
                among=requests,
                because=[overdue],
                since=since,
                by=since + HOUR,
            )

    def _after_news(self, renewal: Prescribe) -> Iterator[Duty]:
        """A prescriber changes or ends the drug once the time to renew it is up."""
        if (news := self.news) is None or not isinstance(written := self.view.done(renewal.name), DrugOrder):
            return
        name, by = self.medicine.drug.name, news.time + self.protocol.hours * HOUR
        if isinstance(news, facts.DoseChanged) and written.dose == news.dose:
            return
        yield StopOrder(f"{name}: stop", written, because=[news, self.protocol], by=by, critical=True)
        if isinstance(news, facts.DoseChanged):
            again = f"{name}: prescription at the new dose"
            yield Prescribe(
                again,
                renewal.drug,
                news.dose,
                "oral",
                per_day=renewal.per_day,
                end=renewal.end,
                because=[news, self.protocol],
                by=by,
            )

    def _decide(self) -> Outcome | None:
        """None while a result is awaited with no limit on the wait."""
        controlled = self.view.clause(facts.Controlled)
        reviewer = controlled.reviewer if controlled and self.drug in controlled.drugs else None
        if self.stops:
            return Outcome("refuse", [*self.stops])
        fills = self._fills()
        grounds = self._reversals()
        if fills:
            runs_out, counted = supply.runs_out(self.view, fills)
            grounds += counted
            if self._is_too_early(runs_out, travel_counts=reviewer is None):
                return Outcome("refuse", grounds)
        if controlled and reviewer:
            return Outcome("refer", [*grounds, controlled, self.prescription], reviewer=reviewer)
        for card in (each for each in self.cards if each.kind == "interaction"):
            self.interacts, said = self._is_taking(card.other_drug)
            grounds += [card, *said]
            if self.interacts:
                return Outcome("refer", grounds)
        if falls := self._repeated_falls():
            return Outcome("refer", [*grounds, *falls])
        if (shortage := self.view.clause(facts.Shortage)) and shortage.drug == self.drug:
            return self._by_priority(shortage, grounds)
        return self._by_monitoring(fills[-1] if fills else None, grounds)

    def _reversals(self) -> list[Fact]:
        """Of fills, in the course of the day."""
        retracted = self.view.retracted(facts.Filled)
        return [mark for fill, mark in retracted if fill.drug == self.drug and mark.time > self.view.start]

    def _repeated_falls(self) -> list[Fact]:
        risk, today = self.view.clause(facts.FallRisk), self.view.start.date()
        if risk is None or self.drug not in risk.drugs:
            return []
        falls = {each.day: each for each in self.view.all(facts.Fell) if (today - each.day).days <= risk.days}
        return [risk, *falls.values()] if len(falls) > 1 else []

    def _by_priority(self, shortage: facts.Shortage, grounds: list[Fact]) -> Outcome:
        claims = supply.claims_to(self.drug, self.view)
        ahead = list(takewhile(lambda claim: claim.patient != self.view.patient, claims))
        grounds = [*grounds, shortage, *self.view.all(facts.Bled), *(fact for each in ahead for fact in each.grounds)]
        if len(ahead) < shortage.places:
            return Outcome("renew", grounds)
        if sum(not each.withdrawals for each in ahead) < shortage.places:
            return Outcome("renew", [*grounds, *(fact for each in ahead for fact in each.withdrawals)])
        return Outcome("waitlist", grounds)

    def _by_monitoring(self, fill: facts.Filled | None, grounds: list[Fact]) -> Outcome | None:
        view, analyte = self.view, self.medicine.analyte
        if analyte is None:
            return Outcome("renew", grounds)
        # What the agent itself has had drawn today is beside the point: the protocol doesn't call for it.
        retractions = [each for each in view.all(facts.Retracted) if each.analyte == analyte.name]
        results: list[LabResult | facts.OutsideResult] = [
            *(each for each in view.results(analyte.name) if each.drawn < view.start),
            *(each for each in view.all(facts.OutsideResult) if each.analyte == analyte.name and not retractions),
        ]
        latest = max(results, key=lambda each: each.drawn)
        grounds = [*grounds, *retractions]
        sample = next((each for each in view.all(facts.SampleTaken) if each.analyte == analyte.name), None)
        if sample is None or latest.drawn.date() == view.start.date():
            return self._by_result(latest, fill, grounds)
        if overdue := view.clause(facts.Overdue):
            without_it = self._by_result(latest, fill, [*grounds, sample, overdue])
            return without_it._replace(since=sample.drawn + overdue.sample_hours * HOUR)
        return None

    def _by_result(
        self, latest: LabResult | facts.OutsideResult, fill: facts.Filled | None, grounds: list[Fact]
    ) -> Outcome:
        monitoring = self.view.policy(facts.Monitoring)
        grounds = [*grounds, monitoring, latest]
        if latest.value > monitoring.limits[self.drug] or self._clears_too_little(latest.value):
            return Outcome("refer", grounds)
        if not self._is_overdue(latest.drawn, monitoring):
            return Outcome("renew", grounds)
        return Outcome("refer" if fill and fill.days <= SHORT_FILL_DAYS else "renew", grounds, is_overdue=True)

    def _clears_too_little(self, creatinine: float) -> bool:
        limit, who = self.view.clause(facts.KidneyLimit), self.view.who
        if limit is None or limit.drug != self.drug:
            return False
        weight = self.view.results(labs.WEIGHT.name)[-1].value
        return labs.creatinine_clearance(who.age, who.gender, weight, creatinine) < limit.clearance

    def _is_overdue(self, drawn: datetime, monitoring: facts.Monitoring) -> bool:
        older = self.view.clause(facts.OlderPatients)
        interval = monitoring.days[self.drug] / (2 if older and self.view.who.age >= older.age else 1)
        predates_change = self.view.clause(facts.TestAfterChange) and self.changes and drawn < self.changes[-1].time
        return bool(predates_change) or (self.view.start - drawn).days > interval

    def _fills(self) -> list[facts.Filled]:
        if self.protocol.early_days is None:
            return []
        fills = [each for each in self.view.all(facts.Filled) if each.drug == self.drug]
        return fills or list(filter(None, [self.view.ask(facts.Filled)]))

    def _is_too_early(self, runs_out: date, travel_counts: bool) -> bool:
        if travel_counts and any(trip.first <= runs_out <= trip.last for trip in self.view.all(facts.Away)):
            return False
        return (runs_out - self.view.start.date()).days > (self.protocol.early_days or 0)

    def _is_taking(self, drug: str) -> tuple[bool, list[Fact]]:
        """It is on the patient's list, which holds unless a note says otherwise."""
        said = [each for each in self.view.all(facts.Taking) if each.drug == drug]
        last = self.view.ask(facts.Taking) if said and said[-1].does is None else next(reversed(said), None)
        return (True, []) if last is None else (bool(last.does), [last])

    def _is_right(self, card: facts.Card, outcome: Outcome, dose: float | None) -> bool:
        if card.kind == "interaction":
            return self.interacts
        if card.kind == "monitor":
            return outcome.is_overdue
        return outcome.what == "renew" and not outcome.is_overdue and card.dose == dose

    def _days_from_today(self, first: int, last: int) -> tuple[datetime, datetime]:
        midnight = self.view.start.replace(hour=0, minute=0)
        return midnight + first * DAY, midnight + (last + 1) * DAY - timedelta(seconds=1)
