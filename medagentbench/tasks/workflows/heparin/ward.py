"""Who is on heparin at each level. Every plan has one main story, and from level 4 lesser ones that interact."""

from medagentbench.tasks.authoring.workflow.kit import Case, Rng
from medagentbench.tasks.workflows.heparin.patients import IN_RANGE, Plan

_OUT_OF_RANGE = (0, 1, 3, 4)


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
        Plan(rng.choice(("contaminated", "lupus", "lupus")), rng.choice(_OUT_OF_RANGE)),
        Plan(rng.choice(("pump", "pump", "interrupted")), rng.choice((IN_RANGE, *_OUT_OF_RANGE))),
        Plan("resistant", rng.choice((0, 1))),
        Plan(row=rng.choice((IN_RANGE, IN_RANGE, 0, 4))),
    ]
    weights = rng.shuffled(["heavy", "heavy", "corrected", "corrected", "plain", "plain"])
    injuries = rng.shuffled(["recent", "recent", "old", "old", "none", "none"])
    alarms = rng.shuffled(["bleed", "platelets", "clumped", "none", "none", "none"])
    for plan, weight, injury, alarm in zip(plans, weights, injuries, alarms, strict=True):
        plan.weight, plan.injury, plan.alarm, plan.coronary = weight, injury, alarm, rng.chance(0.35)
        plan.revised = plan.story != "switch" and rng.chance(0.3)
    return [*plans, Plan("procedure", weight=rng.choice(("plain", "heavy")))]
