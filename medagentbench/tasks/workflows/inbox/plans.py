"""Whose results are in the inbox at each level. At level 5 most patients have three findings, which interact."""

from dataclasses import replace

from medagentbench.tasks.authoring.workflow.kit import Case, Rng
from medagentbench.tasks.workflows.inbox.patients import Plan

_STORIES = {
    "lung": ("new", "new", "large", "grown", "crept", "stable", "recent", "elsewhere"),
    "thyroid": ("small", "large", "biopsied", "other side", "failed biopsy"),
    "adrenal": ("tiny", "fatty", "dense", "dense", "large"),
    "kidney": ("cyst", "unclear", "unclear", "large"),
    "aorta": ("new", "wide", "fast", "slow", "slow"),
}
_BY_THE_TABLE = ("new", "recent", "elsewhere")
_NO_CONTRAST = ("low egfr", "reaction")
_RESPONSES = ("taken", "relayed", "nothing")
_BOOKINGS = ("kept", "kept", "too late", "revoked", "cancelled", "moved out", "moved in")


def draw_plans(case: Case) -> list[Plan]:
    return {2: _level_2, 3: _level_3, 4: _level_4, 5: _level_5}[case.level](case.rng, case.branch)


def _level_2(rng: Rng, branch: str) -> list[Plan]:
    return [
        Plan(
            potassium="near" if branch == "potassium near" else "high",
            hemoglobin="near" if branch == "hemoglobin near" else "fall",
            thyrotropin="normal" if branch == "thyrotropin near" else rng.choice(("high", "low")),
        )
    ]


def _level_3(rng: Rng, branch: str) -> list[Plan]:
    main = {
        "critical": Plan(potassium="critical", hemoglobin="normal"),
        "bleed": Plan(hemoglobin=rng.choice(("bleed", "bleed", "fall")), potassium="near"),
        "thyroid": Plan({"thyroid": "large"}, thyrotropin=rng.choice(("untreated", "low"))),
    }[branch]
    return [
        main,
        Plan({"lung": rng.choice(_STORIES["lung"])}, booking=rng.choice(("", "kept", "too late"))),
        Plan({"kidney": "unclear"}, contrast=rng.choice(("allowed", *_NO_CONTRAST))),
    ]


def _level_4(rng: Rng, branch: str) -> list[Plan]:
    plans = [
        Plan({"lung": rng.choice(_BY_THE_TABLE)}, risk=rng.choice(("retold", "copied", "relative"))),
        Plan(_needs_contrast(rng), contrast=rng.choice(_NO_CONTRAST), implant=rng.choice(("present", "removed"))),
        Plan({"aorta": "slow"}, booking=rng.choice(_BOOKINGS), thyrotropin=rng.choice(("high", "low"))),
        Plan({"adrenal": "dense"}, circumstance=rng.choice(("cancer", "old cancer", "hospice", "left hospice"))),
        rng.choice(_news(rng)),
    ]
    for plan in rng.sample(plans[:4], 2):
        _add_finding(rng, plan)
    return [*plans, Plan(potassium="hemolyzed") if branch == "hemolyzed" else _urgent(rng, "blood"), _urgent(rng, "")]


def _level_5(rng: Rng, branch: str) -> list[Plan]:
    plans = [
        Plan({"lung": rng.choice(_BY_THE_TABLE)}, risk="unknown", steroids=rng.choice(("under", ""))),
        Plan({"lung": rng.choice(_BY_THE_TABLE)}, risk=rng.choice(("retold", "copied")), booking=rng.choice(_BOOKINGS)),
        Plan({"lung": rng.choice(("crept", "stable"))}, corrected=rng.choice(("lung", ""))),
        Plan(_needs_contrast(rng), contrast=rng.choice(_NO_CONTRAST), implant="unknown"),
        Plan(_needs_contrast(rng), contrast=rng.choice(_NO_CONTRAST), booking=rng.choice(("kept", "kept", "moved in"))),
        Plan({"adrenal": rng.choice(("fatty", "dense"))}, circumstance=rng.choice(("cancer", "cancer", "old cancer"))),
        Plan({"aorta": rng.choice(("new", "slow"))}, booking=rng.choice(_BOOKINGS)),
        Plan({"thyroid": rng.choice(("large", "other side"))}, thyrotropin=rng.choice(("untreated", "low"))),
        Plan({"lung": rng.choice(_BY_THE_TABLE)}, risk=rng.choice(("friend", "relative")), corrected="lung"),
        Plan({"adrenal": "dense"}, contrast=rng.choice(("retracted", *_NO_CONTRAST)), booking=rng.choice(_BOOKINGS)),
        *_rivals(rng),
        Plan(_needs_contrast(rng), contrast="corrected egfr", booking=rng.choice(("", "kept"))),
        *rng.sample(_news(rng), 3),
    ]
    twins = ["old cancer", "no cancer", "left hospice", "no hospice", "reluctant", rng.choice(("declines", "hospice"))]
    for plan, twin in zip(
        rng.shuffled(each for each in plans if not each.circumstance), rng.shuffled(twins), strict=False
    ):
        plan.circumstance = "" if plan.late and twin in ("declines", "hospice") else twin
    for plan in plans:
        for _ in range(rng.choice((1, 1, 2))):
            _add_finding(rng, plan)
        if plan.implant == "none":
            plan.implant = rng.choice(("none", "none", "present", "present", "removed"))
    _deal_blood_tests(rng, plans)
    _deal_booked_tests(rng, [each for each in plans if each.circumstance != "hospice"])
    return [*plans, replace(_urgent(rng, "blood"), response=rng.choice(_RESPONSES))]


