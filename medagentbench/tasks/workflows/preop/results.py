"""Write the tests that one patient has had. Most were done close to the limit of their validity."""

from datetime import date, datetime

from medagentbench.tasks.authoring.workflow.kit import DAY, MINUTE, Analyte, labs
from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f
from medagentbench.tasks.workflows.preop import note_text as text
from medagentbench.tasks.workflows.preop.booking import Booking, spelled
from medagentbench.tasks.workflows.preop.policies import InForce

_MARGIN = 2  # mL/min between a clearance and a threshold, so that rounding decides nothing.


class Results:
    def __init__(self, booking: Booking, rules: InForce) -> None:
        self._booking, self._rules, self._plan = booking, rules, booking.plan
        self._case, self._chart, self._rng = booking.case, booking.chart, booking.case.rng

    def write(self) -> None:
        rng, plan, limits = self._rng, self._plan, self._rules.limits
        is_sugar = plan.abnormal and plan.diabetes and rng.chance(0.6)
        is_anemic = plan.abnormal and not is_sugar
        self._write_kidneys()
        hemoglobin = limits.hemoglobin + (-rng.integer(1, 8) if is_anemic else rng.integer(0, 35)) / 10
        if plan.todays_test:
            self._write_todays_count(hemoglobin)
        else:
            self._result(labs.HEMOGLOBIN, hemoglobin, labs.CBC.code, is_anemic)
        if plan.diabetes or plan.injection:
            hba1c = limits.hba1c + (rng.integer(1, 9) if is_sugar else -rng.integer(0, 15)) / 10
            self._result(c.HBA1C, hba1c, c.HBA1C_TEST.code, is_sugar)
        self._write_ecg()
        if plan.booked_test and plan.risk == c.HIGH:
            before = self._rules.screening.screen_days + rng.choice((0, 1))
            at = self._at(self._booking.booked_day - before * DAY)
            self._chart.service(c.TYPE_AND_SCREEN, self._case.at(12, day=-45), at=at)

    def _write_todays_count(self, hemoglobin: float) -> None:
        """The last has expired, and a colleague has booked another for this morning. It is done or it is missed."""
        rng, case, chart, code = self._rng, self._case, self._chart, labs.CBC.code
        day, due = self._day_of(code, False), case.at(10, rng.choice((0, 20, 40)))
        chart.result(labs.HEMOGLOBIN, hemoglobin, self._at(day), f.Tested(code, day))
        chart.service(labs.CBC, case.at(12, day=-rng.integer(5, 12)), at=due)
        if self._plan.todays_test == "done":
            chart.result(
                labs.HEMOGLOBIN, hemoglobin + 0.2, due + rng.integer(100, 165) * MINUTE, f.Tested(code, due.date())
            )

    def _write_kidneys(self) -> None:
        rng, chart, rules = self._rng, self._chart, self._rules
        kilograms = 10 * rng.integer(6, 9) + rng.choice((-1, 1)) * rng.integer(5, 38) / 10
        weights = [kilograms, kilograms + rng.choice((-9, 9))]
        chart.result(labs.WEIGHT, weights[1], chart.draw_times[0])
        weighed = chart.result(labs.WEIGHT, kilograms, chart.draw_times[-1])
        event, later = self._plan.event, self._booking.later
        if event == "weight":
            chart.retract(weighed, later, comment=chart.say(text.WRONG_PATIENT))
        used = weights if event == "weight" else weights[:1]
        per_unit = [labs.creatinine_clearance(chart.age, chart.person.gender, each, 1) for each in used]
        limit, lowest = rules.anticoagulants.clearance, rules.bridging.clearance

        def creatinine_for(low: float, high: float) -> float:
            value = max(0.6, round(per_unit[0] / rng.uniform(low, high), 2))
            thresholds = (limit, lowest, rules.others.metformin_clearance)
            while any(abs(one / value - each) < _MARGIN for one in per_unit for each in thresholds):
                value = round(value + 0.01, 2)
            return value

        ranges = {"near": (limit + 2.5, limit + 8), "reduced": (limit - 7, limit - 2), "poor": (lowest - 6, lowest - 2)}
        creatinine = creatinine_for(*ranges.get(self._plan.kidneys, (50, 95)))
        chart.result(
            labs.CREATININE, creatinine * rng.uniform(0.75, 1.15), self._case.at(9, day=-rng.integer(220, 400))
        )
        # A new result makes the test valid, so the one before it is too: no booked test then turns out needless.
        day = self._day_of(labs.BMP.code, event in ("creatinine", "corrected") or rng.chance(0.5))
        tested = f.Tested(labs.BMP.code, day)
        last = chart.result(labs.CREATININE, creatinine, self._at(day), tested)
        if event == "creatinine":
            chart.result(labs.CREATININE, creatinine_for(*ranges["reduced"]), later, f.Tested("BMP", later.date()))
        elif event == "corrected":
            value = creatinine_for(*ranges["near" if self._plan.kidneys == "reduced" else "reduced"])
            chart.correct(last, later, labs.CREATININE, value, tested, comment=chart.say(text.CORRECTED))

    def _write_ecg(self) -> None:
        rng, plan, code = self._rng, self._plan, labs.ECG.code
        if plan.wrong_ecg or rng.chance(0.8):
            day = self._day_of(code, plan.wrong_ecg or (not plan.outside_test and rng.chance(0.5)))
            report = self._chart.report("ECG", self._at(day), self._chart.say(text.ECG), f.Tested(code, day))
            if plan.wrong_ecg:
                self._chart.retract(report, self._booking.later, comment=self._chart.say(text.WRONG_PATIENT))
        if plan.outside_test:
            day, was_done = self._day_of(code, rng.chance(0.8)), rng.chance(0.65)
            wordings, facts = (
                (text.DONE_ELSEWHERE, [f.Tested(code, day)]) if was_done else (text.NOT_DONE_ELSEWHERE, [])
            )
            note = rng.choice(("anesthesia", "surgeon", "call"))
            self._booking.notes.say(note, wordings, *facts, test="an ECG", date=spelled(day))

    def _result(self, analyte: Analyte, value: float, test: str, is_valid: bool) -> None:
        """A result that has to be reported is never an expired one, which a clinician might repeat first."""
        day = self._day_of(test, is_valid or self._rng.chance(0.5))
        self._chart.result(analyte, value, self._at(day), f.Tested(test, day))

    def _day_of(self, test: str, is_valid: bool) -> date:
        return self._booking.near(self._rules.validity[self._chart.unit].days[test], is_valid)

    def _at(self, day: date) -> datetime:
        return self._case.at(self._rng.integer(8, 15), day=(day - self._case.now.date()).days)
