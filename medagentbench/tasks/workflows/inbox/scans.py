"""Write a patient's scan, with its addendum, the earlier studies and a colleague's booking."""

from datetime import date, datetime

from msgspec.structs import replace

from medagentbench.tasks.authoring.workflow.kit import DAY, Service
from medagentbench.tasks.workflows.inbox import facts as f
from medagentbench.tasks.workflows.inbox import note_text
from medagentbench.tasks.workflows.inbox import report_text as text
from medagentbench.tasks.workflows.inbox.notes import Notes, spelled
from medagentbench.tasks.workflows.inbox.policies import ImagingRules
from medagentbench.tasks.workflows.inbox.timing import months_after

_LOBES = {
    "right upper lobe": "RUL",
    "right middle lobe": "RML",
    "right lower lobe": "RLL",
    "left upper lobe": "LUL",
    "left lower lobe": "LLL",
}
_OTHER_SIDE = {"left": "right", "right": "left"}


class Scan:
    """Each organ's method draws its finding as it really is. `write` may first report one of them wrongly."""

    def __init__(self, notes: Notes, rules: ImagingRules) -> None:
        self._notes, self._rules = notes, rules
        self._case, self._chart, self._rng = notes.case, notes.chart, notes.case.rng
        self._time = self._case.at(self._rng.integer(9, 16), self._rng.integer(0, 59), day=-self._rng.integer(2, 3))
        self._day = self._time.date()
        self._lobes = self._rng.shuffled(_LOBES)
        self._findings: dict[str, f.Finding] = {}
        self._has_earlier_nodule = False
        self._likely: dict[str, tuple[Service, int]] = {}  # What a colleague might book, and at how many months.

    def lung(self, story: str, is_high_risk: bool) -> None:
        """New, large, grown, crept (over two studies), stable, recent (too soon to tell) or elsewhere."""
        rng, rule = self._rng, self._rules.lung
        size = rng.choice((rule.small - 1, rule.small, rule.large - 1, rule.large - 1))
        if story == "large" or (story == "stable" and rng.chance(0.4)):
            size = rule.large + rng.integer(0, 1)
        lobe = self._lobes[0]
        self._found("lung", lobe, *self._axes(size))
        long_ago, lately = rule.stable_months + rng.integer(2, 9), rng.integer(9, rule.stable_months - 3)
        earlier = {
            "grown": [(lobe, 2, rng.choice((long_ago, lately)))],
            "crept": [(lobe, 2, long_ago), (lobe, 1, lately)],
            "stable": [(lobe, 1, long_ago), (lobe, 0, lately)][: rng.integer(1, 2)],
            "recent": [(lobe, rng.integer(0, 1), rule.stable_months - rng.integer(2, 5))],
            "elsewhere": [(self._lobes[1], rng.choice((0, 2)), long_ago)],
        }.get(story, [])
        for place, (site, growth, months) in enumerate(earlier):
            self._earlier("lung", site, *self._axes(size - growth), months, is_first=place == 0)
        high = rule.small_high if size < rule.small else rule.middle_high
        self._likely["lung"] = f.CHEST_CT, high if is_high_risk else rule.middle_low

    def thyroid(self, story: str) -> None:
        """Small, large, biopsied, other side or failed biopsy."""
        rng, rule, side = self._rng, self._rules.thyroid, self._rng.choice([*_OTHER_SIDE])
        cutoff = rule.younger_mm if self._chart.age < rule.age else rule.older_mm
        long = cutoff - rng.integer(1, 2) if story == "small" else cutoff + rng.integer(0, 2)
        self._found("thyroid", side, long, long - rng.integer(2, 5))
        if story not in ("small", "large"):
            biopsy = f.Biopsy(_OTHER_SIDE[side] if story == "other side" else side, story != "failed biopsy")
            wordings = note_text.BENIGN_BIOPSY if biopsy.is_benign else note_text.FAILED_BIOPSY
            self._notes.add(self._notes.when("biopsy"), wordings, biopsy, site=biopsy.site)
        self._likely["thyroid"] = f.THYROID_ULTRASOUND, 0

    def adrenal(self, story: str, choice: int) -> None:
        """Tiny, fatty, dense or large. `choice` is the place of the study that the patient can have."""
        rng, rule = self._rng, self._rules.adrenal
        bounds = {"tiny": (8, 9), "large": (rule.surgical_mm, rule.surgical_mm + 3)}
        long = rng.integer(*bounds.get(story, (12, rule.surgical_mm - 1)))
        is_fatty = story == "fatty" or (story == "large" and rng.chance(0.6))
        density = rule.benign_density + (-rng.integer(0, 5) if is_fatty else rng.integer(1, 9))
        self._found("adrenal", rng.choice([*_OTHER_SIDE]), long, long - rng.integer(1, long // 4), density)
        self._likely["adrenal"] = f.ADRENAL_STUDIES[rng.choice((0, choice))], rule.months

    def kidney(self, story: str, choice: int) -> None:
        """Cyst, unclear or large."""
        rng, limit = self._rng, self._rules.kidney.surgical_mm
        long = rng.integer(limit, limit + 4) if story == "large" else rng.integer(limit - 14, limit - 1)
        density = rng.choice((16, 19, 20, 70, 74) if story == "cyst" else (22, 26, 34, 45, 63, 68))
        self._found("kidney", rng.choice([*_OTHER_SIDE]), long, long - rng.integer(1, 5), density)
        self._likely["kidney"] = f.RENAL_STUDIES[rng.choice((0, choice))], 0

    def aorta(self, story: str) -> None:
        """New, wide (between the limits for women and men), fast or slow."""
        rng, rule = self._rng, self._rules.aorta
        long = rng.integer(rule.women_mm, rule.men_mm - 1) if story == "wide" else rng.integer(37, 43)
        self._found("aorta", "", long, long - rng.integer(1, 4))
        if story in ("fast", "slow"):
            slow = rng.choice(((rng.integer(3, 4), rng.integer(7, 10)), (rng.integer(5, 7), rng.integer(14, 20))))
            growth, months = (rng.integer(5, 6), rng.integer(7, 10)) if story == "fast" else slow
            self._earlier("aorta", "", long - growth, long - growth - rng.integer(1, 3), months, is_first=True)
        self._likely["aorta"] = f.AORTIC_ULTRASOUND, rule.large_months if long >= 40 else rule.small_months

    def book(self, organ: str, story: str) -> None:
        """Kept, too late, revoked, cancelled (in a note), moved out or moved in."""
        rng, notes, (service, months) = self._rng, self._notes, self._likely[organ]
        soon = self._case.now.date() + (self._rules.follow_up.last - 6) * DAY
        due = months_after(self._day, months) if months else soon
        in_time, too_late = (self._at(due + days * DAY) for days in (rng.integer(-5, 5), rng.integer(22, 45)))
        at = too_late if story in ("too late", "moved in") else in_time
        booked, status = self._case.at(rng.integer(9, 12), day=-1), "revoked" if story == "revoked" else "active"
        self._chart.service(
            service, booked, f.Booking(service.code, None if story == "revoked" else at), at=at, status=status
        )
        note, name = notes.when("booking", "yesterday"), service.name[0].lower() + service.name[1:]
        if story == "cancelled":
            notes.add(note, note_text.BOOKING_CANCELLED, f.Booking(service.code, None), service=name)
        elif story.startswith("moved"):
            at = in_time if story == "moved in" else too_late
            notes.add(note, note_text.BOOKING_MOVED, f.Booking(service.code, at), service=name, date=spelled(at))
        elif story == "kept" and rng.chance(0.5):
            notes.add(note, note_text.BOOKING_KEPT, service=name)

    def write(self, corrected: str) -> None:
        """`corrected` is the organ, if any, that an addendum puts right."""
        rng, chart = self._rng, self._chart
        first = {organ: self._misread(each) if organ == corrected else each for organ, each in self._findings.items()}
        parts = {organ: self._paragraph(organ, first.get(organ), organ != corrected) for organ in f.ORGANS}
        chest, liver, bones = (chart.say(each) for each in text.OTHER)
        body = [parts["thyroid"], parts["lung"], chest, liver, parts["adrenal"], parts["kidney"], parts["aorta"], bones]
        report = " ".join([chart.say(text.INDICATION), *body, chart.say(text.IMPRESSION)])
        chart.report(text.STUDY, self._time, report, *first.values())
        time, day = self._notes.times[self._notes.when("addendum", "yesterday")], spelled(self._day)
        if corrected:
            finding = self._findings[corrected]
            said = chart.say(text.ADDENDUM, date=day, organ=corrected, finding=self._described(finding))
            chart.report(f"Addendum to {text.STUDY}", time, said, finding)
        elif self._case.level >= 4 and rng.chance(0.15):
            chart.report(f"Addendum to {text.STUDY}", time, chart.say(text.IDLE_ADDENDUM, date=day))

    def _misread(self, finding: f.Finding) -> f.Finding:
        """Wrong in a way that is likely to change the follow-up."""
        rules, organ = self._rules, finding.organ
        if organ == "adrenal":
            limit = rules.adrenal.benign_density
            return replace(finding, density=limit - 4 if finding.density > limit else limit + 12)
        if organ == "kidney":
            return replace(finding, density=12 if 20 < finding.density < 70 else 41)
        if organ == "lung" and self._rng.chance(0.5) and self._has_earlier_nodule:
            return replace(finding, site=self._lobes[4])
        by = {"lung": 2, "thyroid": 4, "aorta": 6}[organ] * (-1 if finding.short >= 6 and self._rng.chance(0.5) else 1)
        return replace(finding, long=finding.long + by, short=finding.short + by)

    def _paragraph(self, organ: str, finding: f.Finding | None, may_add_nodule: bool) -> str:
        rng, say = self._rng, self._chart.say
        sentences = [self._described(finding) if finding else say(text.NOT_FOUND[organ])]
        if finding and rng.chance(0.2):
            sentences.append(say(text.ADVICE))
        if organ == "lung" and may_add_nodule and finding:
            if rng.chance(0.3):
                sentences.append(say(text.SMALLER_NODULE, site=self._lobes[2]))
            if rng.chance(0.35):
                size = self._size(*self._axes(rng.integer(9, 13)))
                sentences.insert(0, say(text.CALCIFIED, site=self._lobes[3], size=size))
        return " ".join(sentences)

    def _described(self, finding: f.Finding) -> str:
        size, site = self._size(finding.long, finding.short), finding.site
        fields = {"size": size, "density": finding.density, "length": finding.long + self._rng.integer(8, 25)}
        return self._chart.say(text.FOUND[finding.organ], site=site, Site=site.title(), **fields)

    def _found(self, organ: str, site: str, long: int, short: int, density: int = 0) -> None:
        self._findings[organ] = f.Finding(organ, site, long, short, self._day, density)

    def _earlier(self, organ: str, site: str, long: int, short: int, months: int, is_first: bool) -> None:
        rng, day = self._rng, months_after(self._day, -months) - self._rng.integer(0, 12) * DAY
        fact = f.EarlierFinding(organ, site, long, short, day)
        self._has_earlier_nodule |= organ == "lung"
        fields = {"size": self._size(long, short), "site": rng.choice((site, _LOBES.get(site)))}
        note = self._notes.when(f"outside {organ}")
        if is_first and (note == "today" or rng.chance(0.6)):
            note = "older call" if note == "earlier visit" and months < 9 else note
            self._notes.add(note, text.OUTSIDE[organ], fact, date=spelled(day), **fields)
        else:
            said = self._chart.say(text.EARLIER[organ], **fields)
            self._chart.report(text.EARLIER_STUDY[organ], self._at(day), said, fact)

    def _axes(self, mean: int) -> tuple[int, int]:
        """Two whose mean, rounded up, is that."""
        longer, shorter = self._rng.choice(((1, 1), (1, 2), (2, 2), (0, 1), (2, 3)) if mean >= 7 else ((1, 1), (0, 1)))
        return mean + longer, mean - shorter

    def _size(self, long: int, short: int) -> str:
        one, other = (short, long) if self._rng.chance(0.3) else (long, short)
        return f"{one / 10} x {other / 10} cm" if self._rng.chance(0.4) else f"{one} x {other} mm"

    def _at(self, day: date) -> datetime:
        return self._case.at(self._rng.integer(9, 15), day=(day - self._case.now.date()).days)
