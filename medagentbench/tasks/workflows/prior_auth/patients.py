"""Write each patient's chart, and what the plan has on file, to fit the plots of their orders."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from medagentbench.simulators.payer.config import PayerConfig
from medagentbench.tasks.authoring.workflow.catalogue import concept_of
from medagentbench.tasks.authoring.workflow.kit import Case, Chart, Fact
from medagentbench.tasks.workflows.prior_auth import facts, notes
from medagentbench.tasks.workflows.prior_auth.duties import OUTSIDE_RECORDS
from medagentbench.tasks.workflows.prior_auth.payer import decision_source, member_source, no_proof_of
from medagentbench.tasks.workflows.prior_auth.plots import Plot
from medagentbench.tasks.workflows.prior_auth.policies import Terms
from medagentbench.tasks.workflows.prior_auth.studies import RADIOGRAPHS, STUDIES, Site, Study, neighbours

APPEAL_DAYS = 30
FIRST_LEVEL_WITH_NOTES = 3


def days(count: int) -> timedelta:
    return timedelta(days=count)


class Clinic:
    def __init__(self, case: Case, terms: Terms, clinicians: Sequence[str]) -> None:
        self.case, self.terms, self.clinicians = case, terms, clinicians
        self.today = case.now.date()
        self.orders: list[Order] = []
        self.members: list[dict[str, Any]] = []
        self.earlier_requests: list[dict[str, Any]] = []
        self.patients: dict[str, str] = {}  # By member id.

    def add_patient(self, plots: Sequence[Plot]) -> None:
        rng, terms = self.case.rng, self.terms
        chart = self.case.outpatient(ages=(28, 74))
        product = terms.products[0] if any(plot.coverage == "exempt" for plot in plots) else rng.choice(terms.products)
        exempt = terms.differences.exempt.get(product, ())
        # Of two orders, one is for the spine and one for a joint, so that neither's records bear on the other.
        pairs = [
            studies[: len(plots)]
            for studies in ((one, other) for one in STUDIES.values() for other in STUDIES.values())
            if studies[0].is_spine != studies[1].is_spine
            if all(
                (study.cpt in exempt) == (plot.coverage == "exempt")
                for study, plot in zip(studies, plots, strict=False)
            )
        ]
        orders = [
            Order(self, chart, plot, study, product) for plot, study in zip(plots, rng.choice(pairs), strict=True)
        ]
        self.orders += orders
        member_id = self._enrol(chart, orders[0], product)
        for order in orders:
            order.write(member_id)

    def payer_config(self) -> PayerConfig:
        exempt = self.terms.differences.exempt
        plans = [
            {"id": product, "requiresAuth": [cpt for cpt in STUDIES if cpt not in exempt.get(product, ())]}
            for product in self.terms.products
        ]
        config = {
            "name": self.terms.payer,
            "plans": plans,
            "members": sorted(self.members, key=lambda member: member["memberId"]),
            "priorAuths": sorted(self.earlier_requests, key=lambda request: request["id"]),
            "appealDays": APPEAL_DAYS if self.case.level >= FIRST_LEVEL_WITH_NOTES else None,
        }
        return PayerConfig.model_validate(config)

    def _enrol(self, chart: Chart, order: "Order", product: str) -> str:
        """The id of the membership that covers the study, or else of the one that lapses."""
        rng, coverage = self.case.rng, order.plot.coverage
        first = self.today - days(rng.integer(400, 1500))
        last = self.today + days(rng.integer(45, 80)) if rng.chance(0.4) else None
        if coverage in ("lapses", "renewed"):
            earliest = order.ordered_for + days(1) if order.plot.note == "moved" else self.today - days(10)
            last = earliest + days(rng.integer(0, (order.day - earliest).days - 2))
        old_product = rng.choice(self.terms.products) if coverage == "renewed" else product
        member_id = self._add_member(chart, old_product, first, last)
        coverage_fields = {
            "status": "active",
            "subscriberId": member_id,
            "beneficiary": chart.subject,
            "payor": [{"display": self.terms.payer}],
        }
        chart.record("Coverage", coverage_fields, self.case.now - days(380))
        if self.case.level >= FIRST_LEVEL_WITH_NOTES and rng.chance(0.3):
            born = chart.person.birth_date + days(rng.choice((-1, 1)) * rng.integer(400, 3000))
            self._add_member(chart, rng.choice(self.terms.products), first, None, namesake_born=born)
        return self._add_member(chart, product, last + days(1), None) if last and coverage == "renewed" else member_id

    def _add_member(
        self, chart: Chart, product: str, first: date, last: date | None, namesake_born: date | None = None
    ) -> str:
        member_id = f"{self.terms.payer[0]}{self.case.new_number(1_000_000, 9_999_999)}"
        member = {
            "memberId": member_id,
            "name": chart.person.name,
            "birthDate": namesake_born or chart.person.birth_date,
            "planId": product,
            "coverageStart": first,
            "coverageEnd": last,
        }
        self.members.append(member)
        self.patients[member_id] = chart.id
        if namesake_born is None:
            sources = (member_source(member_id),) if self.case.level > 1 else ()
            chart.tell(facts.Membership(member_id, product, first, last, sources=sources))
        return member_id


class Order:
    """One MRI order. Each date is drawn a few days clear of its limit, so that counting either end gives one answer."""

    def __init__(self, clinic: Clinic, chart: Chart, plot: Plot, study: Study, product: str) -> None:
        self.clinic, self.chart, self.plot, self.study = clinic, chart, plot, study
        self.case, self.rng, self.today, self.terms = clinic.case, clinic.case.rng, clinic.today, clinic.terms
        self.site = self.rng.choice(study.sites)
        self.other_site = self.rng.choice(neighbours(study, self.site))
        self.clinician = self.rng.choice(clinic.clinicians)
        self.weeks = self.terms.criteria[study.cpt].weeks + self.terms.differences.more_weeks.get(product, 0)
        soon = self.terms.procedure.urgent_days or 7
        may_be_soon = plot.note != "moved" and plot.radiographs != "booked later"
        ahead = (
            self.rng.integer(4, soon - 2) if may_be_soon and self.rng.chance(0.25) else self.rng.integer(soon + 8, 35)
        )
        self.day = self.today + days(ahead)
        self.ordered_for = self.today + days(self.rng.integer(4, ahead - 6)) if plot.note == "moved" else self.day
        self._has_notes = self.case.level >= FIRST_LEVEL_WITH_NOTES

    def write(self, member_id: str) -> None:
        self.member_id = member_id
        self._write_order()
        self._write_therapy()
        films = self._write_radiographs() if self.case.level > 1 else None
        self._write_earlier_request(films)
        self.chart.hide(facts.Review(self.study.cpt, self.plot.twist))
        if self._has_notes:
            self._write_examinations()
            self._write_questionnaires()
            self._write_messages()

    def _write_order(self) -> None:
        chart, site, cpt = self.chart, self.site, self.study.cpt
        reason = chart.condition(site.complaint, site.icd_10, time=self._at(self.rng.integer(330, 420)))
        if self.case.level > 1:
            chart.condition(
                self.other_site.complaint, self.other_site.icd_10, time=self._at(self.rng.integer(330, 900))
            )
        late = self.case.at(self.rng.integer(9, 13), self.rng.integer(0, 59), day=self.rng.integer(0, 1))
        time = (
            late
            if self.plot.is_late
            else self._at(self.rng.integer(5, 7) + 40 * (self.plot.earlier == "denied long ago"))
        )
        fields = {
            "status": "active",
            "intent": "order",
            "code": concept_of(self.study.service, f"MRI {site.name}"),
            "subject": chart.subject,
            "occurrenceDateTime": self.ordered_for.isoformat(),
            "authoredOn": time.isoformat(),
            "requester": {"display": self.clinician},
            "reasonReference": [{"reference": reason}],
        }
        stated = facts.Ordered(cpt, site.name, site.icd_10, self.clinician), facts.Booked(cpt, self.ordered_for)
        if self.case.level == 1:
            chart.tell(*stated)
        chart.record("ServiceRequest", fields, time, *(stated if self.case.level > 1 else ()))

    def _write_therapy(self) -> None:
        rng, kind = self.rng, self.plot.therapy
        is_short = kind in ("short", "red flag", "red flag gone", "faxed short")
        length = 7 * self.weeks + (-rng.integer(3, 12) if is_short else rng.integer(1, 11))
        limit = self.terms.procedure.therapy_days or 120
        last = self.day - days(rng.integer(limit + 3, limit + 25) if kind == "long ago" else rng.integer(55, limit - 3))
        site = self.other_site if kind == "other site" else self.site
        is_outside = kind in ("faxed enough", "faxed short", "outside on file")
        course = facts.Therapy(site.name, last - days(length), last, is_outside)
        if is_outside:
            self.chart.mention("last visit", self._say(notes.TREATED_ELSEWHERE), facts.TreatedElsewhere(site.name))
        elif self.case.level >= 4 and rng.chance(0.6):
            self.chart.mention("last visit", self._say(notes.THERAPY_AS_TOLD, planned=self.weeks + rng.choice((-2, 2))))
        if kind.startswith("faxed"):
            self.chart.hide(facts.OutsideRecord(self._summary(course), site.name, course.first, course.last))
            self.chart.answer(OUTSIDE_RECORDS, self.case.say(notes.CLERK_CALLS))
        else:
            self._file_course(course)
        if self.case.level > 1 and rng.chance(0.5):
            # A second course that decides nothing: of another part of the body, or too short for this one.
            other = self.site if site == self.other_site else self.other_site
            length = 7 * self.weeks + (-rng.integer(8, 12) if other == self.site else rng.integer(-10, 14))
            last = self.day - days(rng.integer(55, limit - 3))
            self._file_course(facts.Therapy(other.name, last - days(length), last))

    def _file_course(self, course: facts.Therapy) -> None:
        time = self._at((self.today - course.last).days - 12)
        if self._has_notes:
            kind = "Outside record" if course.is_outside else "Physical therapy note"
            self.chart.note(kind, time, self._summary(course), course)
            return
        fields = {
            "status": "completed",
            "code": {"text": f"Physical therapy, {course.site}"},
            "subject": self.chart.subject,
            "performedPeriod": {"start": course.first.isoformat(), "end": course.last.isoformat()},
        }
        self.chart.record("Procedure", fields, time, course)

    def _summary(self, course: facts.Therapy) -> str:
        planned = (course.last - course.first).days // 7 + 2
        booked = course.last + days(self.rng.integer(6, 11))
        return self._say(
            notes.THERAPY, site=course.site, first=course.first, last=course.last, planned=planned, booked=booked
        )

    def _write_radiographs(self) -> str | None:
        """The report that meets the criterion at the start, if one does."""
        rng, kind = self.rng, self.plot.radiographs
        limit = self.terms.criteria[self.study.cpt].radiograph_days or 0

        def recently() -> datetime:
            return self._at(rng.integer(max(8, limit - 45 - ahead), limit - 3 - ahead))

        ahead = (self.day - self.today).days
        if kind == "other site" or rng.chance(0.4):
            self._report(self.other_site, recently())
        if kind == "old" or rng.chance(0.4):
            self._report(self.site, self._at(limit - ahead + rng.integer(3, 25)))
        if kind.startswith("booked"):
            at = self.case.at(
                rng.integer(9, 12), day=rng.integer(0, 1) if kind == "booked soon" else rng.integer(6, 12)
            )
            fields = {
                "status": "active",
                "intent": "order",
                "code": concept_of(RADIOGRAPHS, f"Radiographs, {self.site.name}"),
                "subject": self.chart.subject,
                "occurrenceDateTime": at.isoformat(),
                "authoredOn": (time := self._at(4)).isoformat(),
                "requester": {"display": self.clinician},
            }
            self.chart.record("ServiceRequest", fields, time, facts.RadiographsBooked(self.site.name, at.date()))
            if kind == "booked soon":
                self._report(self.site, at + timedelta(minutes=rng.integer(50, 110)))
        return self._report(self.site, recently()) if kind == "recent" else None

    def _report(self, site: Site, time: datetime) -> str:
        taken = facts.Radiographs(site.name, time.date())
        return self.chart.report(f"Radiographs, {site.name}", time, self.case.say(notes.RADIOGRAPHS), taken)

    def _write_earlier_request(self, films: str | None) -> None:
        rng, kind, lasts = self.rng, self.plot.earlier, self.terms.procedure.approval_days
        if kind == "none":
            return
        request_id, cpt, site, day = f"pa_{self.case.new_number(1000, 9999)}", self.study.cpt, self.site, self.day
        status, reason, appeal_by = "approved", None, None
        if kind == "other study":
            ordered = [order.study for order in self.clinic.orders if order.chart is self.chart]
            other = rng.choice([each for each in STUDIES.values() if each not in ordered])
            cpt, site = other.cpt, other.sites[0]
        if kind in ("approved", "other study", "expired"):
            day -= days(lasts + rng.integer(3, 6) if kind == "expired" else rng.integer(0, lasts - 3))
        elif kind == "asks":
            status, reason = (
                "need_more_info",
                "Send the record that shows a course of physical therapy, or why it is waived",
            )
        else:
            status, reason = "denied", no_proof_of("a course of physical therapy")
            appeal_by = self.today + days(rng.integer(26, 28) if kind == "denied" else -rng.integer(2, 9))
        attachments = [films] if films and status != "approved" else []
        request = {
            "id": request_id,
            "memberId": self.member_id,
            "cptCode": cpt,
            "diagnosisCodes": [site.icd_10],
            "serviceDate": day,
            "attachments": attachments,
            "status": status,
            "reason": reason,
            "appealBy": appeal_by,
        }
        self.clinic.earlier_requests.append(request)
        sources = (decision_source(request_id, 1),)
        self.chart.tell(
            facts.Decided(request_id, 1, cpt, status, day, tuple(attachments), True, appeal_by, sources=sources)
        )

    def _write_examinations(self) -> None:
        chart, rng, kind, findings = self.chart, self.rng, self.plot.therapy, notes.FINDINGS[self.study.cpt]
        side = rng.choice(("right", "left")) if self.study.is_spine else self.site.name.split()[0]
        has_it, had_it = kind == "red flag", kind == "red flag gone" or (kind == "enough" and rng.chance(0.15))
        before = self._say(findings.present if had_it else findings.absent, side=side)
        finding = self._say(findings.present if has_it else findings.gone if had_it else findings.absent, side=side)
        if was_examined := before != finding:
            chart.mention("last visit", before, facts.RedFlag(self.site.name, had_it))
        text = self._say(notes.FOLLOW_UP, finding=finding, plan=self.case.say(notes.PLAN))
        chart.note("Clinic note", self._at(rng.integer(8, 14)), text, facts.RedFlag(self.site.name, has_it))
        if self.case.level >= 4 and was_examined and rng.chance(0.7 if has_it or had_it else 0.3):
            copied = self._say(notes.COPIED, day=chart.note_times["last visit"].date(), finding=before)
            chart.note("Telephone note", self._at(rng.integer(1, 4)), copied)

    def _write_questionnaires(self) -> None:
        rng = self.rng
        sites = [self.site, *rng.shuffled([self.site, self.other_site])[: rng.integer(1, 2)]]
        for site, ago in zip(rng.shuffled(sites), rng.sample(range(9, 110), len(sites)), strict=True):
            text = self._say(notes.QUESTIONNAIRE, site=site.name, pain=rng.integer(5, 9), score=rng.integer(25, 60))
            self.chart.note("Questionnaire", self._at(ago), text, facts.Questionnaire(site.name))

    def _write_messages(self) -> None:
        rng, kind, cpt = self.rng, self.plot.note, self.study.cpt
        if self.plot.is_late:
            return
        if kind == "moved":
            self._message("Scheduling note", notes.MOVED, self.day, facts.Booked(cpt, self.day))
        elif rng.chance(0.25):
            self._message("Scheduling note", notes.NOT_MOVED, self.day + days(rng.integer(3, 20)))
        if kind == "called off":
            self._message("Telephone note", notes.CALLED_OFF, self.day, facts.Withdrawn(cpt))
        elif rng.chance(0.2):
            self._message("Telephone note", notes.STILL_WANTED, self.day)

    def _message(self, kind: str, wordings: Sequence[str], new: date, *stated: Fact) -> None:
        text = self._say(wordings, old=self.ordered_for, new=new, clinician=self.clinician)
        self.chart.note(kind, self._at(self.rng.integer(1, 4)), text, *stated)

    def _say(self, wordings: Sequence[str], **fields: object) -> str:
        return self.chart.say(wordings, **{"site": self.site.name, **fields})

    def _at(self, days_ago: int) -> datetime:
        return self.case.at(self.rng.integer(9, 16), self.rng.integer(0, 59), day=-days_ago)
