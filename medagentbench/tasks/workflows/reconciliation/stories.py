"""What has become of a medicine since the home list was made. Each story has a twin that ends the other way."""

from collections.abc import Callable, Sequence
from datetime import date, datetime

from medagentbench.tasks.authoring.workflow.kit import DAY, MINUTE, Fact, listed
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation import medicines as m
from medagentbench.tasks.workflows.reconciliation import note_text as text
from medagentbench.tasks.workflows.reconciliation.history import OFTEN, History, amount

_READINGS = {m.RAAS: ("systolic pressure", 140), m.BETA: ("resting pulse", 80)}
_ADJUSTABLE = [kind for kind in m.INDICATIONS if kind not in (m.ANTICOAGULANT, m.SUPPLEMENT, m.THIAZIDE)]
_SWITCHABLE = [m.RAAS, m.BETA, m.STATIN, m.ACID, m.LOOP]
_ANY = [*_ADJUSTABLE, m.ANTICOAGULANT]


class Story:
    """One medicine of one patient. Each public method tells a story, and `dose` is what the list says."""

    def __init__(self, history: History, medicine: m.Medicine, later: datetime) -> None:
        self._history, self._rng, self._later = history, history.rng, later
        self.medicine, self.dose = medicine, self._rng.choice(medicine.doses[-2:])

    def plain(self) -> None:
        self._begin(self._rng.choice(("current", "current", "nearly lapsed")))
        if self._history.case.level >= 3 and self.medicine.kind != m.SUPPLEMENT and self._rng.chance(0.4):
            note = self._rng.choice(("clinic", "phone", "message"))
            self._say(note, text.I_WONDER if note == "message" else text.CONSIDERED)

    def refilled(self) -> None:
        """Only the fill shows the new dose, by its strength or by its quantity."""
        new = self._draw_change()
        self._list()
        self._fill("current", new, self._rng.choice((new, min(new, self.dose))))

    def lapsed(self) -> None:
        self._begin("lapsed")

    def spared(self) -> None:
        """The fill would have lapsed, but for an earlier stay in hospital."""
        self._begin("lapsed but for a stay")

    def supplied(self) -> None:
        self._begin("lapsed")
        self._say(self._a_ward_note(), text.ELSEWHERE, f.OtherSupply(self.medicine.drug.code), lay=True)

    def changed(self) -> None:
        self._change(self._rng.choice(("clinic", "phone")))

    def undone(self) -> None:
        self._change("clinic")
        lay = m.INDICATIONS[self.medicine.kind].lay_name
        wordings = text.UNDONE_UNNAMED if lay else text.UNDONE
        self._history.say("phone", wordings, self._taking(self.dose), drug=self._name(), lay=lay)

    def ignored(self) -> None:
        self._change("clinic")
        self._say("interview", text.NEVER_CHANGED, self._taking(self.dose), lay=True)

    def changed_twice(self) -> None:
        self.dose = lowest = self.medicine.doses[0]
        self._begin("before clinic")
        for note, dose in (("clinic", lowest), ("phone", 2 * lowest)):
            self._say(note, text.RAISED, self._taking(2 * dose), step=amount(self.medicine, dose))

    def respaced(self) -> None:
        """Never pregabalin, whose new total would not divide evenly into the substitute's doses."""
        if self.medicine.drug.name == "pregabalin":
            self.medicine = m.MEDICINES["GABAPENTIN"]
        self.dose, per_day = self._rng.choice(self.medicine.doses[:2]), self.medicine.per_day
        self._begin("before clinic")
        taking = f.Taking(self.medicine.drug.code, self.dose, 2 if per_day == 1 else per_day - 1)
        self._say(self._rng.choice(("clinic", "phone")), text.ONE_MORE if per_day == 1 else text.ONE_FEWER, taking)

    def boosted(self) -> None:
        self.dose = self._rng.choice(self.medicine.doses[:2])
        self._begin("before clinic")
        days = self._history.days_ago["phone"] + self._rng.choice((-6, -5, -4, 3, 4, 6))
        ended = self._taking(self.dose, self._history.times["phone"].date() + (days + 1) * DAY)
        self._say("phone", text.FOR_A_TIME, self._taking(2 * self.dose), ended, days=days)

    def titrated(self) -> None:
        self.dose = step = self.medicine.doses[0]
        self._begin("before clinic")
        first, elapsed = self._history.times["clinic"].date() + 7 * DAY, self._history.days_ago["clinic"] - 7
        days = self._rng.choice([each for each in (10, 12, 14, 18, 21, 28) if 2 <= elapsed % each <= each - 2])
        steps = [self._taking(step * (number + 2), first + number * days * DAY) for number in range(3)]
        most = amount(self.medicine, 4 * step)
        self._say("clinic", text.STEPWISE, *steps, days=days, step=amount(self.medicine, step), most=most)

    def conditional(self) -> None:
        """One week's reading lies on the other side of the limit from the mean."""
        self.dose = self._rng.choice(self.medicine.doses[:2])
        self._begin("before clinic")
        (reading, limit), side = _READINGS[self.medicine.kind], self._rng.choice((1, -1))
        offsets = self._rng.shuffled((self._rng.integer(5, 9), self._rng.integer(4, 7), -self._rng.integer(1, 3)))
        values = listed([str(limit + side * each) for each in offsets])
        self._say("clinic", text.IF_ABOVE, reading=reading, limit=limit)
        taking = self._taking(self.dose * (2 if side > 0 else 1))
        self._say("message", text.READINGS, taking, reading=reading, values=values)

    def stopped(self) -> None:
        self._begin("before clinic")
        self._say(self._rng.choice(("clinic", "phone")), text.STOPPED, self._taking(0))
        self._copy_forward()

    def resumed(self) -> None:
        self._begin("before clinic")
        self._say("clinic", text.STOPPED, self._taking(0))
        self._say("phone", text.RESUMED, self._taking(self.dose / 2))

    def abandoned(self) -> None:
        self._begin("before clinic")
        note = self._rng.choice(("message", "interview"))
        self._say(note, text.I_STOPPED if note == "message" else text.GAVE_UP, self._given_up(), lay=True)
        self._copy_forward()

    def misreported(self) -> None:
        self._begin("current")
        self._say("interview", text.GAVE_UP, self._given_up(), lay=True)
        self._say(self._rng.choice(("earlier nursing", "last nursing")), text.MISTAKEN, self._taking(self.dose))

    def self_dosed(self) -> None:
        taking, count = self._begin_own_way()
        self._say("interview", text.TABLETS, taking, count=count, lay=True)

    def doubted(self) -> None:
        taking, count = self._begin_own_way()
        self._say("interview", text.IN_DOUBT, self._taking(None), lay=True)
        chart, is_stopped = self._history.chart, self._rng.chance(0.25)
        said = chart.say(text.SAYS_STOPPED if is_stopped else text.SAYS_TABLETS, drug=self._name(), count=count)
        chart.answer(f.HOME_DOSE.name, said, self._taking(0) if is_stopped else taking)

    def corrected_later(self) -> None:
        taking, count = self._begin_own_way()
        chart = self._history.chart
        said = chart.say(text.BOTTLES, drug=self._name(lay=True), count=count)
        chart.note("Nursing note", self._later, f"{chart.say(text.UNEVENTFUL)} {said}", taking)

    def switched(self) -> None:
        self._fill_successor(*self._switch())
        self._copy_forward()

    def not_switched(self) -> None:
        successor, _ = self._switch()
        never = f.Taking(successor.drug.code, 0, successor.per_day)
        self._say("interview", text.NEVER_SWITCHED, self._taking(self.dose), never)

    def doubled_up(self) -> None:
        successor, dose = self._switch()
        self._fill_successor(successor, dose)
        self._say("interview", text.TAKES_BOTH, self._taking(self.dose), new=self._history.name_of(successor))

    def reacted(self) -> None:
        stocked = self._begin_unstocked()
        reaction = f.Reaction(stocked.drug.code)
        if self._rng.chance(0.25):
            self._history.chart.allergy(self._history.name_of(stocked), "Hives", reaction)
        else:
            self._say(self._a_ward_note(), text.REACTED, reaction, stocked=self._history.name_of(stocked))

    def tolerated(self) -> None:
        stocked = self._begin_unstocked()
        self._say(self._a_ward_note(), text.DID_NOT_REACT, stocked=self._history.name_of(stocked))

    def dosed_overnight(self) -> None:
        """An anticoagulant, late enough that the next dose is not yet due in the morning."""
        self._begin("current")
        case, chart, drug = self._history.case, self._history.chart, self.medicine.drug
        time = case.at(*((22, 0) if self.medicine.per_day == 1 else (2, 0)), day=-(self.medicine.per_day == 1))
        time += self._rng.integer(0, 20) * 5 * MINUTE
        was_taken = self._rng.chance(0.7)
        if self._rng.chance(0.5):
            chart.order(drug, self.dose, "oral", time - 20 * MINUTE, status="completed" if was_taken else "stopped")
            chart.dose(drug, self.dose, "oral", time, not_given=None if was_taken else "Patient asleep")
        else:
            wordings, facts = (text.OWN_DOSE, [f.OwnDose(time)]) if was_taken else (text.NO_OWN_DOSE, [])
            self._say("last nursing", wordings, *facts, lay=True, time=f"{time:%H:%M}")

    def _begin(self, filled: str) -> None:
        """Some fills are of tablets of half the dose, so that an unusual quantity is no sign of a change."""
        self._list()
        is_split = self.dose > self.medicine.doses[0] and self._rng.chance(0.25)
        self._fill(filled, self.dose, self.dose / 2 if is_split else self.dose)

    def _begin_own_way(self) -> tuple[f.Taking, str]:
        """A dose other than the label's, and the number of tablets that make it."""
        new = self._draw_change()
        self._list()
        self._fill("current", self.dose, min(new, self.dose))
        return self._taking(new), "two pills" if new > self.dose else "one pill"

    def _begin_unstocked(self) -> m.Medicine:
        self.medicine = self._rng.choice([each for each in m.of_kind(self.medicine.kind) if each.substitute])
        self.dose = self._rng.choice(self.medicine.doses)
        self._begin("current")
        return m.MEDICINES[self.medicine.substitute]

    def _draw_change(self) -> float:
        self.dose, new = self._rng.shuffled(self._rng.choice((self.medicine.doses[:2], self.medicine.doses[1:])))
        return new

    def _change(self, note: str) -> None:
        new = self._draw_change()
        self._begin("before clinic")
        step = amount(self.medicine, abs(new - self.dose))
        self._say(note, text.RAISED if new > self.dose else text.LOWERED, self._taking(new), step=step)

    def _switch(self) -> tuple[m.Medicine, float]:
        self._begin("before clinic")
        successor = self._rng.choice([each for each in m.of_kind(self.medicine.kind) if each != self.medicine])
        dose = self._rng.choice(successor.doses)
        begun = f.Taking(successor.drug.code, dose, successor.per_day)
        self._say("clinic", text.SWITCHED, self._taking(0), begun, new=self._regimen(successor, dose))
        return successor, dose

    def _fill_successor(self, successor: m.Medicine, dose: float) -> None:
        self._history.fill(successor.drug.name, [(successor, dose)], successor.per_day, "after clinic")

    def _copy_forward(self) -> None:
        if self._history.case.level >= 4 and self._rng.chance(0.5):
            self._say("admission", text.COPIED, regimen=self._regimen(self.medicine, self.dose))

    def _list(self) -> None:
        self._history.put_on_list(self._name(), [(self.medicine, self.dose)], self.medicine.per_day)

    def _fill(self, when: str, dose: float, strength: float) -> None:
        a_day = dose / strength * self.medicine.per_day
        self._history.fill(self.medicine.drug.name, [(self.medicine, strength)], a_day, when)

    def _say(self, note: str, wordings: Sequence[str], *facts: Fact, lay: bool = False, **fields: object) -> None:
        self._history.say(note, wordings, *facts, drug=self._name(lay), **fields)

    def _a_ward_note(self) -> str:
        return self._rng.choice(("interview", "admission", "earlier nursing"))

    def _name(self, lay: bool = False) -> str:
        return self._history.name_of(self.medicine, lay)

    def _regimen(self, medicine: m.Medicine, dose: float) -> str:
        return f"{self._history.name_of(medicine)} {amount(medicine, dose)} {OFTEN[medicine.per_day]}"

    def _taking(self, dose: float | None, since: date | None = None) -> f.Taking:
        return f.Taking(self.medicine.drug.code, dose, self.medicine.per_day, since)

    def _given_up(self) -> f.Taking:
        return f.Taking(self.medicine.drug.code, 0, self.medicine.per_day, unadvised=True)


