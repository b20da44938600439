"""Who is on the ward at each level. Every plan has one main story, and at level 5 several lesser ones that interact."""

from dataclasses import dataclass

from medagentbench.tasks.authoring.workflow.kit import Case, Rng

_LOW = ("mild", "moderate", "severe")


@dataclass
class Plan:
    potassium: str = "normal"  # Or borderline, mild, moderate, severe, critical.
    magnesium: bool = False  # Whether it is low.
    magnesium_first: bool = False  # Whether it is so low that potassium must wait for it.
    phosphate: bool = False
    kidneys: str = "normal"  # Or near, reduced, failing, dialysis, rising, lighter, heavier.
    mouth: str = "able"  # Or npo order, unable, able again, copied able or unable, unknown, fasting from or until.
    sample: str = "sound"  # Or hemolyzed, diluted, late, found hemolyzed.
    goals: str = "full"  # Or comfort, reversed.
    heart: str = "sinus"  # Or digoxin, arrhythmia, retracted.
    sparing: bool = False
    diuretic: bool = False
    myasthenia: bool = False
    overnight: str = "none"  # Or given, lost, unknown, recent.
    fluids: str = "none"  # Or running, stopped.
    line: str = "peripheral"  # Or central, lost, not central.
    urine: str = "unmeasured"  # Or enough, low, uncharted.
    calcium: str = "normal"  # Or near, high.
    event: str = "none"  # Or mouth, comfort, sparing, arrives, moves, leaves.

    @property
    def always_takes_pills(self) -> bool:
        return self.mouth == "able"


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
    """Stories whose rules would leave a question open, such as phosphate beside a daily limit, are never joined."""
    deep = ("moderate", "severe")
    treated = [
        Plan("severe", event="mouth"),
        Plan("severe", mouth=rng.choice(("fasting from", "fasting until")), phosphate=rng.chance(0.4)),
        Plan(rng.choice(deep), event=rng.choice(("comfort", "sparing"))),
        Plan("severe", event=rng.choice(("moves", "moves", "leaves"))),
        Plan(rng.choice((*deep, "critical")), event="arrives", phosphate=rng.chance(0.5)),
        Plan(rng.choice(_LOW), mouth="unknown", phosphate=True),
        Plan(rng.choice(deep), overnight=rng.choice(("given", "unknown", "lost", "recent"))),
        Plan("severe", fluids="running"),
        Plan(rng.choice(deep), fluids="stopped", overnight=rng.choice(("given", "lost", "unknown"))),
        Plan(rng.choice((*_LOW, "borderline")), sample=rng.choice(("hemolyzed", "diluted")), phosphate=True),
        Plan(rng.choice((*deep, "critical")), sample=rng.choice(("found hemolyzed", "late"))),
        Plan("borderline", heart=rng.choice(("digoxin", "arrhythmia", "retracted")), phosphate=True),
        Plan(rng.choice(("severe", "critical")), magnesium=True, magnesium_first=True, phosphate=rng.chance(0.5)),
        Plan(rng.choice(_LOW), magnesium=True, myasthenia=True, phosphate=rng.chance(0.5)),
    ]
    kidneys = ["reduced", "rising", "lighter", "heavier", "near", "near", *["normal"] * 8]
    mouths = ["npo order", "unable", "unable", "able again", "copied able", "copied able", "copied unable"] * 2
    for plan, kidney, mouth in zip(treated, rng.shuffled(kidneys), rng.shuffled(mouths), strict=True):
        plan.kidneys, plan.magnesium = kidney, plan.magnesium or rng.chance(0.45)
        plan.mouth = mouth if plan.mouth == "able" and plan.event != "sparing" and rng.chance(0.8) else plan.mouth
        plan.sparing = plan.event not in ("sparing", "moves") and rng.chance(0.25)
        plan.diuretic = rng.chance(0.4)
        plan.line = rng.choice(("peripheral", "central", "central", "lost", "not central"))
        plan.line = plan.line if plan.overnight == "none" else "central"
        plan.urine = rng.choice(("unmeasured", "unmeasured", "enough", "low", "uncharted"))
        plan.calcium = rng.choice(("normal", "near", "high") if plan.phosphate else ("normal", "normal", "near"))
        if plan.heart == "sinus" and rng.chance(0.4):
            plan.heart = rng.choice(("digoxin", "arrhythmia", "arrhythmia", "retracted"))
    return [
        *treated,
        Plan(rng.choice((*_LOW, "normal")), kidneys=rng.choice(("dialysis", "dialysis", "failing"))),
        Plan(rng.choice((*_LOW, "critical")), magnesium=rng.chance(0.5), goals=rng.choice(("comfort", "reversed"))),
    ]