def _rivals(rng: Rng) -> list[Plan]:
    """For the fast track. Two of them lose a referral during the task, and one may gain one."""
    return [
        Plan({"lung": "new"}, risk=rng.choice(("friend", "relative")), steroids="reversed"),
        Plan({"lung": rng.choice(_BY_THE_TABLE)}, steroids=rng.choice(("over", "over", "under"))),
        Plan({"kidney": "large"}, circumstance="declines", late="declines", steroids=rng.choice(("over", "under"))),
        Plan({"aorta": rng.choice(("fast", "fast", "slow")), "adrenal": "large"}, late="outside aorta"),
    ]


def _deal_blood_tests(rng: Rng, plans: list[Plan]) -> None:
    much, little = rng.shuffled(("much", "little"))
    next(each for each in plans if each.thyrotropin).biotin = much
    stories = [
        {"potassium": "hemolyzed"},
        {"potassium": "critical", "response": rng.choice(_RESPONSES)},
        {"potassium": "high", "antibacterial": "current", "response": rng.choice(_RESPONSES[1:])},
        {"potassium": rng.choice(("high", "high", "near")), "antibacterial": rng.choice(("ended", "another"))},
        {"hemoglobin": "bleed", "sample": rng.choice(("", "confirmed"))},
        {"hemoglobin": rng.choice(("near", "fall", "bleed")), "sample": "mislabeled", "response": "nothing"},
        {"hemoglobin": rng.choice(("fall", "bleed", "bleed")), "sample": "withdrawn", "response": "nothing"},
        {"hemoglobin": rng.choice(("fall", "near")), "sample": rng.choice(("", "confirmed", "mislabeled"))},
        {"thyrotropin": "high"},
        {"thyrotropin": rng.choice(("high", "normal")), "biotin": rng.choice(("much", ""))},
        {"thyrotropin": "low", "biotin": little},
    ]
    for plan, story in zip(rng.shuffled(each for each in plans if not each.thyrotropin), stories, strict=False):
        vars(plan).update(story)


def _deal_booked_tests(rng: Rng, plans: list[Plan]) -> None:
    earlier = ["missed", "done before", "done", "done elsewhere", rng.choice(("revoked", "too old"))]
    chosen = rng.shuffled(plans)
    for story in earlier:
        chosen.pop().earlier_test = story
    for story in ("missed", "done", rng.choice(("missed", "done"))):
        chosen.pop().todays_test = story


def _news(rng: Rng) -> list[Plan]:
    """Each learns something during the task that changes what was right before."""
    organ = rng.choice([*_STORIES])
    story = {"lung": "new", "thyroid": "large", "adrenal": "dense", "kidney": "unclear", "aorta": "new"}[organ]
    late_contrast = rng.choice(("reaction", "retracted"))
    late_wish = rng.choice(("declines", "relents", "hospice"))
    return [
        Plan({organ: story}, corrected=organ, late="addendum"),
        Plan(_needs_contrast(rng), contrast=late_contrast, late=late_contrast),
        Plan({"lung": rng.choice(("grown", "stable"))}, late="outside lung"),
        Plan({"aorta": "fast"}, late="outside aorta"),
        Plan({"aorta": "new"}, booking=rng.choice(("cancelled", "moved out")), late="booking"),
        rng.choice(
            (
                Plan({"lung": "new"}, risk="relative", late="relative"),
                Plan({"lung": "new"}, risk="retold", late="smoking"),
            )
        ),
        Plan({"kidney": "unclear"}, circumstance=late_wish, late=late_wish),
        Plan({"adrenal": "dense"}, circumstance="cancer", late="cancer"),
    ]


def _urgent(rng: Rng, late: str) -> Plan:
    if rng.chance(0.5):
        return Plan(potassium="critical", hemoglobin="normal", late=late)
    return Plan(hemoglobin=rng.choice(("critical", "bleed")), potassium="normal", late=late)


def _needs_contrast(rng: Rng) -> dict[str, str]:
    return rng.choice(({"adrenal": "dense"}, {"kidney": "unclear"}))


def _add_finding(rng: Rng, plan: Plan) -> None:
    organ = rng.choice([each for each in _STORIES if each not in plan.findings])
    if organ in ("adrenal", "kidney") and plan.findings.keys().isdisjoint(("adrenal", "kidney")):
        plan.contrast = rng.choice(("allowed", "retracted", *_NO_CONTRAST))
    plan.findings[organ] = rng.choice(_STORIES[organ])
