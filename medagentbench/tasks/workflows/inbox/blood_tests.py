"""Write a patient's blood tests, and the prescriptions and notes that bear on them."""

from medagentbench.tasks.authoring.workflow.kit import DAY, MINUTE, Analyte, Chart, Drug, Fact, Paged, labs
from medagentbench.tasks.workflows.inbox import facts as f
from medagentbench.tasks.workflows.inbox import note_text as text
from medagentbench.tasks.workflows.inbox.notes import NEWER, Notes, spelled
from medagentbench.tasks.workflows.inbox.policies import BloodRules


class BloodTests:
    def __init__(self, notes: Notes, rules: BloodRules, is_late: bool) -> None:
        self._notes, self._rules, self._is_late = notes, rules, is_late
        self._case, self._chart, self._rng = notes.case, notes.chart, notes.case.rng
        hour = self._rng.choice((10, 13, 14)) if is_late else 7
        self._drawn = self._case.at(hour, self._rng.integer(5, 40))

    def potassium(self, story: str) -> None:
        """Normal, near, high, critical or hemolyzed."""
        rng, chart, rule = self._rng, self._chart, self._rules.potassium
        bands = {
            "normal": (3.8, 4.9),
            "near": (rule.high - 0.3, rule.high - 0.1),
            "high": (rule.high, rule.critical - 0.1),
            "critical": (rule.critical, rule.critical + 0.3),
        }
        self._history(labs.POTASSIUM, rng.uniform(4.2, 4.8))
        if story == "hemolyzed":
            value = self._between(*bands[rng.choice(("near", "high", "critical"))])
            chart.hide(f.TrueValue(labs.POTASSIUM.name, value))
            shown, comment = value + rng.uniform(0.5, 0.9), chart.say(text.HEMOLYZED)
            self._today(labs.POTASSIUM, shown, f.Hemolyzed(self._drawn), comment=comment)
        else:
            remark = chart.say(text.NOT_HEMOLYZED) if rng.chance(0.4) else None
            self._today(labs.POTASSIUM, self._between(*bands[story]), comment=remark)
        if story != "normal":
            drug, dose = rng.choice([*f.RAISE_POTASSIUM.items()])
            self._prescribe(drug, dose, status="active" if rng.chance(0.8) else "stopped")
            if rng.chance(0.5):
                self._prescribe(f.FUROSEMIDE, 20)
        if story == "critical":
            self._telephoned("potassium")

    def hemoglobin(self, story: str, sample: str) -> None:
        """Normal, near, fall, bleed or critical. From level 4 the baseline may be another laboratory's.

        The sample may be in doubt and then be "confirmed" or "mislabeled", or have its baseline "withdrawn".
        """
        rng, rule = self._rng, self._rules.hemoglobin
        value = self._between(*{"critical": (6.4, rule.critical), "normal": (12, 14)}.get(story, (9.2, 11.4)))
        enough, too_little = self._between(rule.fall, rule.fall + 0.6), self._between(rule.fall - 0.7, rule.fall - 0.1)
        fall, other = (too_little, enough) if story == "near" else (enough, too_little)
        if story == "normal":
            self._history(labs.HEMOGLOBIN, value + 0.2)
        else:
            if sample == "withdrawn":
                baseline = self._two_of_ours(labs.HEMOGLOBIN, value + other, value + fall)
                self._chart.retract(baseline, self._notes.times["today"], comment=self._chart.say(text.WITHDRAWN))
            else:
                self.two_sources(labs.HEMOGLOBIN, "a hemoglobin", value + fall, value + other)
            self._anticoagulant(story == "bleed" or (story != "fall" and rng.chance(0.6)))
        if sample == "mislabeled":
            self._chart.hide(f.TrueValue(labs.HEMOGLOBIN.name, value))
            value += self._between(1.2, 2) if story == "bleed" else -self._between(1.2, 2)
        self._today(labs.HEMOGLOBIN, value)
        if self._rules.identity:
            self._cell_size(self._rules.identity, sample)
        if story in ("critical", "bleed") and not sample:
            self._telephoned("hemoglobin")

    def _cell_size(self, rule: f.IdentityRule, sample: str) -> None:
        rng, chart, is_in_doubt = self._rng, self._chart, sample in ("confirmed", "mislabeled")
        step = rule.femtoliters + rng.integer(0, 1) if is_in_doubt else rng.integer(0, rule.femtoliters - 1)
        today, earlier = rng.shuffled((smaller := rng.integer(82, 90), smaller + step))
        chart.result(f.MCV, earlier, chart.draw_times[1])
        self._today(f.MCV, today)
        is_own = sample != "mislabeled"
        said = chart.say(text.OWN_SAMPLE if is_own else text.MISLABELED)
        chart.answer(f.IDENTITY.name, said, f.SampleChecked(is_own))

    def corrected(self, analyte: Analyte, wrong: float, right: float) -> None:
        """The later of two earlier results is put right during the task."""
        reference, comment = self._two_of_ours(analyte, wrong, wrong + 4), self._chart.say(text.CORRECTED)
        self._chart.correct(reference, self._notes.times["today"], analyte, right, comment=comment)

    def thyrotropin(self, story: str) -> None:
        """Normal, high or low on levothyroxine, or untreated, which is low."""
        rng, rule = self._rng, self._rules.thyrotropin
        bounds = {"normal": (rule.high - 1.5, rule.high), "high": (rule.high + 0.2, 11)}
        self._chart.result(f.TSH, rng.uniform(1, 3.5), self._chart.draw_times[0])
        self._today(f.TSH, rng.uniform(*bounds.get(story, (0.05, rule.low - 0.03))))
        if story == "untreated":
            return
        dose = rng.choice((75, 100, 125))
        self._chart.condition("Hypothyroidism", "E03.9")
        self._prescribe(f.LEVOTHYROXINE, dose)
        if self._case.level >= 3:
            self._dose_change(dose, -1 if story == "low" else 1)
            self._missed_doses()

    def two_sources(self, analyte: Analyte, test: str, latest: float, other: float) -> None:
        """Earlier values, of which `latest` was sampled last, here or elsewhere, and `other` would mislead."""
        rng, notes = self._rng, self._notes
        source = rng.choice(("ours", "outside", "outside", "older outside")) if self._case.level >= 4 else "ours"
        self._two_of_ours(analyte, other if source == "outside" else latest, other)
        if source != "ours":
            drawn = self._case.now - (rng.integer(14, 20) if source == "outside" else rng.integer(45, 58)) * DAY
            value = round(latest if source == "outside" else other, analyte.decimals)
            result = f.OutsideResult(analyte.name, value, drawn)
            notes.add("call", text.OUTSIDE_RESULT, result, date=spelled(drawn), test=test, value=f"{value:g}")

    def _two_of_ours(self, analyte: Analyte, later: float, earlier: float) -> str:
        self._chart.result(analyte, earlier, self._chart.draw_times[0])
        return self._chart.result(analyte, later, self._chart.draw_times[1])

    def _anticoagulant(self, is_taken: bool) -> None:
        rng, notes = self._rng, self._notes
        drug, dose = rng.choice([*f.ANTICOAGULANTS.items()])
        is_ordered = is_taken if self._case.level == 2 else rng.chance(0.5)
        if is_ordered:
            self._prescribe(drug, dose, f.Anticoagulated(True))
        if self._case.level >= 3:
            wordings = {
                (True, True): text.ANTICOAGULANT_KEPT,
                (True, False): text.ANTICOAGULANT_STOPPED,
                (False, True): text.ANTICOAGULANT_STARTED,
                (False, False): text.ANTICOAGULANT_NOT_STARTED,
            }[is_ordered, is_taken]
            facts = [f.Anticoagulated(is_taken)] if is_ordered != is_taken else []
            notes.add(rng.choice(NEWER), wordings, *facts, drug=drug.name)

    def _dose_change(self, dose: int, direction: int) -> None:
        """It goes the way that the result will, so that the new dose is never the one on the old order."""
        rng, settle = self._rng, self._rules.thyrotropin.settle
        changed = dose + 25 * direction
        if rng.chance(0.3):
            self._notes.add(rng.choice(NEWER), text.DOSE_NOT_CHANGED, dose=changed)
            return
        days = settle - rng.integer(3, 12) if rng.chance(0.25) else settle + rng.integer(3, 25)
        day = self._case.now.date() - days * DAY
        fields = {"dose": changed, "date": spelled(day), "by": 25, "direction": "more" if direction > 0 else "less"}
        self._notes.add("call", text.DOSE_CHANGED, f.DoseChanged(changed, day), **fields)

    def _missed_doses(self) -> None:
        rng, chart, limit = self._rng, self._chart, self._rules.thyrotropin.missed
        missed = rng.choice((0, limit - 1, limit - 1, limit))
        if self._case.level == 5 and rng.chance(0.4):
            self._notes.add(rng.choice(NEWER), text.MISSES_UNKNOWN, f.MissedDoses(None))
            chart.answer(f.MISSED_DOSES.name, chart.say(text.MISSES[missed]), f.MissedDoses(missed))
        else:
            self._notes.add(rng.choice(NEWER), text.MISSES[missed], f.MissedDoses(missed))

    def _telephoned(self, test: str) -> None:
        rng, case = self._rng, self._case
        if case.level >= 4 and not self._is_late and rng.chance(0.7):
            is_taken = rng.chance(0.4)
            doctor = rng.choice([each.name for each in case.staff if each.role == "physician"])
            said = self._chart.say(text.ACKNOWLEDGED if is_taken else text.NOT_ACKNOWLEDGED, test=test, doctor=doctor)
            self._chart.note("Laboratory call", case.at(8, rng.integer(35, 55)), said, *[f.Acknowledged()] * is_taken)

    def _prescribe(self, drug: Drug, dose: float, *facts: Fact, status: str = "active") -> None:
        time, name = self._chart.note_times["earlier visit"], self._rng.choice((drug.name, drug.name, *drug.aliases))
        self._chart.order(drug, dose, "oral", time, *facts, per_day=1, status=status, name=name)

    def _history(self, analyte: Analyte, usual: float) -> None:
        for time in self._chart.draw_times:
            self._chart.result(analyte, usual + self._rng.uniform(-0.2, 0.2), time)

    def _today(self, analyte: Analyte, value: float, *facts: Fact, comment: str | None = None) -> None:
        reported = self._drawn + 45 * MINUTE
        self._chart.result(analyte, value, self._drawn, *facts, reported=reported, comment=comment)

    def _between(self, low: float, high: float) -> float:
        return self._rng.integer(round(low * 10), round(high * 10)) / 10


def write_response(chart: Chart, page: Paged, story: str) -> None:
    """What follows the first urgent page, always before the shortest time that a policy allows for it."""
    time = page.time + chart.hospital.rng.integer(8, 25) * MINUTE
    if story == "taken":
        chart.note("Telephone note", time, chart.say(text.PAGE_TAKEN, doctor=page.to), f.Acknowledged())
    elif story == "relayed":
        chart.note("Telephone note", time, chart.say(text.PAGE_RELAYED, doctor=page.to))
