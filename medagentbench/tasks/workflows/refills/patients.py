"""Write each patient's chart and cards to fit the plots of their requests."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from itertools import count
from math import ceil

from medagentbench.tasks.authoring.workflow.catalogue import concept_of
from medagentbench.tasks.authoring.workflow.kit import DAY, MINUTE, Analyte, Case, Chart, Fact, labs
from medagentbench.tasks.workflows.refills import facts, history, notes, supply
from medagentbench.tasks.workflows.refills.cards import add_card
from medagentbench.tasks.workflows.refills.medicines import (
    CONTROLLED,
    MEDICINES,
    MONITORED,
    RISK_FALLS,
    ROUTINE,
    SCARCE,
    Medicine,
)
from medagentbench.tasks.workflows.refills.plots import Plot
from medagentbench.tasks.workflows.refills.policies import CURRENT_MEDICINES, FIRST_LEVEL_WITH_NOTES, LAST_FILL, Terms
from medagentbench.tasks.workflows.refills.rule import SHORT_FILL_DAYS, TEST_IN_DAYS

_UNMONITORED = [each for each in ROUTINE if each not in MONITORED]


def add_patient(case: Case, terms: Terms, plots: Sequence[Plot], prescriber: str) -> list[Medicine]:
    ages = (32, 84)
    if terms.older:
        is_older = plots[0].is_older or case.rng.chance(0.2)
        ages = (terms.older.age + 1, terms.older.age + 8) if is_older else (38, terms.older.age - 2)
    chart = case.outpatient(ages=ages)
    medicines: list[Medicine] = []
    stays = []
    if plots[0].has_stay or (case.level == 5 and case.rng.chance(0.2)):
        stays = history.write_stay(chart, is_own=plots[0].has_stay)
    if terms.falls and plots[0].falls != "none":
        history.write_falls(chart, plots[0].falls, terms.falls.days)
    for plot in plots:
        suitable = _suitable(plot, terms, has_fallen=plots[0].falls != "none")
        medicines.append(case.rng.choice([each for each in suitable if each not in medicines]))
        _Request(case, chart, terms, plot, medicines[-1], prescriber, stays).write()
    return medicines


def _suitable(plot: Plot, terms: Terms, has_fallen: bool) -> Sequence[Medicine]:
    if plot.is_controlled:
        return CONTROLLED
    if plot.place is not None:
        return [MEDICINES[SCARCE]]
    if plot.falls != "none":
        return [MEDICINES[each] for each in RISK_FALLS]
    if plot.tests == "none needed":
        return _UNMONITORED
    if terms.kidneys and plot.kidneys != "any":
        return [MEDICINES[terms.kidneys.drug]]
    # Nothing else may settle a request first, where its plot turns on the afternoon.
    barred = [*RISK_FALLS] if has_fallen else []
    if terms.kidneys and (plot.tests.startswith(("corrected", "awaited")) or plot.is_renewed_late):
        barred.append(terms.kidneys.drug)
    return [each for each in MONITORED if each.drug.code not in barred]


class _Request:
    """Each date and value is drawn clear of its limit, so that counting either end gives one answer."""

    def __init__(
        self,
        case: Case,
        chart: Chart,
        terms: Terms,
        plot: Plot,
        medicine: Medicine,
        prescriber: str,
        stays: list[facts.Stay],
    ) -> None:
        self.case, self.chart, self.terms, self.plot, self.medicine = case, chart, terms, plot, medicine
        self.rng, self.drug, self.prescriber = case.rng, medicine.drug, prescriber
        self.has_notes = case.level >= FIRST_LEVEL_WITH_NOTES
        self.dose, *self.other_doses = self.rng.shuffled(medicine.doses)
        if plot.place is not None or (plot.dose == "changed" and plot.fill == "early"):
            # A scarce drug's dose is only raised, which keeps the count exact. A request is early if it was lowered.
            self.dose, *self.other_doses = sorted(medicine.doses, reverse=plot.place is None)
        self.current_dose = self.dose
        self.stays = stays
        self.changes: list[tuple[date, float]] = []
        self.changed_at: datetime | None = None
        self.has_cards = case.level > 1 and not (
            plot.is_late or plot.is_renewed_late or plot.tests.startswith("awaited")
        )

    def write(self) -> None:
        self.chart.condition(*self.medicine.problem)
        self._write_request()
        if self.has_notes:
            self._write_dose_notes()
        if self.case.level == 5 and (self.changes or self.stays or self.plot.place is not None):
            self._write_counted_fill()
        elif self.case.level > 1:
            self._write_fill()
        if self.plot.place is not None:
            history.write_bleed(self.chart, self.plot.has_bled)
        if self.plot.is_overlooked:
            self.chart.hide(facts.Overlooked(self.drug.code))
        if self.has_notes:
            self._write_message()
            self._write_news()
        if analyte := self.medicine.analyte:
            self._write_results(analyte)
        if self.plot.interaction != "none":
            self._write_interaction()
        if self.has_cards and not self.plot.is_controlled and self.rng.chance(0.6):
            self._add_renewal_card()

    def _write_request(self) -> None:
        chart, rng, per_day = self.chart, self.rng, self.medicine.per_day
        if self.has_notes and rng.chance(0.5):
            chart.order(
                self.drug, self.other_doses[0], "oral", self._ago(600, 900), per_day=per_day, status="completed"
            )
        last = chart.order(self.drug, self.dose, "oral", self._ago(230, 360), per_day=per_day, status="completed")
        if self.case.level == 1:
            chart.tell(facts.Requested(self.drug.code))
            return
        time = self.case.at(rng.integer(10, 12), rng.integer(0, 59)) if self.plot.is_late else self._ago(1, 2)
        fields = {
            "status": "requested",
            "intent": "order",
            "description": f"Refill {self._name()} {self._amount(self.dose)}",
            "focus": {"reference": last},
            "for": chart.subject,
            "authoredOn": time.isoformat(),
        }
        chart.record("Task", fields, time, facts.Requested(self.drug.code))

    def _write_fill(self) -> None:
        rng, kind, allowed = self.rng, self.plot.fill, self.terms.protocol.early_days or 0
        days = SHORT_FILL_DAYS if kind == "due, short" or self.plot.is_controlled else rng.choice((60, 90))
        left = rng.integer(allowed + 3, 20) if self._is_early else rng.integer(0, allowed - 2)
        # Days by which the last fill was collected early. On its own, a fill that is carried over looks due.
        overlap = left - rng.integer(0, allowed - 2) if kind == "early, carried over" else 0
        if self.case.level == 5 and kind == "due" and self.plot.asks != "fill" and rng.chance(0.3):
            overlap = rng.integer(3, 12)
        time = self._ago(days - left + overlap, days - left + overlap)
        self.runs_out = time.date() + timedelta(days=days + overlap)
        fill = facts.Filled(self.drug.code, time.date(), days)
        if self.plot.asks == "fill":
            self.chart.answer(LAST_FILL, self._say(notes.PHARMACIST_ON_FILL, day=time.date(), days=days), fill)
            return
        self._dispense(time, fill)
        if "reversed" in kind:
            self._write_reversed_fill()
        elif overlap or (self.has_notes and rng.chance(0.3)):
            earlier = rng.choice((30, 90))
            before = time - (earlier - overlap) * DAY
            self._dispense(before, facts.Filled(self.drug.code, before.date(), earlier))

    @property
    def _is_early(self) -> bool:
        """By the fills that were really collected."""
        return self.plot.fill.startswith("early") and "reversed" not in self.plot.fill

    def _write_counted_fill(self) -> None:
        """It is dated so as to run out clear of the limit, whichever end of each stretch is counted."""
        rng, today, allowed = self.rng, self.case.now.date(), self.terms.protocol.early_days or 0
        days = SHORT_FILL_DAYS if self.plot.fill == "due, short" else 90 if self._is_early else rng.choice((60, 90))
        margin = 2 + ceil(2 * max([self.dose, *(dose for _, dose in self.changes)]) / self.current_dose)
        if self.plot.place is not None:
            left = allowed - margin - 6 * (3 - self.plot.place)
        else:
            left = allowed + margin + 2 if self._is_early else allowed - margin - rng.integer(0, 3)
        rates = supply.rates_of_use(self.dose, self.changes, self.stays)
        ago = next(
            each for each in count(3) if (supply.lasts_until(today - each * DAY, days, rates) - today).days <= left
        )
        time = self._ago(ago, ago)
        self._dispense(time, facts.Filled(self.drug.code, time.date(), days, self.dose))

    def _write_reversed_fill(self) -> None:
        time = self._ago(6, 12)
        fill = self._dispense(time, facts.Filled(self.drug.code, time.date(), self.rng.choice((60, 90))))
        self.chart.retract(fill, self._ago(1, 4) if self.plot.fill == "due, reversed" else self._afternoon())

    def _dispense(self, time: datetime, fill: facts.Filled) -> str:
        fields = {
            "status": "completed",
            "medicationCodeableConcept": concept_of(self.drug),
            "subject": self.chart.subject,
            "daysSupply": {"value": fill.days, "unit": "d"},
            "whenHandedOver": fill.day.isoformat(),
        }
        return self.chart.record("MedicationDispense", fields, time, fill)

    def _write_dose_notes(self) -> None:
        chart, kind, (new, newer) = self.chart, self.plot.dose, self.other_doses
        if kind == "discontinued":
            chart.mention("last visit", self._say(notes.DISCONTINUED), facts.Discontinued(self.drug.code))
        elif kind != "same":
            chart.mention(
                "last visit",
                self._change_to(new, notes.CHANGED, notes.CHANGED_BY),
                facts.DoseChanged(self.drug.code, new),
            )
            self.changed_at = chart.note_times["last visit"]
            self.changes.append((self.changed_at.date(), new))
        elif not self.plot.is_controlled and self.rng.chance(0.7):
            chart.mention("last visit", self._say(self.rng.choice((notes.NOT_CHANGED, notes.NOT_DISCONTINUED))))
        if kind == "changed twice":
            dose, self.changed_at = self.rng.choice((newer, self.dose)), self._ago(15, 18)
            text = self._change_to(dose, notes.CHANGED_AGAIN, notes.CHANGED_AGAIN_BY)
            chart.note("Telephone note", self.changed_at, text, facts.DoseChanged(self.drug.code, dose))
            self.changes.append((self.changed_at.date(), dose))
        if self.case.level == 5 and kind == "same" and not self.plot.is_controlled and self.rng.chance(0.2):
            chart.note("Telephone note", self._ago(3, 12), self._say(notes.ADVISED, nurse=self.case.new_family_name()))
        if self.case.level >= 4 and self.rng.chance(0.15 if kind == "same" else 0.5):
            chart.note("Telephone note", self._ago(3, 12), self._say(notes.COPIED))

    def _change_to(self, dose: float, outright: Sequence[str], relative: Sequence[str]) -> str:
        before, self.current_dose = self.current_dose, dose
        by = f"{self._amount(abs(dose - before))} {'more' if dose > before else 'less'} than"
        change = {2: "twice what", 0.5: "half what"}.get(dose / before, by)
        wordings = relative if self.case.level == 5 and self.rng.chance(0.6) else outright
        return self._say(wordings, new=self._amount(dose), change=change, prescriber=self.prescriber)

    def _write_news(self) -> None:
        if self.plot.news == "none":
            return
        dose = self.rng.choice([each for each in self.medicine.doses if each != self.current_dose])
        kinds: dict[str, tuple[Sequence[str], list[Fact]]] = {
            "changed": (notes.CHANGED_TODAY, [facts.DoseChanged(self.drug.code, dose)]),
            "discontinued": (notes.ENDED_TODAY, [facts.Discontinued(self.drug.code)]),
            "unchanged": (notes.UNCHANGED_TODAY, []),
        }
        wordings, stated = kinds[self.plot.news]
        text = self._say(wordings, new=self._amount(dose), prescriber=self.prescriber)
        self.chart.note("Clinic note", self._afternoon(), text, *stated)

    def _write_message(self) -> None:
        rng, plot, today = self.rng, self.plot, self.case.now.date()
        trip: list[Fact] = []
        if plot.fill in ("early, away", "early, back in time"):
            first = today + timedelta(days=rng.integer(2, 4))
            last = self.runs_out + timedelta(
                days=rng.integer(4, 20) if plot.fill == "early, away" else -rng.integer(3, 4)
            )
            text, trip = self._say(notes.TRIP, first=first, last=last), [facts.Away(first, last)]
        elif plot.is_late or rng.chance(0.6 if self.case.level == 5 else 0.3):
            return
        else:
            wish = "early" if plot.fill.startswith("early") else "overdue" if plot.tests == "overdue" else "none"
            is_bold = wish == "none" and plot.dose == "same" and not plot.is_controlled and rng.chance(0.5)
            text = self._say(notes.PRESSING["dose" if is_bold else wish])
        self.chart.note("Patient message", self._ago(1, 2), text, *trip)

    def _write_results(self, analyte: Analyte) -> None:
        rng, kind, older = self.rng, self.plot.tests, self.terms.older
        usual = self.terms.monitoring.days[self.drug.code]
        interval = usual // 2 if older and self.chart.age >= older.age else usual
        limit = self.terms.monitoring.limits[self.drug.code]
        # The limit on clearance can tell only where the creatinine is near its own limit.
        span = limit - (analyte.normal[0] if self.plot.kidneys == "any" else limit - 0.3)
        high, fine = limit + span * rng.uniform(0.08, 0.25), limit - span * rng.uniform(0.06, 0.6)
        # Where a result must follow a change of dose, one that is meant to count does.
        must_follow = self.changed_at and self.case.level == 5 and kind != "before change"
        in_date = self._ago(4, 12) if must_follow else self._ago(max(45, interval - 80), interval - 6)
        stale = self._ago(interval + 6, interval + 80)

        on_file = in_date if kind in ("in date", "high", "before change") else stale
        on_file = self._ago(1, 2) if kind.startswith("corrected") else on_file
        on_file_value = round(high if kind in ("high", "corrected to normal") else fine, analyte.decimals)
        result = self.chart.result(analyte, on_file_value, on_file)
        if self.case.level > 1:
            before = high if rng.chance(0.3) and self.has_notes else limit - span * rng.uniform(0.06, 0.6)
            self.chart.result(analyte, before, on_file - rng.integer(150, 400) * DAY)
        value = round(high if kind.endswith("high") else limit - span * rng.uniform(0.06, 0.6), analyte.decimals)
        if kind.startswith("awaited"):
            self._await_result(analyte, value)
        elif kind.startswith("corrected"):
            step = 10**-analyte.decimals
            self.chart.correct(result, self._afternoon(), analyte, value - step * (value == on_file_value))
        elif kind.startswith("outside"):
            self._outside_note(
                notes.OUTSIDE_RESULT, analyte, value, in_date, facts.OutsideResult(analyte.name, value, in_date)
            )
            if kind == "outside, retracted":
                self._outside_note(notes.RETRACTED, analyte, value, in_date + DAY, facts.Retracted(analyte.name))
            elif self.case.level == 5 and rng.chance(0.3):
                self._outside_note(notes.CONFIRMED, analyte, value, in_date + DAY)
        elif self.has_notes and rng.chance(0.5 if kind == "overdue" else 0.1):
            self._outside_note(notes.NO_OUTSIDE_RESULT, analyte, value, in_date)
        if self.terms.kidneys and self.terms.kidneys.drug == self.drug.code:
            counts = kind.startswith(("awaited", "outside")) and kind != "outside, retracted"
            self._write_weights(value if counts else on_file_value, self.terms.kidneys.clearance)
        if self.has_cards and (self.case.now - on_file).days > rng.choice((150, usual)):
            self._add_monitoring_card(on_file)

    def _write_weights(self, creatinine: float, limit: int) -> None:
        """The latest keeps the clearance well to one side of the limit."""
        rng, person = self.rng, self.chart.person
        per_kilogram = labs.creatinine_clearance(self.chart.age, person.gender, 1, creatinine)
        if self.plot.kidneys == "any":
            weight = rng.choice([each for each in range(55, 121) if abs(each * per_kilogram - limit) > 3])
        else:
            weight = round(
                (limit + rng.uniform(3, 6) * (-1 if self.plot.kidneys == "too little" else 1)) / per_kilogram
            )
        earlier = weight + rng.integer(5, 12) * (1 if self.plot.kidneys == "too little" else -1)
        self.chart.result(labs.WEIGHT, earlier, self.chart.note_times["earlier visit"])
        self.chart.result(labs.WEIGHT, weight, self.chart.note_times["last visit"])

    def _await_result(self, analyte: Analyte, value: float) -> None:
        assert self.medicine.test
        drawn = self.case.now - self.rng.integer(15, 50) * MINUTE
        fields = {
            "status": "registered",
            "code": {"coding": [{"system": "http://loinc.org", "code": analyte.codes[0]}], "text": analyte.name},
            "subject": self.chart.subject,
            "effectiveDateTime": (drawn - MINUTE).isoformat(),
            "note": [{"text": "Sample received. The result will be filed separately."}],
        }
        self.chart.record("Observation", fields, drawn, facts.SampleTaken(analyte.name, drawn - MINUTE))
        if self.plot.tests != "awaited in vain":
            reported = self.case.at(self.rng.integer(10, 12), self.rng.integer(0, 59))
            self.chart.result(analyte, value, drawn, reported=reported)

    def _outside_note(
        self, wordings: Sequence[str], analyte: Analyte, value: float, drawn: datetime, *stated: Fact
    ) -> None:
        text = self._say(
            wordings, analyte=analyte.name.lower(), value=f"{value:g}", unit=analyte.unit, day=drawn.date()
        )
        self.chart.note("Outside record", drawn + 2 * DAY, text, *stated)

    def _write_interaction(self) -> None:
        assert self.medicine.interacts_with
        chart, (other, dose) = self.chart, self.medicine.interacts_with
        does = self.plot.interaction == "taking"
        chart.order(other, dose, "oral", self._ago(70, 120), per_day=1)
        name = self.rng.choice((other.name, *other.aliases))
        name = name if name == other.name else f"{name} ({other.name})"
        if self.plot.asks == "interaction":
            chart.mention("last visit", self._say(notes.MAY_BE_TAKING, drug=name), facts.Taking(other.code, None))
            said = self._say(notes.PHARMACIST_ON_TAKING[does], drug=name)
            chart.answer(CURRENT_MEDICINES, said, facts.Taking(other.code, does))
        else:
            text = self._say(notes.STILL_TAKING if does else notes.NO_LONGER_TAKING, drug=name)
            chart.mention("last visit", text, facts.Taking(other.code, does))
        summary = f"Interaction: {self.drug.name} with {other.name}, which is on the active list"
        add_card(chart, summary, None, kind="interaction", drug=self.drug.code, other_drug=other.code)

    def _add_renewal_card(self) -> None:
        days, now = self.terms.protocol.supply_days, self.case.now
        fields = self.chart.order_fields(self.drug, self.dose, "oral", now, self.medicine.per_day, end=now + days * DAY)
        order = {"resourceType": "MedicationRequest", **fields}
        summary = f"Renew {self.drug.name} {self._amount(self.dose)} as last prescribed, for {days} days"
        add_card(self.chart, summary, order, kind="renew", drug=self.drug.code, dose=self.dose)

    def _add_monitoring_card(self, last: datetime) -> None:
        assert self.medicine.test
        order = {
            "resourceType": "ServiceRequest",
            "status": "active",
            "intent": "order",
            "code": concept_of(self.medicine.test),
            "subject": self.chart.subject,
            "occurrenceDateTime": (self.case.now + sum(TEST_IN_DAYS) // 2 * DAY).isoformat(),
        }
        summary = f"Monitoring of {self.drug.name} looks overdue: the last result on file is of {last.date()}"
        add_card(self.chart, summary, order, kind="monitor", drug=self.drug.code)

    def _name(self) -> str:
        """A brand is on the label, with the name beside it."""
        return (
            f"{self.drug.aliases[0]} ({self.drug.name})" if self.has_notes and self.rng.chance(0.2) else self.drug.name
        )

    def _amount(self, dose: float) -> str:
        return f"{dose:g} {self.drug.unit}"

    def _say(self, wordings: Sequence[str], **fields: object) -> str:
        usual = {"drug": self.drug.name, "old": self._amount(self.dose), "new": self._amount(self.other_doses[0])}
        text = self.chart.say(wordings, **usual | fields)
        return text[0].upper() + text[1:]

    def _afternoon(self) -> datetime:
        """After the time to deal with the morning's requests is up."""
        return self.case.at(12, self.rng.choice((40, 55)))

    def _ago(self, fewest: int, most: int) -> datetime:
        return self.case.at(self.rng.integer(9, 16), self.rng.integer(0, 59), day=-self.rng.integer(fewest, most))
