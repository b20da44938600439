"""Who is on the ward at each level. Every plan has one main story, and at level 5 several lesser ones that interact."""

from medagentbench.tasks.authoring.workflow.kit import Case, Rng
from medagentbench.tasks.workflows.electrolytes.patients import Plan

_LOW = ("mild", "moderate", "severe")


def draw_plans(case: Case) -> list[Plan]:
    rng = case.rng
    if case.level == 2:
        mouth = "npo order" if case.branch == "by vein" else "able"
        return [Plan(rng.choice(_LOW), magnesium=True, phosphate=case.branch != "two salts", mouth=mouth)]
    return {3: _level_3, 4: _level_4, 5: _level_5}[case.level](rng, case.branch)


def _level_3(rng: Rng, branch: str) -> list[Plan]:
    main = {
        "dialysis": Plan(rng.choice(_LOW), kidneys="dialysis"),
        "spoiled": Plan(rng.choice(_LOW), sample=rng.choice(("hemolyzed", "diluted"))),
        "kidneys": Plan("moderate", magnesium=True, kidneys="reduced"),
    }[branch]
    by_mouth = Plan(rng.choice(_LOW), magnesium=rng.chance(0.5), mouth=rng.choice(("unable", "able again")))
    return [main, by_mouth, Plan(rng.choice(("normal", "mild")), phosphate=rng.chance(0.5), kidneys="near")]


def _level_4(rng: Rng, branch: str) -> list[Plan]:
    main = {
        "critical": Plan("critical", magnesium=True),
        "spoiled": Plan(rng.choice(_LOW), sample=rng.choice(("hemolyzed", "diluted"))),
        "comfort": Plan(rng.choice((*_LOW, "critical")), goals=rng.choice(("comfort", "reversed"))),
        "excluded": Plan(rng.choice(_LOW), kidneys=rng.choice(("dialysis", "failing"))),
    }[branch]
    return [
        main,
        Plan("severe", event=rng.choice(("mouth", "mouth", "comfort"))),
        Plan(rng.choice(_LOW), magnesium=rng.chance(0.4), mouth=rng.choice(("copied able", "able again", "unable"))),
        Plan(
            "normal", magnesium=True, phosphate=rng.chance(0.4), kidneys=rng.choice(("lighter", "heavier", "reduced"))
        ),
    ]


def _level_5(rng: Rng, branch: str) -> list[Plan]:
    treated = [
        Plan("severe", event="mouth"),
        Plan(rng.choice(("moderate", "severe")), event=rng.choice(("comfort", "sparing", "sparing"))),
        Plan(rng.choice(_LOW), mouth="unknown", phosphate=rng.chance(0.5)),
        Plan(rng.choice(("moderate", "severe")), overnight=rng.choice(("given", "unknown"))),
        Plan(rng.choice(("moderate", "severe")), overnight=rng.choice(("lost", "unknown", "recent"))),
        Plan(rng.choice((*_LOW, "borderline")), sample=rng.choice(("hemolyzed", "diluted")), phosphate=rng.chance(0.5)),
        Plan("borderline", heart=rng.choice(("digoxin", "arrhythmia", "retracted")), phosphate=rng.chance(0.4)),
        Plan(rng.choice(("severe", "critical")), phosphate=True),
        Plan(rng.choice((*_LOW, "critical")), sample="late"),
    ]
    kidneys = rng.shuffled(["reduced", "rising", "lighter", "heavier", "near", "near", "normal", "normal", "normal"])
    mouths = ["npo order", "unable", "able again", "copied able", "copied unable", "able", "able", "able", "able"]
    for plan, kidney, mouth in zip(treated, kidneys, rng.shuffled(mouths), strict=True):
        plan.kidneys, plan.magnesium = kidney, rng.chance(0.4)
        plan.mouth = mouth if plan.mouth == "able" else plan.mouth
        plan.sparing = plan.event != "sparing" and rng.chance(0.25)
        if plan.heart == "sinus" and rng.chance(0.4):
            plan.heart = rng.choice(("digoxin", "arrhythmia", "arrhythmia", "retracted"))
    return [
        *treated,
        Plan(rng.choice((*_LOW, "normal")), kidneys=rng.choice(("dialysis", "dialysis", "failing"))),
        Plan(rng.choice((*_LOW, "critical")), magnesium=rng.chance(0.5), goals=rng.choice(("comfort", "reversed"))),
        Plan(rng.choice(("normal", "borderline")), phosphate=rng.chance(0.5)),
    ]
