"""Write one patient's medicines and the history that bears on them. Each hazard has a twin that changes nothing."""

from medagentbench.tasks.authoring.workflow.kit import DAY
from medagentbench.tasks.workflows.preop import catalogue as c
from medagentbench.tasks.workflows.preop import facts as f
from medagentbench.tasks.workflows.preop import note_text as text
from medagentbench.tasks.workflows.preop.booking import Booking, spelled
from medagentbench.tasks.workflows.preop.policies import InForce


class History:
    def __init__(self, booking: Booking, rules: InForce) -> None:
        self._booking, self._rules, self._plan, self._notes = booking, rules, booking.plan, booking.notes
        self._case, self._chart, self._rng = booking.case, booking.chart, booking.case.rng

    def write(self) -> None:
        rng, plan = self._rng, self._plan
        if plan.thinner == "direct":
            self._write_direct()
        elif plan.thinner == "warfarin":
            self._write_warfarin()
        elif plan.thinner == "clopidogrel":
            self._write_clopidogrel()
        elif plan.thinner == "aspirin":
            self._prescribe(c.ASPIRIN)
        others = [rng.choice(c.NSAIDS)] if plan.nsaid else []
        if plan.diabetes or plan.injection:
            self._diagnose(c.DIABETES)
        if plan.diabetes:
            choices = [c.METFORMIN, rng.choice(c.FLOZINS)]
            others += choices[1:] if plan.kidneys == "poor" else rng.sample(choices, rng.integer(1, 2))
        if plan.pressure or plan.echo:
            self._diagnose(c.HYPERTENSION)
            others.append(rng.choice(c.RAAS))
            if rng.chance(0.4) and not plan.blocker:
                self._prescribe(rng.choice(c.CONTINUED))
        for medicine in others:
            self._prescribe(medicine)
        if plan.echo:
            self._write_echoes()
        if self._case.level >= 3:
            self._write_actual_use(others)

    def _write_direct(self) -> None:
        rng, medicine = self._rng, self._rng.choice(c.DIRECT)
        self._diagnose(c.FIBRILLATION)
        self._prescribe(medicine)
        days = rng.integer(2, 5)
        fields = {"drug": self._name(medicine), "days": days, "before": days + 1}
        if self._plan.advice:
            self._notes.say("letter", text.ADVICE, f.Advice(medicine.drug.code, days), **fields)
        elif self._case.level >= 4 and rng.chance(0.4):
            self._notes.say("letter", text.NO_ADVICE, **fields)
        elif self._case.level == 5 and rng.chance(0.6):
            self._notes.say("surgeon", text.ADVICE, **fields)
        if self._plan.event == "advice":
            days += rng.choice((-1, 1))
            advice = f.Advice(medicine.drug.code, days)
            self._notes.addend("letter", self._booking.later, text.NEW_ADVICE, advice, **fields | {"days": days})
        if self._plan.blocker:
            self._prescribe(rng.choice(c.SLOW_CLEARANCE) if self._plan.blocker == "slows" else c.NIFEDIPINE)
        if self._plan.duplicate:
            self._write_duplicate(medicine)

    def _write_duplicate(self, taken: c.Medicine) -> None:
        """A second anticoagulant is on order. A note may say which was given up, and the pharmacist always knows."""
        other = self._rng.choice([each for each in c.DIRECT if each is not taken])
        self._prescribe(other)
        said = self._chart.say(text.SAYS_TAKEN, taken=taken.drug.name, other=other.drug.name)
        self._chart.answer(f.CURRENT_MEDICINES.name, said, f.NotTaken(other.drug.code))
        if self._plan.duplicate == "noted":
            self._notes.say("call", text.NOT_TAKEN, f.NotTaken(other.drug.code), drug=self._name(other))

    def _write_warfarin(self) -> None:
        rng, reason, applies = self._rng, self._plan.reason, self._rng.chance(0.65)
        applies |= self._plan.event == "weight"
        self._diagnose(c.FIBRILLATION)
        self._prescribe(c.WARFARIN)
        note = rng.choice(("letter", "anesthesia", "last visit"))
        if reason == "valve":
            facts = [f.MechanicalMitral()] if applies else []
            self._notes.say(note, text.MECHANICAL_MITRAL if applies else text.OTHER_VALVE, *facts)
        elif reason == "clot":
            day = self._booking.near(self._rules.bridging.clot_days, applies or rng.chance(0.5), 18)
            self._notes.say(note, text.VENOUS_CLOT, f.Clot(day, False), date=spelled(day))
        else:
            day = self._case.days_ago(1200, 3000)
            strokes = [f.Clot(day, True)] if applies or rng.chance(0.4) else []
            self._notes.say(note, text.STROKE if strokes else text.NO_STROKE, *strokes, year=day.year)
            for diagnosis in rng.sample((c.HYPERTENSION, c.HEART_FAILURE), rng.integer(1, 2)):
                self._diagnose(diagnosis)

    def _write_clopidogrel(self) -> None:
        rng, reason = self._rng, self._plan.reason
        self._prescribe(c.CLOPIDOGREL)
        self._prescribe(c.ASPIRIN)
        limit, is_recent = self._rules.antiplatelets.stent_days, rng.chance(0.6) or reason == "no stent"
        day = self._booking.near(limit, is_recent)
        if self._plan.event == "stent date":
            right = self._booking.near(limit, not is_recent)
            self._notes.addend("letter", self._booking.later, text.NEW_STENT_DATE, f.Stent(right), date=spelled(right))
        if reason == "no stent":
            self._notes.say("letter", text.NO_CORONARY_STENT, date=spelled(day))
        elif reason == "undated":
            self._notes.say("anesthesia", text.UNDATED_STENT, f.Stent(None))
            self._chart.answer(f.STENT_DATE.name, self._chart.say(text.SAYS_STENT, date=spelled(day)), f.Stent(day))
        else:
            gap = rng.integer(6, 16)
            self._notes.say(
                "letter", text.STENT, f.Stent(day), date=spelled(day), before=spelled(day - gap * DAY), gap=gap
            )
            if rng.chance(0.4):
                self._notes.say("earlier visit", text.OLD_STENT, year=day.year - rng.integer(4, 9))

    def _write_echoes(self) -> None:
        """The later of two is on the other side of the limit."""
        rng, chart, limit = self._rng, self._chart, self._rules.others.ejection_fraction
        self._diagnose(c.HEART_FAILURE)
        earlier, later = rng.shuffled((limit - rng.integer(0, 8), limit + rng.integer(3, 12)))
        is_in_letter = rng.chance(0.5)
        for percent, days_ago in [(earlier, rng.integer(250, 500)), (later, rng.integer(40, 200))][: 2 - is_in_letter]:
            said, time = chart.say(text.ECHO, percent=percent), self._case.at(11, day=-days_ago)
            chart.report("Echocardiogram", time, said, f.EjectionFraction(percent))
        if is_in_letter:
            self._notes.say("letter", text.ECHO_IN_LETTER, f.EjectionFraction(later), percent=later)

    def _write_actual_use(self, others: list[c.Medicine]) -> None:
        rng, plan = self._rng, self._plan
        if others and (plan.not_taken or rng.chance(0.3)):
            medicine = rng.choice(others)
            facts = [f.NotTaken(medicine.drug.code)] if plan.not_taken else []
            wordings = text.NOT_TAKEN if facts else text.STILL_TAKEN
            self._notes.say(rng.choice(("anesthesia", "call")), wordings, *facts, drug=self._name(medicine))
        if not plan.nsaid and (plan.unlisted or rng.chance(0.25)):
            medicine = rng.choice(c.NSAIDS)
            unlisted = [f.Unlisted(medicine.drug.code)] if plan.unlisted else []
            wordings = text.UNLISTED if unlisted else text.NOT_UNLISTED
            self._notes.say(rng.choice(("anesthesia", "call")), wordings, *unlisted, drug=self._name(medicine))

    def _prescribe(self, medicine: c.Medicine) -> None:
        dose, time = self._rng.choice(medicine.doses), self._chart.note_times["earlier visit"]
        self._chart.order(medicine.drug, dose, "oral", time, per_day=medicine.per_day, name=self._name(medicine))

    def _diagnose(self, diagnosis: tuple[str, str]) -> None:
        if diagnosis[0] not in self._chart.problems:
            self._chart.condition(*diagnosis, f.Diagnosis(diagnosis[0]))

    def _name(self, medicine: c.Medicine) -> str:
        return self._rng.choice((medicine.drug.name, *medicine.drug.aliases))
