"""Who is on antibiotics at each level. At level 5 each patient has a main story and several lesser ones."""

from medagentbench.tasks.authoring.workflow.kit import Case, Rng
from medagentbench.tasks.workflows.antibiotics.stay import Plan

_SITES = ("urinary", "urinary", "lung", "skin")
_CHANGING = ((1, 0, 0), (1, 1, 0), (0, 0, 1), (0, 1, 1), (2, 1, 1), (2, 2, 1), (1, 1, 2), (0, 1, 2))
_TURNS = (0.5, 1, 1, 1.5, 2)


def draw_plans(case: Case) -> list[Plan]:
    return {2: _level_2, 3: _level_3, 4: _level_4, 5: _level_5}[case.level](case.rng, case.branch)


def _level_2(rng: Rng, branch: str) -> list[Plan]:
    fever = "charted" if branch == "febrile" else ""
    allergy, band = "listed" if branch == "allergic" else "", 1 if branch == "kidneys" else rng.integer(0, 1)
    return [Plan(rng.choice(_SITES), blood_reported=0, bands=(band,) * 3, fever=(fever, "", ""), allergy=allergy)]


def _level_3(rng: Rng, branch: str) -> list[Plan]:
    main = {
        "allergy": Plan("urinary", allergy="disclosed", fever=("charted", "charted", "")),
        "bacteremia": Plan(rng.choice(_SITES), blood="positive"),
        "resistant": Plan(rng.choice(_SITES), 1, is_resistant=True, mouth=("unable", "unable", "")),
    }[branch]
    return [main, Plan(rng.choice(_SITES), 1, bands=rng.choice(_CHANGING), is_immunosuppressed=rng.chance(0.5))]


def _level_4(rng: Rng, branch: str) -> list[Plan]:
    plans = rng.sample(_main_stories(rng, asks=False), 4)
    for plan in plans:
        plan.bands = rng.choice(_CHANGING) if rng.chance(0.5) else plan.bands
    rng.choice(plans).is_immunosuppressed = True
    plans[0].start = "elsewhere"
    return plans


def _level_5(rng: Rng, branch: str) -> list[Plan]:
    plans = _main_stories(rng, asks=True)
    for plan in plans:
        plan.bands = rng.choice(_CHANGING) if rng.chance(0.7) else (rng.integer(0, 1),) * 3
        plan.start = rng.choice(("", "elsewhere", "held over"))
        plan.is_immunosuppressed = rng.chance(0.3)
        plan.allergy = plan.allergy or rng.choice(("", "", "listed", "tolerated", "sulfa"))
        plan.caution = plan.caution or rng.choice(("", "present", "ends"))
        if plan.blood == "sterile" and rng.chance(0.25):
            plan.blood = "contaminated"
        if plan.drained is None and plan.cleared is None and rng.chance(0.2):
            plan.drained = rng.integer(0, 2)
    site = rng.choice(("urinary", "lung"))
    plans.append(
        Plan(site, blood="positive", blood_reported=rng.choice((0, 0.5)), blood_withdrawn=rng.choice((1.5, 2)))
    )
    _add_gaps(rng, [plan for plan in plans if plan.cleared is None])
    return plans


def _add_gaps(rng: Rng, plans: list[Plan]) -> None:
    """A lost dose counts only where day 1 stays early, so most go to such patients."""
    early = sorted(rng.shuffled(plans), key=lambda plan: plan.is_resistant or bool(plan.drained))
    for plan, story in zip(early, ("absent", "delayed", "absent", "halved", "refused", "delayed"), strict=False):
        plan.early_dose = story
    early[-1].early_dose = "absent"
    plans = rng.shuffled(plans)
    for plan, day in zip(plans[:2], (1, 2), strict=True):
        plan.undrawn, plan.bands = day, rng.choice([each for each in _CHANGING if each[day] != each[day - 1]])
    for plan in plans[2:4]:
        plan.rerun = rng.integer(0, 2)
    for plan, story in zip(plans[4:], ("false", "true", "close", "close"), strict=False):
        plan.second_weight = story


def _main_stories(rng: Rng, asks: bool) -> list[Plan]:
    def site() -> str:
        return rng.choice(_SITES)

    def turn() -> float:
        return rng.choice(_TURNS)

    unknown = "unknown" if asks else "unable"
    last = rng.choice(
        (
            Plan(site(), rng.choice((0, 2)), cleared=rng.choice((1, 1.5)), fever=("charted", "", "")),
            Plan("skin", rng.choice((0, 1)), rng.chance(0.5), blood="positive", blood_reported=rng.choice((1, 1.5))),
        )
    )
    return [
        Plan("urinary", 1, allergy="unknown" if asks else "listed", fever=("charted", rng.choice(("noted", "")), "")),
        Plan(site(), allergy=rng.choice(("disclosed", "worse")), turn=turn(), mouth=("unable", "unable", "")),
        Plan(site(), rng.choice((0, 0.5)), allergy="disproved", turn=turn(), fever=("charted", "false", "")),
        Plan(rng.choice(("urinary", "lung")), blood="positive", blood_reported=turn(), caution="arises", turn=2),
        Plan(site(), corrected=turn(), mouth=rng.choice(((unknown, "", ""), ("", "", unknown), ("", "", "unable")))),
        Plan(site(), rng.choice((0.5, 1)), True, caution="arises", turn=rng.choice((1.5, 2)), mouth=("", unknown, "")),
        Plan(site(), drained=rng.integer(1, 2), fever=rng.choice((("", "noted", ""), ("noted", "charted", "false")))),
        Plan(site(), caution=rng.choice(("arises", "ends")), turn=turn(), fever=(rng.choice(("false", "")), "", "")),
        Plan(site(), is_resistant=rng.chance(0.5), corrected=turn(), fever=("", rng.choice(("charted", "noted")), "")),
        last,
    ]
