"""Who is on heparin at each level. Every plan has one main story, and from level 4 lesser ones that interact."""

from dataclasses import dataclass

from medagentbench.tasks.authoring.workflow.kit import Case, Rng

IN_RANGE = 2
_OUT_OF_RANGE = (0, 1, 3, 4)


@dataclass
class Plan:
    story: str = "running"  # Or start, switch, contaminated, interrupted, unknown, pump, lupus, resistant, procedure.
    row: int = IN_RANGE  # Of the nomogram, for this morning's level.
    coronary: bool = False
    revised: bool = False  # Whether a note changes the indication.
    weight: str = "plain"  # Or heavy, corrected.
    injury: str = "none"  # Or recent, old.
    alarm: str = "none"  # Or bleed, platelets, clumped, hemoglobin.
    antiplatelets: str = "none"  # Or one, two, one held, second added.
    event: str = "none"  # Or oral, moves.
    unit: int = 0  # The second gives no boluses.

    @property
    def is_low_intensity(self) -> bool:
        return self.coronary or self.antiplatelets == "two"


def draw_plans(case: Case) -> list[Plan]:
    rng, branch = case.rng, case.branch
    if case.level == 2:
        return [Plan("start", coronary=branch == "coronary")]
    if case.level == 3:
        weight, injury = rng.choice((("corrected", "old"), ("plain", "recent"), ("corrected", "recent")))
        return [Plan("start", coronary=rng.chance(0.4), weight=weight, injury=injury, alarm=branch)]
    return _level_4(rng, branch) if case.level == 4 else _level_5(rng)


def _level_4(rng: Rng, branch: str) -> list[Plan]:
    return [
        Plan(branch, rng.choice(_OUT_OF_RANGE), rng.chance(0.4), weight=rng.choice(("plain", "heavy"))),
        Plan(
            row=rng.choice((0, 1, 4)),
            coronary=rng.chance(0.4),
            revised=rng.chance(0.5),
            weight=rng.choice(("corrected", "heavy")),
            injury=rng.choice(("recent", "old")),
            alarm=rng.choice(("bleed", "platelets", "clumped")),
        ),
    ]


def _level_5(rng: Rng) -> list[Plan]:
    plans = [
        Plan("switch"),
        Plan("unknown", rng.choice(_OUT_OF_RANGE)),
        Plan("lupus", rng.choice(_OUT_OF_RANGE)),
        Plan(rng.choice(("contaminated", "interrupted")), rng.choice(_OUT_OF_RANGE)),
        Plan("pump", rng.choice((IN_RANGE, *_OUT_OF_RANGE))),
        Plan("resistant", rng.choice((0, 1))),
        Plan(row=IN_RANGE),
        Plan(row=rng.choice((0, 4))),
        Plan(row=rng.choice((0, 1))),
    ]
    weights = rng.shuffled(["heavy", "corrected", "plain"] * 3)
    injuries = rng.shuffled(["recent", "old", "none"] * 3)
    alarms = rng.shuffled(["bleed", "platelets", "clumped", "hemoglobin", *["none"] * 5])
    drugs = rng.shuffled(["two", "two", "one held", "one", *["none"] * 5])
    units = rng.shuffled([1, 1, *[0] * 7])
    for plan, *drawn in zip(plans, weights, injuries, alarms, drugs, strict=True):
        plan.weight, plan.injury, plan.alarm, plan.antiplatelets = drawn
        plan.coronary, plan.unit = rng.chance(0.25), units.pop()
        plan.revised = plan.story != "switch" and rng.chance(0.3)
    return [
        *plans,
        Plan("procedure", weight=rng.choice(("plain", "heavy"))),
        Plan(row=rng.choice(_OUT_OF_RANGE), event="oral"),
        Plan(row=rng.choice((0, 1, IN_RANGE)), antiplatelets="second added", weight=rng.choice(("heavy", "corrected"))),
        Plan("resistant", 0, event="moves", weight=rng.choice(("plain", "heavy"))),
    ]
