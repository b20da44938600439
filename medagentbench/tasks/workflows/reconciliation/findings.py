"""Write what has been measured and found since admission, and what is still to come, from a plan's findings."""

from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import DAY, HOUR, MINUTE, Analyte, labs
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation import note_text as text
from medagentbench.tasks.workflows.reconciliation.history import History
from medagentbench.tasks.workflows.reconciliation.policies import InForce

_MARGIN = 2.5  # mL/min between a clearance and a threshold, so that rounding decides nothing.


class Findings:
    def __init__(
        self, history: History, rules: InForce, findings: set[str], later: datetime, stay: f.EarlierStay | None
    ) -> None:
        self._history, self._rules, self._findings, self._later = history, rules, findings, later
        self._case, self._chart, self._rng = history.case, history.chart, history.rng
        self._stay = stay

    def write(self) -> None:
        level, vitals = self._case.level, self._rules.vitals[self._chart.unit]
        self._write_kidneys()
        self._write_potassium()
        if level >= 4:
            self._write_readings(labs.SYSTOLIC, vitals.systolic, "pressure", "one low pressure")
            self._write_readings(labs.HEART_RATE, vitals.pulse, "pulse", "one slow pulse")
        if self._has("pressure falls"):
            self._chart.result(labs.SYSTOLIC, vitals.systolic - self._rng.integer(2, 7), self._later)
        if level == 5:
            self._write_hemoglobin()
            self._write_fluid()
            self._write_imaging()
            self._write_sodium()

    def _has(self, *findings: str) -> bool:
        return not self._findings.isdisjoint(findings)

    def _write_kidneys(self) -> None:
        rng, chart, rule, ratio = self._rng, self._chart, self._rules.kidneys, self._rules.injury.ratio
        height = rng.integer(*((156, 174) if chart.person.gender == "female" else (166, 188)))
        ideal = labs.ideal_weight(chart.person.gender, height)
        kilograms = round(ideal * (rng.uniform(0.82, 0.92) if rng.chance(0.3) else rng.uniform(1.1, 1.5)), 1)
        chart.result(labs.HEIGHT, height, chart.draw_times[0])
        weight = chart.result(labs.WEIGHT, kilograms, chart.draw_times[0])
        dosing_weight = min(kilograms, ideal) if self._case.level == 5 else kilograms
        per_unit = labs.creatinine_clearance(chart.age, chart.person.gender, dosing_weight, 1)

        def clear_of_limits(creatinine: float, step: float = 0.01) -> float:
            creatinine = round(creatinine, 2)
            while any(abs(per_unit / creatinine - limit) < _MARGIN for limit in (rule.upper, rule.lower)):
                creatinine = round(creatinine + step, 2)
            return creatinine

        low, high = rule.upper + 8, rule.upper + 30
        if self._has("poor"):
            low, high = rule.lower - 7, rule.lower - 3
        elif self._has("reduced", "injury"):
            low, high = rule.upper - 10, rule.upper - 3
        elif self._has("borderline", "near injury"):
            low, high = rule.upper + 3, rule.upper + 8
        least = 1.0 if self._has("injury", "near injury") else 0.6
        today = clear_of_limits(max(least, per_unit / rng.uniform(low, high)))
        risen = rng.uniform(0.92, 1.12)
        if self._has("injury", "near injury"):
            risen = ratio + rng.uniform(0.06, 0.14) * (1 if self._has("injury") else -1)
        baseline = round(today / risen, 2)
        self._write_baselines(baseline, today)
        if self._has("weight corrected") and (clearance := per_unit / today) > rule.upper:
            true = dosing_weight * (rule.upper - rng.uniform(4, 8)) / clearance
            chart.correct(weight, self._later, labs.WEIGHT, true, comment=chart.say(text.WRONG_WEIGHT))
        chart.result(labs.CREATININE, today * rng.uniform(0.88, 1.1), chart.draw_times[0])
        chart.result(labs.CREATININE, today, chart.draw_times[-1])
        if self._has("creatinine rises"):
            chart.result(labs.CREATININE, clear_of_limits(baseline * (ratio + rng.uniform(0.06, 0.14))), self._later)
        elif self._has("creatinine falls"):
            chart.result(
                labs.CREATININE, clear_of_limits(baseline * (ratio - rng.uniform(0.08, 0.2)), -0.01), self._later
            )

    def _write_baselines(self, baseline: float, today: float) -> None:
        """The value from an earlier stay, and the one behind a withdrawn baseline, each lead to the other answer."""
        chart, clinic, ratio = self._chart, self._history.times["clinic"], self._rules.injury.ratio
        misleading = today / (ratio + (-0.12 if self._has("injury") else 0.12))
        if self._case.level >= 4:
            older = misleading if self._has("baseline withdrawn") else baseline * self._rng.uniform(0.75, 1.2)
            chart.result(labs.CREATININE, older, clinic - 180 * DAY)
        result = chart.result(labs.CREATININE, baseline, clinic)
        if self._has("baseline withdrawn"):
            chart.retract(result, self._later, comment=chart.say(text.WRONG_SAMPLE))
        if self._stay:
            chart.result(labs.CREATININE, today * self._rng.uniform(0.95, 1.1), self._stay.ended - 2 * DAY)

    def _write_potassium(self) -> None:
        rng, chart, limit = self._rng, self._chart, self._rules.potassium.level
        high, normal = limit + rng.integer(0, 3) / 10, limit - rng.integer(1, 9) / 10
        chart.result(labs.POTASSIUM, limit - rng.integer(2, 8) / 10, chart.draw_times[0])
        today = chart.draw_times[-1]
        if self._has("hemolyzed"):
            chart.result(labs.POTASSIUM, high, today, f.Hemolyzed(today), comment=chart.say(text.HEMOLYZED))
        else:
            chart.result(labs.POTASSIUM, high if self._has("potassium") else normal, today)
        if self._has("potassium falls", "potassium rises"):
            self._write_recheck(round(high if self._has("potassium rises") else limit - 0.3, 1))

    def _write_recheck(self, value: float) -> None:
        case, chart = self._case, self._chart
        if self._has("undrawn"):
            # So early that what even the latest redraw calls for falls due before the task's end.
            at = case.at(11, 5 * self._rng.integer(1, 3))
            chart.service(labs.POTASSIUM_TEST, case.at(7), at=at)
            chart.hide(f.Undrawn(at, value))
            return
        chart.result(labs.POTASSIUM, value, self._later)
        if case.level == 5:
            booking = chart.service(labs.POTASSIUM_TEST, case.at(7), at=self._later)
            chart.revise(booking, self._later, {"status": "completed"})

    def _write_sodium(self) -> None:
        """Both are low as measured, but a high glucose explains one."""
        if self._has("low sodium", "dilute sodium"):
            rng, chart = self._rng, self._chart
            for time in chart.draw_times:
                chart.result(labs.SODIUM, self._rules.sodium.level - rng.integer(2, 3), time)
                chart.result(labs.GLUCOSE, rng.integer(*((95, 135) if self._has("low sodium") else (320, 390))), time)

    def _write_readings(self, analyte: Analyte, limit: int, running_low: str, once_low: str) -> None:
        """Of the last three, two are low or only one is. In the second case the one before them is low too."""
        rng, lows = self._rng, [False] * 4
        if self._has(running_low):
            lows = [False, *rng.shuffled((True, True, False))]
        elif self._has(once_low):
            lows = [True, False, *rng.shuffled((True, False))]
        spread = 8 if any(lows) else 30
        for hours, is_low in zip((13, 9, 5, 1), lows, strict=True):
            value = limit - rng.integer(1, 6) if is_low else limit + rng.integer(1, spread)
            self._chart.result(analyte, value, self._case.now - hours * HOUR)

    def _write_hemoglobin(self) -> None:
        rng, chart, fall = self._rng, self._chart, self._rules.anticoagulant.fall
        baseline = rng.integer(122, 150) / 10
        fallen, steady = baseline - fall - rng.integer(2, 5) / 10, baseline - fall + rng.integer(3, 15) / 10
        chart.result(labs.HEMOGLOBIN, baseline, self._history.times["clinic"])
        if self._stay:
            chart.result(labs.HEMOGLOBIN, baseline - rng.integer(10, 16) / 10, self._stay.ended - 2 * DAY)
        chart.result(labs.HEMOGLOBIN, fallen if self._has("bleeding") else steady, chart.draw_times[-1])
        if self._has("bleeding later"):
            chart.result(labs.HEMOGLOBIN, fallen, self._later)

    def _write_fluid(self) -> None:
        """The later of two examinations may contradict the earlier."""
        if self._has("overloaded", "dried out") or self._rng.chance(0.3):
            is_overloaded = self._has("overloaded")
            for note, applies in (("admission", self._rng.chance(0.6)), ("last nursing", is_overloaded)):
                self._history.say(note, text.OVERLOADED if applies else text.NOT_OVERLOADED, f.Overloaded(applies))

    def _write_imaging(self) -> None:
        chart = self._chart
        is_given = self._has("contrast", "contrast later", "contrast expires", "contrast expired")
        if is_given or self._has("no contrast") or self._rng.chance(0.3):
            time = chart.draw_times[0] + self._rng.integer(60, 200) * MINUTE
            if self._has("contrast expires", "contrast expired"):
                time = self._case.at(13, 10 * self._rng.integer(0, 5), day=-2 - self._has("contrast expired"))
            technique = chart.say(text.WITH_CONTRAST if is_given else text.WITHOUT_CONTRAST)
            chart.report(
                "CT chest, abdomen and pelvis",
                self._later if self._has("contrast later") else time,
                f"{technique} {chart.say(text.FINDINGS)}",
                *([f.Contrast()] if is_given else []),
            )
