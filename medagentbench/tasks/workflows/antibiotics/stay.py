"""One patient's stay in the making: its plan, the times of its news, and its notes."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from medagentbench.tasks.authoring.workflow.kit import Case, Chart, Fact
from medagentbench.tasks.workflows.antibiotics import facts as f
from medagentbench.tasks.workflows.antibiotics import note_text as text
from medagentbench.tasks.workflows.antibiotics.formulary import INFECTIONS
from medagentbench.tasks.workflows.antibiotics.policies import InForce

DAYS = range(3)


@dataclass
class Plan:
    """A time is that of a review: 0, 1 and 2 are the mornings, and 0.5 and 1.5 the afternoons."""

    site: str
    reported: float = 0  # When the susceptibilities come.
    is_resistant: bool = False  # To the usual first drug.
    corrected: float | None = None
    blood: str = "sterile"  # Or contaminated, positive.
    blood_reported: float = 1
    bands: tuple[int, int, int] = (0, 0, 0)  # Of kidney function, each morning.
    fever: tuple[str, str, str] = ("", "", "")  # Each morning: charted, noted, false or none.
    mouth: tuple[str, str, str] = ("", "", "")  # Each morning: unable, unknown, or no trouble.
    allergy: str = ""  # Or listed, disclosed, worse, disproved, tolerated, unknown, sulfa.
    caution: str = ""  # Or present, arises, ends.
    turn: float = 1  # When an allergy is disclosed, or a caution arises or ends.
    start: str = ""  # Or elsewhere, held over.
    drained: int | None = None
    is_immunosuppressed: bool = False
    cleared: float | None = None  # When the team concludes that there is no infection.
    blood_withdrawn: float | None = None  # When a positive blood culture proves to be someone else's.
    early_dose: str = ""  # One on the day after admission: absent, refused, halved, or only delayed.
    undrawn: int | None = None  # The morning on which no blood is taken.
    rerun: int | None = None  # The day on whose afternoon the morning's creatinine is corrected.
    second_weight: str = ""  # Or close, false, true.


class Stay:
    def __init__(self, case: Case, rules: InForce, plan: Plan, unit: str) -> None:
        self.case, self.rules, self.plan, self.rng = case, rules, plan, case.rng
        self.infection = INFECTIONS[plan.site]
        hour = 22 if plan.start == "held over" else self.rng.integer(13, 22)
        self.admitted = case.at(hour, self.rng.integer(0, 25), day=-2)
        self.chart: Chart = case.admit(unit, reason=self.infection.name, admitted=self.admitted, ages=(45, 80))
        self.days = [day for day in DAYS if self.time(day) < case.end]
        self.has_prose = case.level >= 3
        self._passages: defaultdict[tuple[float, str], list[tuple[str, Sequence[Fact]]]] = defaultdict(list)

    def time(self, review: float) -> datetime:
        return self.case.at(f.AFTERNOON if review % 1 else f.MORNING, day=int(review))

    def progress(self, review: float, wordings: Sequence[str], *facts: Fact, **fields: object) -> None:
        self._passages[review, "Progress note"].append((self.chart.say(wordings, **fields), facts))

    def nursing(self, review: float, wordings: Sequence[str], *facts: Fact, **fields: object) -> None:
        said = self.chart.say(wordings, **fields)
        if review:
            self._passages[review, "Nursing note"].append((said, facts))
        else:
            self.chart.mention("last nursing", said, *facts)

    def history(self, wordings: Sequence[str], *facts: Fact, note: str = "", **fields: object) -> None:
        """In a note from before the task."""
        note = note or self.rng.choice(("admission", "progress", "pharmacy"))
        self.chart.mention(note, self.chart.say(wordings, **fields), *facts)

    def write_notes(self) -> None:
        rng, chart = self.rng, self.chart
        usual = [(day, kind) for day in self.days[1:] for kind in text.OPENINGS if rng.chance(0.3)]
        for review, kind in dict.fromkeys([*self._passages, *usual]):
            passages = self._passages[review, kind]
            fillers = [chart.say(each) for each in rng.sample(text.FILLER[kind], 1 if passages else 2)]
            sentences = rng.shuffled([*fillers, *(said for said, _ in passages)])
            facts = [fact for _, each in passages for fact in each]
            chart.note(kind, self.time(review), " ".join([chart.say(text.OPENINGS[kind]), *sentences]), *facts)
