"""What the incidental findings in the inbox call for."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from math import ceil
from typing import NamedTuple, TypeVar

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
from medagentbench.tasks.workflows.inbox.timing import Window, days_from, months_after, months_from

F = TypeVar("F", bound=Fact)
Because = list[Fact | None]
LUNG_GROWTH, AORTIC_GROWTH, SMALLEST_LESION = 2, 5, 10  # Millimeters.
SMALL_ANEURYSM, LARGE_ANEURYSM = 30, 40
UNCLEAR_DENSITY = range(21, 70)
_WITH_CONTRAST = (f.ADRENAL_CT.code, f.RENAL_CT.code)


class Step(NamedTuple):
    service: Service
    months: int = 0  # After the study. With none, it is due soon.


def imaging_duties(view: View) -> Iterator[Duty]:
    if view.clause(f.FollowUpRule) is None:
        return
    known = Known(view, view.now)
    duties = list(known.duties())
    yield from duties
    yield from known.cancellations()
    for order in view.acts(ServiceOrder):
        is_cancelled = any(each.reference == order.reference and each.step > order.step for each in view.acts(Stopped))
        is_outdated = not _fits(order, duties) and _fits(order, list(Known(view, order.time).duties()))
        if is_outdated and not is_cancelled:
            yield StopOrder(f"cancel {order.reference}, which news has outdated", order)


def _fits(order: ServiceOrder, duties: Sequence[Duty]) -> bool:
    return any(each.concerns(order) and not each.reason(order) for each in duties if isinstance(each, OrderService))


class Known:
    """What had reached the chart by a time, and the follow-up that it calls for."""

    def __init__(self, view: View, until: datetime) -> None:
        self._view, self._until, self._rule = view, until, view.policy(f.FollowUpRule)
        self._counted: set[str] = set()  # The services of the bookings that meet a need.

    def duties(self) -> Iterator[Duty]:
        findings = {each.organ: each for each in self._all(f.Finding)}
        hospice, cancer = self._latest(f.Hospice), self._latest(f.CancerTreated)
        if cancer and months_after(cancer.last, self._rule.cancer_months) >= self._view.start.date():
            suspect = [each for each in self._all(f.Finding) if each.organ in ("lung", "adrenal")]
            findings = {organ: each for organ, each in findings.items() if each not in suspect}
            if suspect:
                yield Escalate("oncology", "oncologist", f.ONCOLOGY.name, suspect, because=[self._rule, cancer])
        for organ, finding in findings.items():
            declined = {each.organ: each for each in self._all(f.Declined)}.get(organ)
            if bar := next((each for each in (hospice, declined) if each and each.applies), None):
                yield LeaveAlone(organ, because=[bar])
            else:
                yield from self._follow_up(finding)

    def cancellations(self) -> Iterator[Duty]:
        """Of colleagues' bookings. Call it after `duties`."""
        booked = {each.service: each.at for each in self._all(f.Booking)}
        for order in self._all(ServiceOrder):
            if order.origin != "act" and order.status == "active" and order.service in booked:
                name = f"cancel the booked {order.service}"
                if order.service in _WITH_CONTRAST and booked[order.service] and (bar := self._bar_to_contrast()):
                    yield StopOrder(name, order, because=[self._view.policy(f.ContrastRule), bar])
                elif order.service not in self._counted:
                    yield StopOrder(name, order, optional=True)

    def _follow_up(self, finding: f.Finding) -> Iterator[Duty]:
        decide = {
            "lung": self._lung,
            "thyroid": self._thyroid,
            "adrenal": self._adrenal,
            "kidney": self._kidney,
            "aorta": self._aorta,
        }[finding.organ]
        because: Because = [finding]
        steps = decide(finding, because)
        if not steps:
            yield LeaveAlone(finding.organ, because=because)
        for service, months in steps:
            name = f"{finding.organ}: {service.code} {f'at {months} months' if months else 'soon'}"
            start, soon = self._view.start, (self._rule.first, self._rule.last)
            window = months_from(start, finding.studied, months) if months else days_from(start, *soon)
            if booking := self._booking(service, window):
                self._counted.add(service.code)
                yield LeaveAlone(f"{name}, already booked", because=[finding, booking])
            else:
                yield OrderService(name, service, window, by=self._view.end, because=because)

    def _booking(self, service: Service, window: Window) -> f.Booking | None:
        booking = {each.service: each for each in self._all(f.Booking)}.get(service.code)
        theirs = [each.reference for each in self._all(ServiceOrder) if each.origin != "act"]
        is_stopped = any(each.code == service.code and each.reference in theirs for each in self._all(Stopped))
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
        if size >= rule.large:
            return [Step(f.PULMONOLOGY)]
        if self._is_high_risk(because):
            return [Step(f.CHEST_CT, rule.small_high if size < rule.small else rule.middle_high)]
        return [] if size < rule.small else [Step(f.CHEST_CT, rule.middle_low)]

    def _is_high_risk(self, because: Because) -> bool:
        because.append(rule := self._view.policy(f.RiskRule))
        if relative := self._latest(f.CloseRelativeWithLungCancer):
            because.append(relative)
            return True
        smoking = self._latest(f.Smoking)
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
        if (biopsy := self._latest(f.Biopsy)) and biopsy.is_benign and biopsy.site == nodule.site:
            because.append(biopsy)
            return []
        level = last_value(view, f.TSH.name, view.start)
        if level and level.value < view.policy(f.ThyrotropinRule).low and not prescribed(view, f.LEVOTHYROXINE.code):
            because.append(level)
            return [Step(f.UPTAKE_SCAN)]
        return [Step(f.THYROID_ULTRASOUND)]

    def _adrenal(self, nodule: f.Finding, because: Because) -> list[Step]:
        because.append(rule := self._view.policy(f.AdrenalRule))
        if nodule.long < SMALLEST_LESION:
            return []
        steps = [Step(f.ALDOSTERONE)] if self._latest(f.Hypertension) else []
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
        implant = self._latest(f.Implant)
        if implant and implant.bars_mri is None:
            implant = self._view.ask(f.Implant)
        because += [self._view.policy(f.ContrastRule), bar, implant]
        return choices[2 if implant and implant.bars_mri else 1]

    def _bar_to_contrast(self) -> Fact | None:
        egfr = last_value(self._view, f.EGFR.name, self._view.start)
        if egfr and egfr.value < self._view.policy(f.ContrastRule).egfr:
            return egfr
        reaction = self._latest(f.ContrastReaction)
        return reaction if reaction and reaction.applies else None

    def _earlier(self, finding: f.Finding) -> list[f.EarlierFinding]:
        return [each for each in self._all(f.EarlierFinding) if each.organ == finding.organ]

    def _all(self, kind: type[F]) -> list[F]:
        return [each for each in self._view.all(kind) if each.time <= self._until]

    def _latest(self, kind: type[F]) -> F | None:
        return next(reversed(self._all(kind)), None)


def _mean(nodule: f.Measured) -> int:
    return ceil((nodule.long + nodule.short) / 2)
