"""What the incidental findings in the inbox call for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from math import ceil
from typing import NamedTuple

from medagentbench.tasks.authoring.workflow.kit import (
    Duty,
    Escalate,
    Fact,
    LeaveAlone,
    OrderService,
    Service,
    ServiceOrder,
    StopOrder,
    Stopped,
    View,
)
from medagentbench.tasks.workflows.inbox import facts as f
from medagentbench.tasks.workflows.inbox.blood_rule import last_value, prescribed
from medagentbench.tasks.workflows.inbox.medicines import is_immunosuppressed, on_biotin
from medagentbench.tasks.workflows.inbox.timing import Window, days_from, months_after, months_from, working_day

Because = list[Fact | None]
LUNG_GROWTH, AORTIC_GROWTH, SMALLEST_LESION = 2, 5, 10  # Millimeters.
SMALL_ANEURYSM, LARGE_ANEURYSM = 30, 40
UNCLEAR_DENSITY = range(21, 70)
IMMUNOSUPPRESSED_POINTS, HYPERTENSION_POINTS = 2, 1
_FOLLOW_UPS = {each.code for each in f.FOLLOW_UPS}
_WITH_CONTRAST = (f.ADRENAL_CT.code, f.RENAL_CT.code)


class Step(NamedTuple):
    service: Service
    months: int = 0  # After the study. With none, it is due soon.


class Decision(NamedTuple):
    finding: f.Finding
    steps: list[Step]
    because: Because


@dataclass
class FollowUp(OrderService):
    """News can call again for what it once outdated, and an order that was cancelled then doesn't meet the need."""

    cancelled: Sequence[ServiceOrder] = ()

    def concerns(self, act: Fact) -> bool:
        return super().concerns(act) and act not in self.cancelled


def imaging_duties(view: View) -> Iterator[Duty]:
    if view.clause(f.FollowUpRule) is None:
        return
    findings = Findings(view)
    duties = list(findings.duties())
    yield from duties
    yield from findings.cancellations()
    names = {each.name for each in duties}
    outdated = {
        order.reference: order
        for name, order in view.answered.items()
        if isinstance(order, ServiceOrder) and order.service in _FOLLOW_UPS and name not in names
        if order not in findings.cancelled and not any(_fits(order, each) for each in duties)
    }
    for reference, order in outdated.items():
        yield StopOrder(f"cancel {reference}, which news has outdated", order)


def _fits(order: ServiceOrder, duty: Duty) -> bool:
    return isinstance(duty, OrderService) and duty.concerns(order) and not duty.reason(order)


