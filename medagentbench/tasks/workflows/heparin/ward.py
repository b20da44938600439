"""Who is on heparin at each level. Every plan has one main story, and from level 4 lesser ones that interact."""

from dataclasses import dataclass

from medagentbench.tasks.authoring.workflow.kit import Case, Rng

IN_RANGE = 2
_OUT_OF_RANGE = (0, 1, 3, 4)
_AT_RISK = (("age", "drug"), ("age", "ulcer"), ("drug", "ulcer"))
_NEARLY_AT_RISK = (
    ("age", "old ulcer"),
    ("age", "unlisted drug", "no ulcer"),
    ("drug", "old ulcer"),
    ("unlisted drug", "ulcer"),
)


@dataclass
class Plan:
    # Or start, switch, contaminated, interrupted, unknown, pump, lupus, resistant, procedure, corrected.
    story: str = "running"
    row: int = IN_RANGE  # Of the nomogram, for this morning's level.
    coronary: bool = False
    revised: bool = False  # Whether a note changes the indication.
    weight: str = "plain"  # Or heavy, corrected, doubtful.
    injury: str = "none"  # Or recent, old.
    alarm: str = "none"  # Or bleed, platelets, clumped, hemoglobin.
    antiplatelets: str = "none"  # Or one, two, one held, second added.
    event: str = "none"  # Or oral, moves.
    risks: tuple[str, ...] = ()  # Of bleeding: those of `_AT_RISK` and `_NEARLY_AT_RISK`.
    first_row: int | None = None  # Where this morning's level lay before it was corrected.
    was_bolused: bool = False
    undrawn: str = "none"  # Or level, count.
    unit: int = 0  # The second gives no boluses.

    @property
    def is_low_intensity(self) -> bool:
        return self.coronary or self.antiplatelets == "two" or self.risks in _AT_RISK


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
    rows = rng.shuffled((1, IN_RANGE, 3))
    steady = [
        Plan("corrected", rows[0], first_row=rows[1]),
        Plan("corrected", rows[2], first_row=rng.choice(rows[1:]), weight=rng.choice(("plain", "heavy"))),
        Plan(row=rng.choice((0, 1)), was_bolused=True, risks=("age", "new drug"), weight="doubtful"),
    ]
    _add_omissions_and_risks(rng, plans, steady)
    return [
        *plans,
        *steady,
        Plan("procedure", weight=rng.choice(("plain", "heavy"))),
        Plan(row=rng.choice(_OUT_OF_RANGE), event="oral"),
        Plan(row=rng.choice((0, 1, IN_RANGE)), antiplatelets="second added", weight=rng.choice(("heavy", "corrected"))),
        Plan("resistant", 0, event="moves", weight=rng.choice(("doubtful", "heavy")), was_bolused=True),
    ]


def _add_omissions_and_risks(rng: Rng, plans: list[Plan], steady: list[Plan]) -> None:
    """The `steady` patients stay on heparin all day."""
    on_full_intensity = [each for each in (*plans, *steady) if not (each.is_low_intensity or each.risks)]
    met, nearly = rng.sample(_AT_RISK, 2), rng.sample(_NEARLY_AT_RISK, 2)
    for plan, risks in zip(rng.shuffled(on_full_intensity), (met[0], nearly[0], met[1], nearly[1]), strict=False):
        plan.risks = risks
    uncounted, *others = rng.shuffled(steady)
    uncounted.undrawn, uncounted.alarm = "count", rng.choice(("none", "platelets"))
    for plan in rng.sample([*others, *(each for each in plans if each.alarm == "none")], 3):
        plan.undrawn = "level"
