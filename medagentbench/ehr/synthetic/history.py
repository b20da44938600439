"""The story that all of a chart's records tell: the patient's problems, stays in hospital and visits to clinic.

It is small and quick to draw. Each series is then made from it alone, and so agrees with series that were never made.
"""

from typing import NamedTuple

from medagentbench.ehr.synthetic.illnesses import ILLNESSES, Illness
from medagentbench.ehr.synthetic.measures import MEASURES, ROUNDS, Panel
from medagentbench.ehr.synthetic.plan import ChartPlan
from medagentbench.ehr.synthetic.problems import PROBLEMS
from medagentbench.ehr.synthetic.rng import Rng
from medagentbench.ehr.synthetic.wall_clock import DAY, HOUR, YEAR, WallClock, midnight_of
from medagentbench.fhir.lazy import lazy

IN_CLINIC = -1
_ADULT = 18 * YEAR + 5 * DAY
_FEWEST_PROBLEMS, _MOST_PROBLEMS = 4, 8
_SATURDAY = 2  # Day 0, 1 January 1970, was a Thursday.

Occasion = tuple[int, int, float]
"""When something is measured: the minute, the place of the stay or `IN_CLINIC`, and how ill the patient is."""


class Stay(NamedTuple):
    start: int
    end: int
    """Of the present stay, the discharge that is expected after now."""
    illness: Illness
    severity: float


