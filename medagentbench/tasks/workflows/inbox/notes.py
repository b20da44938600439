"""Gather a patient's passages into notes, among everyday sentences."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from medagentbench.tasks.authoring.workflow.kit import MINUTE, Case, Chart, Fact
from medagentbench.tasks.workflows.inbox import note_text as text

OLDER = ("earlier visit", "older call")
NEWER = ("last visit", "call")


class Notes:
    """Oldest first, they are `OLDER`, `NEWER`, "yesterday" (after the scan), and "today" (during the task)."""

    def __init__(self, case: Case, chart: Chart, late: str) -> None:
        self.case, self.chart, self._late = case, chart, late
        rng = case.rng
        self.times = {
            "older call": case.at(rng.integer(9, 16), rng.integer(0, 59), day=-rng.integer(60, 110)),
            "call": case.at(rng.integer(9, 16), rng.integer(0, 59), day=-rng.integer(6, 12)),
            "yesterday": case.at(rng.integer(14, 17), rng.integer(0, 59), day=-1),
            "today": case.at(rng.choice((11, 14)), 0) + rng.choice((10, 40)) * MINUTE,
        }
        self._passages: defaultdict[str, list[tuple[str, Sequence[Fact]]]] = defaultdict(list)

    def when(self, story: str, *notes: str) -> str:
        """One of those notes, unless this is the patient's story that comes to light during the task."""
        return "today" if story == self._late else self.case.rng.choice(notes) if notes else self.any_note()

    def any_note(self) -> str:
        return self.case.rng.choice((*OLDER, *NEWER))

    def add_twin(self, wordings: Sequence[str]) -> None:
        """A passage that changes nothing. Some come during the task, so that not all news matters."""
        self.add("today" if self.case.level >= 4 and self.case.rng.chance(0.15) else self.any_note(), wordings)

    def add(self, note: str, wordings: Sequence[str], *facts: Fact, **fields: object) -> None:
        self.add_text(note, self.chart.say(wordings, **fields), *facts)

    def add_text(self, note: str, passage: str, *facts: Fact) -> None:
        if note in self.times:
            self._passages[note].append((passage, facts))
        else:
            self.chart.mention(note, passage, *facts)

    def write(self) -> None:
        rng, chart = self.case.rng, self.chart
        for note, time in self.times.items():
            passages = self._passages[note]
            if passages or (rng.chance(0.12) and (note != "today" or self.case.level >= 4)):
                fillers = [chart.say(each) for each in rng.sample(text.FILLER, 1 if passages else 2)]
                sentences = rng.shuffled([*fillers, *(passage for passage, _ in passages)])
                facts = [fact for _, each in passages for fact in each]
                chart.note("Telephone note", time, " ".join([chart.say(text.OPENING), *sentences]), *facts)


def spelled(day: date) -> str:
    return f"{day:%B} {day.day}, {day.year}"
