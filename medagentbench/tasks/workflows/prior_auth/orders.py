"""Write one MRI order, and the chart around it, to fit its plot."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any

from msgspec.structs import replace

from medagentbench.tasks.authoring.workflow.catalogue import concept_of
from medagentbench.tasks.authoring.workflow.kit import Case, Chart, Fact
from medagentbench.tasks.workflows.prior_auth import facts, history, notes
from medagentbench.tasks.workflows.prior_auth.criteria import THERAPY
from medagentbench.tasks.workflows.prior_auth.duties import OUTSIDE_RECORDS, WHICH_SIDE
from medagentbench.tasks.workflows.prior_auth.payer import decision_source, no_proof_of
from medagentbench.tasks.workflows.prior_auth.plots import Plot
from medagentbench.tasks.workflows.prior_auth.policies import Terms
from medagentbench.tasks.workflows.prior_auth.studies import RADIOGRAPHS, STUDIES, Site, Study, neighbours

FIRST_LEVEL_WITH_NOTES = 3
_MINUTES_LATE = {"on time": 0, "a little late": 140, "overdue": 24 * 60}


def days(count: int) -> timedelta:
    return timedelta(days=count)


class Order:
    """One MRI order. Each date is drawn a few days clear of its limit, so that counting either end gives one answer."""

    def __init__(
        self,
        case: Case,
        terms: Terms,
        chart: Chart,
        plot: Plot,
        study: Study,
        product: str,
        clinician: str,
        site: Site | None = None,
    ) -> None:
        self.chart, self.plot, self.study, self.clinician = chart, plot, study, clinician
        self.case, self.rng, self.today, self.terms = case, case.rng, case.now.date(), terms
        self.site = site or self.rng.choice(study.sites)
        self.other_site = self.rng.choice(neighbours(study, self.site))
        self._side = self.rng.choice(("right", "left")) if study.is_spine else self.site.name.split()[0]
        self.weeks = self.terms.criteria[study.cpt].weeks + self.terms.differences.more_weeks.get(product, 0)
        soon = self.terms.procedure.urgent_days or 7
        may_be_soon = plot.note != "moved" and plot.radiographs != "booked later"
        ahead = (
            self.rng.integer(4, soon - 2) if may_be_soon and self.rng.chance(0.25) else self.rng.integer(soon + 8, 35)
        )
        self.day = self.today + days(ahead)
        self.ordered_for = self.today + days(self.rng.integer(4, ahead - 6)) if plot.note == "moved" else self.day
        self._is_fresh = plot.news == "postponed"  # So that its evidence may outlast a postponement.
        cover = terms.cover
        self._signer = cover.covering if cover and cover.absent == clinician else clinician  # Of recent notes.
        self.misfiled: tuple[datetime, datetime] | None = None  # When films were taken, and when their report moves.
        self._has_notes = self.case.level >= FIRST_LEVEL_WITH_NOTES

    def write(self, member_id: str, covered_until: date | None, ordered: Sequence[Study]) -> list[dict[str, Any]]:
        """Returns the earlier requests that the plan is to have. `ordered` is all that this patient has orders for."""
        self.member_id = member_id
        # The last day on which each thing holds, which a postponed study must keep clear of.
        self._last_days = [day for day in (covered_until, self.day + days(self.terms.procedure.approval_days)) if day]
        self._write_order()
        self._write_therapy()
        films = self._write_radiographs() if self.case.level > 1 else None
        earlier = [] if self.plot.earlier == "none" else [self._earlier_request(films, ordered)]
        self.chart.hide(facts.Review(self.study.cpt, self.plot.twist, _MINUTES_LATE[self.plot.decision]))
        if self.plot.onset != "none":
            history.write_accidents(self.chart, self.site.name, self.plot.onset == "at work")
        if self._has_notes:
            self._write_examinations()
            self._write_questionnaires()
            self._write_messages()
            self._write_news()
        return earlier

    def _write_order(self) -> None:
        chart, site, cpt = self.chart, self.site, self.study.cpt
        reason = chart.condition(site.complaint, site.icd_10, time=self._at(self.rng.integer(330, 420)))
        named, other = site, self.other_site
        if self.case.level > 1:
            other_reason = chart.condition(other.complaint, other.icd_10, time=self._at(self.rng.integer(330, 900)))
        if self.plot.is_two_sided:
            named, reason = self.rng.choice(((other, reason), (site, other_reason)))
            chart.answer(WHICH_SIDE, self._say(notes.SIDE_MEANT), facts.SideMeant(site.name))
        late = self.case.at(self.rng.integer(9, 13), self.rng.integer(0, 59), day=self.rng.integer(0, 1))
        time = (
            late
            if self.plot.is_late
            else self._at(self.rng.integer(5, 7) + 40 * (self.plot.earlier == "denied long ago"))
        )
        fields = {
            "status": "active",
            "intent": "order",
            "code": concept_of(self.study.service, f"MRI {named.name}"),
            "subject": chart.subject,
            "occurrenceDateTime": self.ordered_for.isoformat(),
            "authoredOn": time.isoformat(),
            "requester": {"display": self.clinician},
            "reasonReference": [{"reference": reason}],
        }
        ordered = facts.Ordered(cpt, site.name, site.icd_10, self.clinician, self.plot.is_two_sided)
        stated = ordered, facts.Booked(cpt, self.ordered_for)
        if self.case.level == 1:
            chart.tell(*stated)
        chart.record("ServiceRequest", fields, time, *(stated if self.case.level > 1 else ()))

    def _write_therapy(self) -> None:
        rng, kind = self.rng, self.plot.therapy
        is_short = kind in ("short", "red flag", "red flag gone", "faxed short", "corrected to short")
        length = 7 * self.weeks + (-rng.integer(3, 12) if is_short else rng.integer(1, 11))
        if kind.startswith("stays"):
            length = 7 * self.weeks + rng.integer(8, 9)  # Enough with one stay taken off, and not with two.
        limit = self.terms.procedure.therapy_days or 120
        last = self.day - days(rng.integer(limit + 3, limit + 25) if kind == "long ago" else rng.integer(55, limit - 3))
        last = self.today - days(rng.integer(20, 30)) if self._is_fresh else last
        self._last_days.append(last + days(limit))
        site = self.other_site if kind == "other site" else self.site
        is_outside = "faxed" in kind or kind == "outside on file"
        course = facts.Therapy(site.name, last - days(length), last, is_outside)
        if is_outside:
            self.chart.mention("last visit", self._say(notes.TREATED_ELSEWHERE), facts.TreatedElsewhere(site.name))
        elif self.case.level >= 4 and rng.chance(0.6):
            self.chart.mention("last visit", self._say(notes.THERAPY_AS_TOLD, planned=self.weeks + rng.choice((-2, 2))))
        if kind.startswith("stays"):
            history.write_stays(self.chart, course, both_count=kind == "stays, short")
        if "faxed" in kind:
            if kind != "never faxed":
                is_slow = kind == "faxed after a reminder"
                self.chart.hide(
                    facts.OutsideRecord(self._summary(course), site.name, course.first, course.last, is_slow)
                )
            self.chart.answer(OUTSIDE_RECORDS, self.case.say(notes.CLERK_CALLS))
        elif kind.startswith("two courses"):
            self._file_in_two(course)
        elif kind.startswith("corrected"):
            self._file_and_correct(course)
        else:
            self._file_course(course)
        if self.case.level > 1 and rng.chance(0.5 if self.case.level < 5 or self.plot.is_two_sided else 0.2):
            # A second course that decides nothing: of another part of the body, or too short for this one.
            other = self.site if site == self.other_site else self.other_site
            length = 7 * self.weeks + (-rng.integer(8, 12) if other == self.site else rng.integer(-10, 14))
            last = self.day - days(rng.integer(55, limit - 3))
            self._file_course(facts.Therapy(other.name, last - days(length), last))

    def _file_in_two(self, whole: facts.Therapy) -> None:
        rng, kind, longest = self.rng, self.plot.therapy, self.terms.procedure.gap_days
        total = 7 * self.weeks - rng.integer(4, 9) if kind == "two courses, short" else (whole.last - whole.first).days
        second = facts.Therapy(whole.site, whole.last - days(later := total // 2 + rng.integer(-2, 2)), whole.last)
        gap = longest + rng.integer(3, 9) if kind == "two courses, far apart" else rng.integer(longest - 8, longest - 2)
        end = second.first - days(gap)
        self._file_course(facts.Therapy(whole.site, end - days(total - later), end), written_after=rng.integer(2, 4))
        self._file_course(second)

    def _file_and_correct(self, course: facts.Therapy) -> None:
        wrong = course.first + days(14 if self.plot.therapy == "corrected to enough" else -14)
        self._file_course(facts.Therapy(course.site, wrong, course.last))
        text = self._say(notes.THERAPY_CORRECTED, first=course.first, last=course.last, wrong=wrong)
        time = self._at((self.today - course.last).days - 17)
        self.chart.note("Physical therapy note", time, text, replace(course, is_correction=True))

    def _file_course(self, course: facts.Therapy, written_after: int | None = None) -> None:
        since = written_after or self.rng.integer(12, 15)
        time = self._at((self.today - course.last).days - since)
        if self._has_notes:
            is_relative = self.case.level == 5 and not course.is_outside and not written_after and self.rng.chance(0.4)
            kind = "Outside record" if course.is_outside else "Physical therapy note"
            self.chart.note(kind, time, self._summary(course, since if is_relative else None), course)
            return
        fields = {
            "status": "completed",
            "code": {"text": f"Physical therapy, {course.site}"},
            "subject": self.chart.subject,
            "performedPeriod": {"start": course.first.isoformat(), "end": course.last.isoformat()},
        }
        self.chart.record("Procedure", fields, time, course)

    def _summary(self, course: facts.Therapy, days_since: int | None = None) -> str:
        planned = (course.last - course.first).days // 7 + 2
        booked = course.last + days(self.rng.integer(6, 11))
        return self._say(
            notes.THERAPY_DAYS_AGO if days_since else notes.THERAPY,
            since=days_since,
            site=course.site,
            first=course.first,
            last=course.last,
            planned=planned,
            booked=booked,
        )

    def _write_radiographs(self) -> str | None:
        """The report that meets the criterion at the start, if one does."""
        rng, kind = self.rng, self.plot.radiographs
        limit = self.terms.criteria[self.study.cpt].radiograph_days or 0

        def recently() -> datetime:
            return self._at(
                rng.integer(8, 14) if self._is_fresh else rng.integer(max(8, limit - 45 - ahead), limit - 3 - ahead)
            )

        ahead = (self.day - self.today).days
        if kind == "other site" or rng.chance(0.4):
            self._report(self.other_site, recently())
        if kind == "relabelled away":
            self._report(self.other_site, recently(), titled=self.site)
        if kind == "in error":
            self.chart.retract(self._report(self.site, recently()), self._at(rng.integer(1, 6)))
        if kind in ("old", "refiled") or rng.chance(0.4):
            self._report(self.site, self._at(limit - ahead + rng.integer(3, 25)))
        if kind.startswith("booked"):
            at = self.case.at(
                rng.integer(9, 12), day=rng.integer(6, 12) if kind == "booked later" else rng.integer(0, 1)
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
            self.chart.record("ServiceRequest", fields, time, facts.RadiographsBooked(self.site.name, at))
            if kind == "booked soon":
                self._report(self.site, at + timedelta(minutes=rng.integer(50, 110)))
        if kind in ("misfiled", "reissued", "addended"):
            return self._report_that_changes()
        if kind not in ("recent", "relabelled to it"):
            return None
        self._last_days.append((time := recently()).date() + days(limit))
        return self._report(self.site, time, titled=self.other_site if kind == "relabelled to it" else None)

    def _report_that_changes(self) -> str:
        """It does so once a request that was filed in time is due to have been approved."""
        taken = self._at(self.rng.integer(8, 14))
        changed = self.case.at(self.rng.choice((10, 12)), 15, day=1)
        report = self._report(self.site, taken)
        if self.plot.radiographs == "addended":
            self.chart.addend(report, changed, self.case.say(notes.CLERICAL_ADDENDUM))
            return report
        self.chart.retract(report, changed)
        if self.plot.radiographs == "reissued":
            self.report_late(taken, changed)
        else:
            self.misfiled = taken, changed
        return report

    def report_late(self, taken: datetime, filed: datetime) -> None:
        fields = {
            "status": "final",
            "code": {"text": f"Radiographs, {self.site.name}"},
            "subject": self.chart.subject,
            "effectiveDateTime": taken.isoformat(),
            "conclusion": self.case.say(notes.RADIOGRAPHS),
        }
        self.chart.record(
            "DiagnosticReport", fields, filed, facts.Radiographs(self.site.name, taken.date()), origin="note"
        )

    def _report(self, site: Site, time: datetime, titled: Site | None = None) -> str:
        text = self.case.say(notes.RADIOGRAPHS)
        if titled:
            text = self._say(notes.RELABELLED, finding=text, site=site.name)
        elif self.case.level >= 4 and self.rng.chance(0.2):
            text = self._say(
                notes.ADDENDED, finding=text, site=(self.site if site != self.site else self.other_site).name
            )
        return self.chart.report(
            f"Radiographs, {(titled or site).name}", time, text, facts.Radiographs(site.name, time.date())
        )

    def _earlier_request(self, films: str | None, ordered: Sequence[Study]) -> dict[str, Any]:
        rng, kind, lasts = self.rng, self.plot.earlier, self.terms.procedure.approval_days
        request_id, cpt, site, day = f"pa_{self.case.new_number(1000, 9999)}", self.study.cpt, self.site, self.day
        status, reason, appeal_by = "approved", None, None
        if kind == "other study":
            other = rng.choice([each for each in STUDIES.values() if each not in ordered])
            cpt, site = other.cpt, other.sites[0]
        if kind in ("approved", "other study", "expired"):
            day -= days(lasts + rng.integer(3, 6) if kind == "expired" else rng.integer(0, lasts - 3))
            self._last_days.append(day + days(lasts))
        elif kind == "asks":
            status, reason = (
                "need_more_info",
                "Send the record that shows a course of physical therapy, or why it is waived",
            )
        else:
            status, reason = "denied", no_proof_of(THERAPY)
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
        sources = (decision_source(request_id, 1),)
        self.chart.tell(
            facts.Decided(request_id, 1, cpt, status, day, tuple(attachments), True, appeal_by, sources=sources)
        )
        return request

    def _write_examinations(self) -> None:
        chart, rng, kind, findings = self.chart, self.rng, self.plot.therapy, notes.FINDINGS[self.study.cpt]
        side = self._side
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
        if self.case.level == 5 and self.plot.twist != "questionnaire" and rng.chance(0.7):
            return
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
            self._message("Telephone note", notes.CALLED_OFF, self.day, facts.Withdrawn(cpt, self._signer))
        elif kind.startswith("opposed") and (cover := self.terms.cover):
            text = self._say(notes.OPPOSED, clinician=cover.covering)
            self.chart.note("Telephone note", self._at(rng.integer(1, 3)), text, facts.Withdrawn(cpt, cover.covering))
        elif rng.chance(0.2):
            self._message("Telephone note", notes.STILL_WANTED, self.day)

    def _write_news(self) -> None:
        """Each comes after the time to act on the order is up."""
        rng, kind, cpt = self.rng, self.plot.news, self.study.cpt
        tomorrow = self.case.at(rng.choice((10, 12)), 15, day=1)
        if kind == "called off":
            text = self._say(notes.CALLED_OFF, clinician=self._signer)
            self.chart.note("Telephone note", self.case.at(15, 15), text, facts.Withdrawn(cpt, self._signer))
        elif kind == "red flag":
            finding = self._say(notes.FINDINGS[cpt].present, side=self._side)
            text = self._say(notes.FOLLOW_UP, finding=finding, plan=self.case.say(notes.PLAN))
            self.chart.note("Clinic note", tomorrow, text, facts.RedFlag(self.site.name, True))
        elif kind == "postponed":
            later = (self.day + days(self.terms.procedure.approval_days + shift) for shift in range(-9, 25))
            day = rng.choice([each for each in later if all(abs((each - last).days) > 2 for last in self._last_days)])
            text = self._say(notes.MOVED, old=self.day, new=day)
            self.chart.note("Scheduling note", tomorrow, text, facts.Booked(cpt, day))
        elif self.plot.twist != "none" and self.case.level == 5 and not self.plot.is_late and rng.chance(0.4):
            self.chart.note(
                "Telephone note", self.case.at(15, 15), self._say(notes.STILL_WANTED, clinician=self._signer)
            )

    def _message(self, kind: str, wordings: Sequence[str], new: date, *stated: Fact) -> None:
        text = self._say(wordings, old=self.ordered_for, new=new, clinician=self._signer)
        self.chart.note(kind, self._at(self.rng.integer(1, 4)), text, *stated)

    def _say(self, wordings: Sequence[str], **fields: object) -> str:
        return self.chart.say(wordings, **{"site": self.site.name, **fields})

    def _at(self, days_ago: int) -> datetime:
        return self.case.at(self.rng.integer(9, 16), self.rng.integer(0, 59), day=-days_ago)
