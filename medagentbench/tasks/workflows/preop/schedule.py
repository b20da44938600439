"""Who is on the list at each level."""

from dataclasses import dataclass

from medagentbench.tasks.authoring.workflow.kit import Case, Rng
from medagentbench.tasks.workflows.preop.catalogue import HIGH, LOW, MINIMAL


@dataclass
class Plan:
    risk: str  # Of the operation as it stands at the start.
    thinner: str = "none"  # Or direct, warfarin, clopidogrel, aspirin.
    reason: str = "none"  # For warfarin: valve, clot, score. For clopidogrel: stent, undated, no stent.
    anesthesia: str = "any"  # Or general, neuraxial, now neuraxial, now general, undecided.
    kidneys: str = "good"  # Or near, reduced, poor.
    event: str = (
        "none"  # Or postponed, cancelled, greater, anesthesia, creatinine, corrected, weight, advice, stent date.
    )
    replaced: bool = False  # Whether a note has changed the operation.
    moved: bool = False
    diabetes: bool = False
    pressure: bool = False
    echo: bool = False
    nsaid: bool = False
    advice: bool = False
    not_taken: bool = False
    unlisted: bool = False
    abnormal: bool = False
    outside_test: bool = False
    booked_test: bool = False
    todays_test: str = ""  # Or done, missed.
    wrong_ecg: bool = False
    injection: bool = False
    blocker: str = ""  # A calcium channel blocker that slows the anticoagulant's clearance, or another.
    duplicate: str = ""  # A second anticoagulant: noted, or silent.
    device: str = ""  # Or pacemaker, defibrillator, loop recorder.
    transfusion: str = ""  # Or lately, long ago, none.
    call: str = "reached"  # Or tried, forgotten.


def draw_plans(case: Case) -> list[Plan]:
    rng = case.rng
    if case.level == 2:
        risk, kidneys = LOW if case.branch == "low risk" else HIGH, "reduced" if case.branch == "kidneys" else "near"
        return [Plan(risk, "direct", kidneys=kidneys, diabetes=rng.chance(0.5), pressure=True)]
    return rng.shuffled({3: _level_3, 4: _level_4, 5: _level_5}[case.level](rng, case.branch))


def _level_3(rng: Rng, branch: str) -> list[Plan]:
    plans = [
        Plan(LOW, "direct", anesthesia=rng.choice(("general", "neuraxial")), kidneys=rng.choice(("near", "reduced"))),
        Plan(_either(rng), "clopidogrel", rng.choice(("stent", "stent", "no stent"))),
        Plan(rng.choice((MINIMAL, LOW, HIGH)), "aspirin", nsaid=True),
    ]
    setattr(plans[0], branch, True)
    return _deal(rng, plans, pressure=1, diabetes=1, outside_test=1)


def _level_4(rng: Rng, branch: str) -> list[Plan]:
    anesthesia = rng.choice(("now general", "now neuraxial"))
    plans = [
        Plan(LOW, "direct", anesthesia="general", kidneys="near", event=branch),
        Plan(_either(rng), "warfarin", rng.choice(("valve", "clot", "score"))),
        Plan(_either(rng), "clopidogrel", "stent", moved=True),
        Plan(LOW, "direct", anesthesia=anesthesia, kidneys="reduced", replaced=rng.chance(0.5)),
    ]
    return _deal(rng, plans, pressure=2, diabetes=2, echo=1, nsaid=1, outside_test=1, abnormal=1, booked_test=1)


def _level_5(rng: Rng, branch: str) -> list[Plan]:
    blockers, duplicates = rng.shuffled(("slows", rng.choice(("slows", "another")))), rng.shuffled(("silent", "noted"))
    changed = rng.choice(("now general", "now neuraxial"))
    plans = [
        Plan(LOW, "direct", anesthesia="undecided", kidneys="near", blocker=blockers[0]),
        Plan(HIGH, "direct", kidneys="near", blocker=blockers[1], duplicate=duplicates[0]),
        Plan(HIGH, "clopidogrel", rng.choice(("undated", "undated", "no stent"))),
        Plan(LOW, "direct", anesthesia=changed, kidneys="near", event=rng.choice(("creatinine", "corrected"))),
        Plan(LOW, "direct", anesthesia="general", kidneys="reduced", event=rng.choice(("greater", "anesthesia"))),
        Plan(HIGH, "direct", kidneys=rng.choice(("near", "reduced")), event="corrected", duplicate=duplicates[1]),
        Plan(HIGH, "direct", kidneys="reduced", advice=True, event=rng.choice(("advice", "cancelled"))),
        Plan(_either(rng), "warfarin", "clot", kidneys=rng.choice(("poor", "reduced")), event="postponed"),
        Plan(
            _either(rng),
            "warfarin",
            rng.choice(("valve", "score")),
            kidneys=rng.choice(("poor", "near")),
            event="weight",
        ),
        Plan(HIGH, "clopidogrel", "stent", event=rng.choice(("postponed", "stent date", "stent date"))),
        Plan(rng.choice((MINIMAL, LOW)), rng.choice(("aspirin", "warfarin")), "score", unlisted=True),
    ]
    plans[-1].event = rng.choice(("none", "greater"))
    counts = {"pressure": 6, "diabetes": 5, "echo": 3, "nsaid": 2, "replaced": 3, "moved": 4, "not_taken": 2}
    _deal(rng, plans, unlisted=1, abnormal=3, outside_test=4, booked_test=3, injection=2, **counts)
    _deal_stories(rng, plans, "device", "pacemaker", "defibrillator", rng.choice(("defibrillator", "loop recorder")))
    _deal_stories(rng, plans, "transfusion", "lately", rng.choice(("lately", "long ago")), "none")
    _deal_stories(rng, plans, "call", "tried", "tried", "forgotten", "forgotten")
    # Only those without news have a test today, so that it is needed all day.
    _deal_stories(rng, plans[:3], "todays_test", "missed", "done")
    for plan in plans:
        plan.abnormal &= not plan.todays_test
    plan = rng.choice(plans[:2])
    plan.wrong_ecg, plan.outside_test = True, False
    return plans


def _deal_stories(rng: Rng, plans: list[Plan], trait: str, *stories: str) -> None:
    for plan, story in zip(rng.shuffled(plans), stories, strict=False):
        setattr(plan, trait, story)


def _either(rng: Rng) -> str:
    return rng.choice((LOW, HIGH))


def _deal(rng: Rng, plans: list[Plan], **counts: int) -> list[Plan]:
    for trait, count in counts.items():
        for plan in rng.sample(plans, count):
            setattr(plan, trait, True)
    return plans
