"""Write one patient's medication history: the list, the fills, and the notes in which each medicine's story is told."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import DAY, HOUR, Case, Chart, Fact
from medagentbench.tasks.workflows.reconciliation import facts as f
from medagentbench.tasks.workflows.reconciliation import medicines as m
from medagentbench.tasks.workflows.reconciliation import note_text as text

OFTEN = {1: "once a day", 2: "twice a day", 3: "three times a day"}
_MARGIN = 3  # Days between a supply's end and the policy's limit, so that how days are counted decides nothing.
_NOTES = {
    "clinic": ("Clinic note", text.CLINIC_OPENING, text.CLINIC_FILLER),
    "phone": ("Telephone note", text.PHONE_OPENING, text.PHONE_FILLER),
    "message": ("Patient message", text.MESSAGE_OPENING, text.MESSAGE_FILLER),
    "interview": ("Medication history", text.HISTORY_OPENING, text.HISTORY_FILLER),
}

Parts = Sequence[tuple[m.Medicine, float]]
"""The ingredients of one product, with the amount of each."""


class History:
    """Every patient gets the same notes, whether or not they decide anything."""

    def __init__(self, case: Case, chart: Chart, lapse: f.Lapse) -> None:
        self.case, self.chart, self.rng, self._lapse = case, chart, case.rng, lapse
        self.days_ago = {
            "clinic": self.rng.integer(32, 44),
            "phone": self.rng.integer(14, 22),
            "message": self.rng.integer(4, 8),
        }
        self.times = {name: self._day(ago) for name, ago in self.days_ago.items()}
        self.times["interview"] = chart.note_times["admission"] + HOUR
        self._listed = self._day(self.rng.integer(200, 300))
        self._passages: defaultdict[str, list[tuple[str, Sequence[Fact]]]] = defaultdict(list)
        self._nights = 0  # Of an earlier stay.

    def write_earlier_stay(self) -> f.EarlierStay:
        """Between the clinic visit and the telephone call. Write it before any fill."""
        began, self._nights = self.rng.integer(31, min(38, self.days_ago["clinic"] - 1)), 8
        stay = f.EarlierStay(self._day(began), self._day(began - self._nights))
        fields = {
            "status": "finished",
            "class": {"system": "http://terminology.hl7.org/CodeSystem/v3-ActCode", "code": "IMP"},
            "subject": self.chart.subject,
            "period": {"start": stay.began.isoformat(), "end": stay.ended.isoformat()},
            "reasonCode": [{"text": self.rng.choice(("Diverticulitis", "Influenza", "Gastroenteritis"))}],
        }
        self.chart.record("Encounter", fields, stay.ended, stay)
        return stay

    def say(self, note: str, wordings: Sequence[str], *facts: Fact, **fields: object) -> None:
        """In one of these notes, or in a routine one."""
        said = self.chart.say(wordings, **fields)
        said = said[0].upper() + said[1:]
        if note in _NOTES:
            self._passages[note].append((said, facts))
        else:
            self.chart.mention(note, said, *facts)

    def name_of(self, medicine: m.Medicine, lay: bool = False) -> str:
        if lay and (lay_name := m.INDICATIONS[medicine.kind].lay_name):
            return lay_name
        return self.rng.choice((medicine.drug.name, *medicine.drug.aliases))

    def put_on_list(self, name: str, parts: Parts, per_day: int) -> None:
        for medicine, _ in parts:
            if (indication := m.INDICATIONS[medicine.kind]).name not in self.chart.problems:
                self.chart.condition(indication.name, indication.code)
        fields = {
            "status": "active",
            "medicationCodeableConcept": {"text": name},
            "subject": self.chart.subject,
            "dateAsserted": self._listed.date().isoformat(),
            "dosage": [{"text": f"{_amounts(parts)} {OFTEN[per_day]}"}],
        }
        facts = (f.Taking(medicine.drug.code, dose, per_day) for medicine, dose in parts)
        self.chart.record("MedicationStatement", fields, self._listed, *facts)

    def fill(self, name: str, strengths: Parts, a_day: float, when: str = "current") -> None:
        """`when` is current, nearly lapsed, lapsed, lapsed but for a stay, before clinic or after clinic."""
        if self.case.level < 3:
            return
        rng, allowed, clinic = self.rng, self._lapse.days, self.days_ago["clinic"]
        days = 90 if "clinic" in when else rng.choice((30, 30, 60, 90))
        lapsed = days + allowed + _MARGIN
        ago = rng.integer(
            *{
                "current": (9, days),
                "nearly lapsed": (days + 1, days + allowed - _MARGIN),
                "lapsed": (lapsed + self._nights, lapsed + self._nights + 9),
                "lapsed but for a stay": (lapsed, lapsed + 2),
                "before clinic": (clinic + 2, clinic + 20),
                "after clinic": (clinic - 3, clinic - 1),
            }[when]
        )
        time, quantity = self._day(ago), round(a_day * days)
        fields = {
            "status": "completed",
            "medicationCodeableConcept": {"text": f"{name} {_amounts(strengths)}"},
            "subject": self.chart.subject,
            "quantity": {"value": quantity},
            "daysSupply": {"value": days},
            "whenHandedOver": time.date().isoformat(),
        }
        facts = (f.Fill(medicine.drug.code, strength, quantity, days) for medicine, strength in strengths)
        self.chart.record("MedicationDispense", fields, time, *facts)

    def write_notes(self) -> dict[str, str]:
        """Returns the reference of each."""
        notes = {}
        for name, (kind, opening, filler) in _NOTES.items():
            passages = self._passages[name]
            sentences = [self.chart.say(each) for each in self.rng.sample(filler, max(1, 3 - len(passages)))]
            sentences = self.rng.shuffled([*sentences, *(said for said, _ in passages)])
            facts = (fact for _, own in passages for fact in own)
            notes[name] = self.chart.note(
                kind, self.times[name], " ".join([self.chart.say(opening), *sentences]), *facts
            )
        return notes

    def _day(self, ago: int) -> datetime:
        return self.case.at(self.rng.integer(9, 16), self.rng.integer(0, 59)) - ago * DAY


def amount(medicine: m.Medicine, dose: float) -> str:
    return _amounts([(medicine, dose)])


def _amounts(parts: Parts) -> str:
    return f"{'/'.join(f'{dose:g}' for _, dose in parts)} {parts[0][0].drug.unit}"