class History:
    def __init__(self, plan: ChartPlan) -> None:
        _refuse_unknown_names(plan)
        self.plan = plan
        self.clock = WallClock(plan.now, plan.mixed_sources)
        self.controls = {series.name: series for series in plan.series}
        self.born = midnight_of(plan.person.birth_date)
        self.age = plan.person.age_on(plan.now.date())
        # The catalogues describe adults, so no history reaches back into childhood.
        self.start = max(self.clock.now // DAY * DAY - 6 * YEAR, self.born + _ADULT)
        rng = self.rng("history")
        self.problems = self._draw_problems(rng)
        self.stays = self._draw_stays(rng)
        self.visits = self._draw_visits(rng)

    def rng(self, *topic: str) -> Rng:
        return Rng(self.plan.seed, self.plan.person.mrn, *topic)

    def mentions(self, topic: str) -> bool:
        return topic not in self.plan.silent

    def end_of(self, stay: Stay) -> int:
        """The minute before which all its records lie."""
        return min(stay.end, self.clock.now)

    def occasions(self, panel: Panel) -> list[Occasion]:
        """When a panel is taken, in no particular order."""
        if panel is ROUNDS:
            return [*self._rounds, *((minute, IN_CLINIC, 0.0) for minute in self.visits)]
        every = 1 if panel.monitors in self.problems else panel.lab_visits
        # Bloods are drawn at every third visit, counted back from the last.
        taken = [(minute + 25, IN_CLINIC, 0.0) for minute in self.visits[:: -3 * every]] if every else []
        if panel.stay_days:
            for stay, blood_draws in zip(self.stays, self._blood_draws, strict=True):
                if not panel.prompted_by or panel.prompted_by in stay.illness.shifts:
                    taken += blood_draws[:: panel.stay_days]
        return taken

    def fingersticks(self) -> list[Occasion]:
        """Glucose checks before lunch and dinner, which only a patient with diabetes has."""
        if "diabetes" not in self.problems:
            return []
        return self._daily(self.rng("fingersticks"), (11 * HOUR + 30, 17 * HOUR), 40)

    @lazy
    def _rounds(self) -> list[Occasion]:
        arrivals = [(stay.start + 10, place, stay.severity) for place, stay in enumerate(self.stays)]
        return arrivals + self._daily(self.rng("rounds"), tuple(range(0, DAY, 3 * HOUR)), 45)

    @lazy
    def _blood_draws(self) -> list[list[Occasion]]:
        by_stay = [[(stay.start + 35, place, stay.severity)] for place, stay in enumerate(self.stays)]
        for occasion in self._daily(self.rng("blood draws"), (4 * HOUR + 30,), 110):
            by_stay[occasion[1]].append(occasion)
        return by_stay

    def _daily(self, rng: Rng, times: tuple[int, ...], leeway: int) -> list[Occasion]:
        """Shortly after these times of day, through every stay from its second hour."""
        random = rng.random
        taken = []
        for place, stay in enumerate(self.stays):
            first, last, length = stay.start + HOUR, self.end_of(stay), stay.end - stay.start
            for midnight in range(stay.start // DAY * DAY, last, DAY):
                for time in times:
                    minute = midnight + time + int(random() * leeway)
                    if first < minute < last:
                        left = (stay.end - minute) / length
                        taken.append((minute, place, stay.severity * left * left))
        return taken

    def _draw_problems(self, rng: Rng) -> list[str]:
        plan = self.plan
        age_band = (self.age >= 45) + (self.age >= 65)
        chosen = list(dict.fromkeys(plan.problems))
        passed_over = []
        for name, problem in PROBLEMS.items():
            percent = problem.percent[age_band] * (2 if problem.follows in chosen else 1)
            drawn = rng.random() * 100 < percent
            if not percent or name in chosen or name in plan.without or problem.unless in chosen:
                continue
            if problem.gender not in ("", plan.person.gender) or not self.mentions(problem.topic):
                continue
            if drawn and len(chosen) < _MOST_PROBLEMS:
                chosen.append(name)
            elif percent >= 14 and not problem.unless:
                passed_over.append(name)
        if len(chosen) < _FEWEST_PROBLEMS:
            chosen += rng.shuffled(passed_over)[: _FEWEST_PROBLEMS - len(chosen)]
        return chosen

    def _draw_stays(self, rng: Rng) -> list[Stay]:
        now = self.clock.now
        possible = [illness for illness in ILLNESSES if self._may_have(illness)]
        # What comes of the patient's own problems is likelier than the rest, and comes back.
        ranked = sorted(
            (illness for illness in possible for _ in range(illness.times)),
            key=lambda illness: rng.random() * (0.3 if illness.needs else 1),
        )
        past = now - 30 * DAY - self.start
        count = max(min(rng.integer(9, 11), past // (60 * DAY), len(ranked) - 1), 0)
        present, *earlier = rng.shuffled(ranked[: count + 1])
        stays = []
        for place, illness in enumerate(earlier):
            share = past // count
            day = (self.start + place * share + rng.integer(DAY, share - 10 * DAY)) // DAY * DAY
            end = day + rng.integer(3, 7) * DAY + rng.integer(11 * HOUR, 16 * HOUR)
            stays.append(Stay(day + rng.integer(8 * HOUR, 22 * HOUR), end, illness, rng.uniform(0.8, 1.15)))
        start, drawn = now - rng.integer(3 * DAY, 8 * DAY), rng.chance(0.5)
        if (drawn if self.plan.admitted is None else self.plan.admitted) and start > self.start:
            stays.append(Stay(start, now + 2 * DAY, present, 1.0))
        return stays

    def _may_have(self, illness: Illness) -> bool:
        return (
            (not illness.needs or illness.needs in self.problems)
            and self.mentions(illness.topic)
            and (not illness.from_age or self.age >= illness.from_age)
            and not (illness.bleeds and ("atrial_fibrillation" in self.problems or "coronary_disease" in self.problems))
        )

    def _draw_visits(self, rng: Rng) -> list[int]:
        random = rng.random
        in_hospital = {day for stay in self.stays for day in range(stay.start // DAY, stay.end // DAY + 1)}
        visits = []
        day, last_day = self.start // DAY + 3, self.clock.now // DAY - 2
        while day < last_day:
            if (day - _SATURDAY) % 7 < 2:
                day += 2
                continue
            if day not in in_hospital:
                visits.append(day * DAY + 8 * HOUR + int(random() * 96) * 5)
            day += 21 + int(random() * 45)
        return visits


def _refuse_unknown_names(plan: ChartPlan) -> None:
    names = [series.name for series in plan.series]
    for kind, given, known in (("series", names, MEASURES), ("problem", (*plan.problems, *plan.without), PROBLEMS)):
        for name in given:
            if name not in known:
                raise ValueError(f"A chart plan names the unknown {kind} {name!r}. Use one of: {', '.join(known)}")
    if len(set(names)) < len(names):
        raise ValueError(f"A chart plan names a series twice: {', '.join(names)}")
    if both := sorted(set(plan.problems) & set(plan.without)):
        raise ValueError(f"A chart plan both gives and rules out {', '.join(both)}")
