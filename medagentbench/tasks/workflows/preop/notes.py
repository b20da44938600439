"""The notes that every patient on the list has, whether or not they decide anything."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import Case, Chart, Fact
from medagentbench.tasks.workflows.preop import note_text as text

_NOTES = {
    "letter": ("Outside letter", (14, 18), text.LETTER_OPENING, text.LETTER_FILLER),
    "surgeon": ("Surgical clinic note", (10, 13), text.SURGEON_OPENING, text.SURGEON_FILLER),
    "anesthesia": ("Anesthesia note", (5, 7), text.ANESTHESIA_OPENING, text.ANESTHESIA_FILLER),
    "call": ("Scheduling note", (3, 4), text.CALL_OPENING, text.CALL_FILLER),
}


class Notes:
    def __init__(self, case: Case, chart: Chart) -> None:
        self._case, self._chart = case, chart
        self._passages: defaultdict[str, list[tuple[str, Sequence[Fact]]]] = defaultdict(list)
        self._addenda: dict[str, tuple[datetime, str, Fact]] = {}

    def say(self, note: str, wordings: Sequence[str], *facts: Fact, **fields: object) -> None:
        """In one of these notes, or in a routine one."""
        said = self._chart.say(wordings, **fields)
        if note in _NOTES:
            self._passages[note].append((said, facts))
        else:
            self._chart.mention(note, said, *facts)

    def addend(self, note: str, time: datetime, wordings: Sequence[str], fact: Fact, **fields: object) -> None:
        self._addenda[note] = time, self._chart.say(wordings, **fields), fact

    def write(self, complaint: str) -> None:
        chart, rng = self._chart, self._case.rng
        for name, (kind, days_ago, opening, filler) in _NOTES.items():
            passages = self._passages[name]
            sentences = [chart.say(each) for each in rng.sample(filler, max(1, 3 - len(passages)))]
            sentences = rng.shuffled([*sentences, *(said for said, _ in passages)])
            time = self._case.at(rng.integer(9, 16), rng.integer(0, 59), day=-rng.integer(*days_ago))
            body = " ".join([chart.say(opening, complaint=complaint), *sentences])
            reference = chart.note(kind, time, body, *(fact for _, own in passages for fact in own))
            if name in self._addenda:
                chart.addend(reference, *self._addenda[name])