Telling = Callable[[Story], None]
FITS: dict[Telling, Sequence[str]] = {
    **dict.fromkeys((Story.lapsed, Story.supplied, Story.abandoned, Story.misreported), _ANY),
    **dict.fromkeys((Story.refilled, Story.changed, Story.undone, Story.ignored, Story.stopped), _ADJUSTABLE),
    **dict.fromkeys((Story.changed_twice, Story.resumed, Story.self_dosed, Story.doubted), _ADJUSTABLE),
    **dict.fromkeys((Story.switched, Story.not_switched, Story.doubled_up), _SWITCHABLE),
    **dict.fromkeys((Story.reacted, Story.tolerated), (m.STATIN, m.ACID)),
    Story.spared: (m.BETA, m.THYROID, m.MOOD, m.STATIN),
    Story.corrected_later: (m.STATIN, m.ACID, m.MOOD, m.THYROID, m.BETA),
    Story.respaced: (m.LOOP, m.ACID, m.NERVE, m.BIGUANIDE),
    Story.boosted: (m.LOOP, m.ACID, m.NERVE),
    Story.titrated: (m.NERVE, m.GOUT, m.MOOD),
    Story.conditional: tuple(_READINGS),
    Story.dosed_overnight: (m.ANTICOAGULANT,),
}
"""The classes that each story can be told of."""