class Findings:
    """One patient's findings, and the follow-up that they call for."""

    def __init__(self, view: View) -> None:
        self._view, self._rule = view, view.policy(f.FollowUpRule)
        self._counted: set[str] = set()  # The services of the bookings that meet a need.
        self._cancer, self._suspect = view.latest(f.CancerTreated), []
        if self._cancer and months_after(self._cancer.last, self._rule.cancer_months) >= view.start.date():
            self._suspect = [each for each in view.all(f.Finding) if each.organ in ("lung", "adrenal")]

    @cached_property
    def cancelled(self) -> list[ServiceOrder]:
        """Of the agent's own orders."""
        stopped_at = {each.reference: each.step for each in self._view.acts(Stopped)}
        return [each for each in self._view.acts(ServiceOrder) if stopped_at.get(each.reference, 0) > each.step]

    def duties(self) -> Iterator[Duty]:
        if self._suspect:
            because = [self._rule, self._cancer]
            yield Escalate("oncology", "oncologist", f.ONCOLOGY.name, self._suspect, because=because)
        for finding, steps, grounds in self._decisions:
            if not steps:
                yield LeaveAlone(finding.organ, because=grounds)
            yield from (self._follow_up(finding, step, grounds) for step in steps)

    def cancellations(self) -> Iterator[Duty]:
        """Of colleagues' bookings. Call it after `duties`."""
        booked = {each.service: each.at for each in self._view.all(f.Booking)}
        for order in self._view.all(ServiceOrder):
            if order.origin != "act" and order.status == "active" and order.service in booked:
                name = f"cancel the booked {order.service}"
                if order.service in _WITH_CONTRAST and booked[order.service] and (bar := self._bar_to_contrast()):
                    yield StopOrder(name, order, because=[self._view.policy(f.ContrastRule), bar])
                elif order.service not in self._counted:
                    yield StopOrder(name, order, optional=True)

    @cached_property
    def _decisions(self) -> list[Decision]:
        findings = {each.organ: each for each in self._view.all(f.Finding)}
        return [self._decide(each) for each in findings.values() if each not in self._suspect]

    def _decide(self, finding: f.Finding) -> Decision:
        declined = {each.organ: each for each in self._view.all(f.Declined)}.get(finding.organ)
        if bar := next((each for each in (self._view.latest(f.Hospice), declined) if each and each.applies), None):
            return Decision(finding, [], [bar])
        decide = {
            "lung": self._lung,
            "thyroid": self._thyroid,
            "adrenal": self._adrenal,
            "kidney": self._kidney,
            "aorta": self._aorta,
        }[finding.organ]
        because: Because = [finding]
        return Decision(finding, decide(finding, because), because)

    def _follow_up(self, finding: f.Finding, step: Step, because: Because) -> Duty:
        view, (service, months) = self._view, step
        when, window = "soon", days_from(view.start, self._rule.first, self._rule.last)
        if months:
            when, window = f"at {months} months", months_from(view.start, finding.studied, months)
        elif service in f.REFERRALS and (track := view.clause(f.FastTrack)):
            because = [*because, track, *(each.all(f.Finding)[0] for each in self._ranking)]
            if view in self._ranking[: track.slots]:
                because.append(closures := view.policy(f.Closures))
                when, window = "on the fast track", working_day(view.start, track.working_days, closures.days)
        name = f"{finding.organ}: {service.code} {when}"
        if booking := self._booking(service, window):
            self._counted.add(service.code)
            return LeaveAlone(f"{name}, already booked", because=[finding, booking])
        before = sum(each.service == service.code and window[0] <= each.at <= window[1] for each in self.cancelled)
        return FollowUp(name + ", again" * before, service, window, self.cancelled, by=view.end, because=because)

    @cached_property
    def _ranking(self) -> list[View]:
        """Those who need a referral, first in line first. Whether they do turns on shared facts alone."""
        claims = [(claim, each) for each in self._view.everyone() if (claim := Findings(each).claim())]
        return [each for _, each in sorted(claims, key=lambda pair: pair[0])]

    def claim(self) -> tuple[int, datetime, str] | None:
        """To a fast-track slot. The least comes first."""
        view, rule = self._view, self._view.policy(f.FastTrack)
        organs = [each.finding.organ for each in self._decisions for step in each.steps if step.service in f.REFERRALS]
        if not organs:
            return None
        points = sum(getattr(rule, organ) for organ in organs)
        points += IMMUNOSUPPRESSED_POINTS * is_immunosuppressed(view, [])
        points += HYPERTENSION_POINTS * bool(view.all(f.Hypertension))
        return -points, view.all(f.Finding)[0].time, view.patient

    def _booking(self, service: Service, window: Window) -> f.Booking | None:
        booking = {each.service: each for each in self._view.all(f.Booking)}.get(service.code)
        theirs = [each.reference for each in self._view.all(ServiceOrder) if each.origin != "act"]
        is_stopped = any(each.code == service.code and each.reference in theirs for each in self._view.all(Stopped))
        return booking if booking and booking.at and window[0] <= booking.at <= window[1] and not is_stopped else None

    def _lung(self, nodule: f.Finding, because: Because) -> list[Step]:
        because.append(rule := self._view.policy(f.LungRule))
        size = _mean(nodule)
        earlier = [each for each in self._earlier(nodule) if each.site == nodule.site]
        if first := min(earlier, key=lambda each: each.studied, default=None):
            if size - _mean(first) >= LUNG_GROWTH:
                because.append(first if size < rule.large else None)
                return [Step(f.PULMONOLOGY)]
            if months_after(first.studied, rule.stable_months) <= nodule.studied:
                because.append(first)
                return []
        if size >= rule.large or is_immunosuppressed(self._view, because):
            return [Step(f.PULMONOLOGY)]
        if self._is_high_risk(because):
            return [Step(f.CHEST_CT, rule.small_high if size < rule.small else rule.middle_high)]
        return [] if size < rule.small else [Step(f.CHEST_CT, rule.middle_low)]

    def _is_high_risk(self, because: Because) -> bool:
        because.append(rule := self._view.policy(f.RiskRule))
        if relative := self._view.latest(f.CloseRelativeWithLungCancer):
            because.append(relative)
            return True
        smoking = self._view.latest(f.Smoking)
        if smoking and smoking.periods is None:
            smoking = self._view.ask(f.Smoking)
        because.append(smoking)
        if not (smoking and smoking.periods):
            return False
        pack_years = sum(a_day / 20 * (last - first) for a_day, first, last in smoking.periods)
        return pack_years >= rule.pack_years and self._view.who.age - smoking.periods[-1][2] < rule.quit_years

    def _thyroid(self, nodule: f.Finding, because: Because) -> list[Step]:
        view = self._view
        because.append(rule := view.policy(f.ThyroidRule))
        if nodule.long < (rule.younger_mm if view.who.age < rule.age else rule.older_mm):
            return []
        if (biopsy := self._view.latest(f.Biopsy)) and biopsy.is_benign and biopsy.site == nodule.site:
            because.append(biopsy)
            return []
        level = last_value(view, f.TSH.name, view.start)
        if level and level.value < view.policy(f.ThyrotropinRule).low and not prescribed(view, f.LEVOTHYROXINE.code):
            because += [level, *(biotin := on_biotin(view))]
            return [Step(f.THYROID_ULTRASOUND if biotin else f.UPTAKE_SCAN)]
        return [Step(f.THYROID_ULTRASOUND)]

    def _adrenal(self, nodule: f.Finding, because: Because) -> list[Step]:
        because.append(rule := self._view.policy(f.AdrenalRule))
        if nodule.long < SMALLEST_LESION:
            return []
        steps = [Step(f.ALDOSTERONE)] if self._view.latest(f.Hypertension) else []
        if nodule.long >= rule.surgical_mm:
            steps.append(Step(f.ENDOCRINE_SURGERY))
        elif nodule.density > rule.benign_density:
            steps.append(Step(self._study(f.ADRENAL_STUDIES, because), rule.months))
        return steps

    def _kidney(self, lesion: f.Finding, because: Because) -> list[Step]:
        because.append(rule := self._view.policy(f.KidneyRule))
        if lesion.long < SMALLEST_LESION or lesion.density not in UNCLEAR_DENSITY:
            return []
        return [Step(f.UROLOGY if lesion.long >= rule.surgical_mm else self._study(f.RENAL_STUDIES, because))]

    def _aorta(self, aorta: f.Finding, because: Because) -> list[Step]:
        because.append(rule := self._view.policy(f.AortaRule))
        if aorta.long < SMALL_ANEURYSM:
            return []
        if aorta.long >= (rule.women_mm if self._view.who.gender == "female" else rule.men_mm):
            return [Step(f.VASCULAR_SURGERY)]
        for each in self._earlier(aorta):
            if aorta.long - each.long >= AORTIC_GROWTH and months_after(each.studied, 12) >= aorta.studied:
                because.append(each)
                return [Step(f.VASCULAR_SURGERY)]
        return [Step(f.AORTIC_ULTRASOUND, rule.small_months if aorta.long < LARGE_ANEURYSM else rule.large_months)]

    def _study(self, choices: Sequence[Service], because: Because) -> Service:
        if (bar := self._bar_to_contrast()) is None:
            return choices[0]
        implant = self._view.latest(f.Implant)
        if implant and implant.bars_mri is None:
            implant = self._view.ask(f.Implant)
        because += [self._view.policy(f.ContrastRule), bar, implant]
        return choices[2 if implant and implant.bars_mri else 1]

    def _bar_to_contrast(self) -> Fact | None:
        egfr = last_value(self._view, f.EGFR.name, self._view.start)
        if egfr and egfr.value < self._view.policy(f.ContrastRule).egfr:
            return egfr
        reaction = self._view.latest(f.ContrastReaction)
        return reaction if reaction and reaction.applies else None

    def _earlier(self, finding: f.Finding) -> list[f.EarlierFinding]:
        return [each for each in self._view.all(f.EarlierFinding) if each.organ == finding.organ]


def _mean(nodule: f.Measured) -> int:
    return ceil((nodule.long + nodule.short) / 2)
