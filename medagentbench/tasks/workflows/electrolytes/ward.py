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
    kidneys: str = "normal"  # Or near, reduced, failing, dialysis, rising, lighter, heavier, corrected up or down.
    mouth: str = "able"  # Or npo order, unable, able again, copied able or unable, unknown, fasting from or until.
    sample: str = "sound"  # Or hemolyzed, diluted, late, never drawn, found hemolyzed, corrected.
    goals: str = "full"  # Or comfort, reversed.
    heart: str = "sinus"  # Or digoxin, arrhythmia, retracted, misfiled here, misfiled elsewhere.
    qt: str = "none"  # Or listed, added, unlisted, short.
    nutrition: str = "sound"  # Or at risk, brief fast, old loss, slight loss.
    mishap: str = "none"  # Or part, omitted, level.
    sparing: bool = False
    diuretic: bool = False
    myasthenia: bool = False
    overnight: str = "none"  # Or given, lost, unknown, recent.
    fluids: str = "none"  # Or running, stopped.
    line: str = "peripheral"  # Or central, lost, not central.
    urine: str = "unmeasured"  # Or enough, low, uncharted.
    calcium: str = "normal"  # Or near, high.
    event: str = "none"  # Or mouth, comfort, sparing, arrives, moves, leaves, instructed, advised.
    is_resistant: bool = False  # Whether a second dose of potassium is likely to be needed.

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
        Plan(rng.choice(deep), sample="never drawn"),
        Plan("borderline", heart=rng.choice(("digoxin", "arrhythmia", "retracted")), phosphate=True),
        Plan(rng.choice(("severe", "critical")), magnesium=True, magnesium_first=True, phosphate=rng.chance(0.5)),
        Plan(rng.choice(_LOW), magnesium=True, myasthenia=True, phosphate=rng.chance(0.5)),
    ]
    kidneys = ["reduced", "rising", "lighter", "heavier", "near", "near", *["normal"] * 9]
    mouths = ["npo order", "unable", "unable", "able again", "copied able", "copied able", "copied unable"] * 2
    mouths.append("able")
    for plan, kidney, mouth in zip(treated, rng.shuffled(kidneys), rng.shuffled(mouths), strict=True):
        plan.kidneys, plan.magnesium = kidney, plan.magnesium or rng.chance(0.55)
        plan.mouth = mouth if plan.mouth == "able" and plan.event != "sparing" and rng.chance(0.8) else plan.mouth
        plan.sparing = plan.event not in ("sparing", "moves") and rng.chance(0.25)
        plan.diuretic = rng.chance(0.4)
        plan.line = rng.choice(("peripheral", "central", "central", "lost", "not central"))
        plan.line = plan.line if plan.overnight == "none" else "central"
        plan.urine = rng.choice(("unmeasured", "unmeasured", "enough", "low", "uncharted"))
        plan.calcium = rng.choice(("normal", "near", "high") if plan.phosphate else ("normal", "normal", "near"))
        if plan.heart == "sinus" and rng.chance(0.4):
            plan.heart = rng.choice(("digoxin", "arrhythmia", "arrhythmia", "retracted"))
    followed = _followed_up(rng)
    _add_risks(rng, [*treated, *followed])
    return [
        *treated,
        *followed,
        Plan(rng.choice((*_LOW, "normal")), kidneys=rng.choice(("dialysis", "dialysis", "failing"))),
        Plan(rng.choice((*_LOW, "critical")), magnesium=rng.chance(0.5), goals=rng.choice(("comfort", "reversed"))),
    ]


def _followed_up(rng: Rng) -> list[Plan]:
    """Those whose day turns on what changes, or fails to happen, after the first dose."""
    first, second, third = rng.shuffled(("part", "omitted", rng.choice(("part", "level"))))
    plans = [
        Plan(kidneys=rng.choice(("corrected up", "corrected down")), mishap=first),
        Plan(heart="misfiled here", magnesium=True, sample="corrected", mishap=second),
        Plan(heart="misfiled elsewhere", mishap=third),
        Plan(event="instructed"),
        Plan(event="advised", qt="added", mishap="level"),
    ]
    for plan in plans:
        plan.potassium = "mild" if plan.event == "none" and rng.chance(0.4) else "moderate"
        plan.is_resistant = True
        plan.magnesium = plan.magnesium or rng.chance(0.6)
        plan.mouth, plan.line = rng.choice((("able", "peripheral"), ("able again", "lost"), ("unable", "central")))
    return plans


def _add_risks(rng: Rng, plans: list[Plan]) -> None:
    """Each is met only by several records together, and some patients have all of them but one."""
    in_sinus = [each for each in plans if each.heart == "sinus" and each.qt == "none"]
    for plan, story in zip(rng.shuffled(in_sinus), ("listed", "short", "unlisted", "listed", "added"), strict=False):
        plan.qt = story
    plain = [
        each
        for each in plans
        if not (each.phosphate or each.is_resistant) and each.kidneys not in ("lighter", "heavier")
        if each.overnight == each.fluids == "none" and each.sample == "sound"
    ]
    stories = ("at risk", *rng.shuffled(("at risk", "brief fast", "old loss", "slight loss")))
    for plan, story in zip(rng.shuffled(plain), stories, strict=False):
        plan.nutrition = story
