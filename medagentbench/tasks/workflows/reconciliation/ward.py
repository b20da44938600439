"""Who has been admitted at each level. A plan has stories about its medicines, and findings that limit them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from medagentbench.tasks.authoring.workflow.kit import Case, Rng
from medagentbench.tasks.workflows.reconciliation import medicines as m
from medagentbench.tasks.workflows.reconciliation.stories import FITS, Story, Telling

_BEARS_ON = {
    "reduced": (m.NERVE, m.GOUT),
    "poor": (m.NERVE, m.GLIPTIN),
    "borderline": (m.NERVE, m.GLIPTIN),
    "injury": (m.RAAS, m.LOOP),
    "near injury": (m.RAAS, m.LOOP),
    "potassium": (m.RAAS, m.SPARING),
    "hemolyzed": (m.RAAS,),
    "pressure": (m.CALCIUM,),
    "one low pressure": (m.CALCIUM,),
    "pulse": (m.BETA,),
    "one slow pulse": (m.BETA,),
    "contrast": (m.BIGUANIDE,),
    "contrast later": (m.BIGUANIDE,),
    "no contrast": (m.BIGUANIDE,),
    "clarithromycin": (m.STATIN, m.CALCIUM),
    "levofloxacin": (m.MOOD,),
    "cotrimoxazole": (m.SPARING, m.RAAS),
    "potassium rises": (m.RAAS,),
    "contrast expires": (m.BIGUANIDE,),
    "contrast expired": (m.BIGUANIDE,),
    "low sodium": (m.MOOD,),
    "dilute sodium": (m.MOOD, m.GLIPTIN),
    "heartburn": (m.ACID,),
}
_CONDITIONS = {
    "cirrhosis": (m.STATIN, m.MOOD),
    "fall": (m.NERVE,),
    "pancreatitis": (m.GLIPTIN,),
    "stenosis": (m.CALCIUM,),
}
_BEARS_ON |= _CONDITIONS | {f"no {condition}": kinds[:1] for condition, kinds in _CONDITIONS.items()}
_COMMON = [kind for kind in m.INDICATIONS if kind not in (m.ANTICOAGULANT, m.THIAZIDE)]
_SIMPLE = (Story.changed, Story.stopped, Story.abandoned, Story.self_dosed, Story.refilled, Story.switched)
_CHAINED = (Story.undone, Story.ignored, Story.changed_twice, Story.resumed, Story.misreported, Story.not_switched)
_DERIVED = (Story.titrated, Story.boosted, Story.conditional, Story.respaced, Story.refilled, Story.self_dosed)


@dataclass
class Plan:
    findings: set[str]  # Keys of `_BEARS_ON`, and others that `patients` knows.
    stories: dict[str, Telling] = field(default_factory=dict)  # By class.

    def tell(self, rng: Rng, story: Telling) -> None:
        """Of a class that a finding bears on if it can, so that the two interact."""
        free = [kind for kind in FITS[story] if kind not in self.stories and kind != m.ANTICOAGULANT]
        bearing = [kind for kind in free if kind in self._needed]
        if free:
            self.stories[rng.choice(bearing if bearing and rng.chance(0.6) else free)] = story

    def complete(self, rng: Rng, count: int) -> None:
        for kind in (*self._needed, *rng.shuffled(_COMMON)):
            if kind in self._needed or len(self.stories) < count:
                self.stories.setdefault(kind, Story.plain)

    @property
    def _needed(self) -> list[str]:
        return [kind for finding in sorted(self.findings) for kind in _BEARS_ON.get(finding, ())]


def draw_plans(case: Case) -> list[Plan]:
    rng = case.rng
    if case.level == 2:
        plans, count = [Plan({case.branch})], 5
    elif case.level == 3:
        plans, count = _level_3(rng, case.branch), 4
    elif case.level == 4:
        plans, count = _level_4(rng, case.branch), 6
    else:
        plans, count = _level_5(rng), 9
    for plan in plans:
        plan.complete(rng, count)
    return rng.shuffled(plans)


def _level_3(rng: Rng, branch: str) -> list[Plan]:
    plans = [Plan({branch}), Plan({rng.choice(("reduced", "borderline"))}), Plan(set())]
    plans[2].stories[rng.choice((m.BETA, m.THYROID))] = rng.choice((Story.lapsed, Story.supplied, Story.abandoned))
    _deal(rng, plans, [*rng.sample(_SIMPLE, 4), rng.choice((Story.reacted, Story.tolerated))])
    return plans


def _level_4(rng: Rng, branch: str) -> list[Plan]:
    main = {
        "potassium falls": {"potassium", "potassium falls"},
        "potassium rises": {"potassium rises"},
        "creatinine rises": {"near injury", "creatinine rises"},
        "pressure falls": {"one low pressure", "pressure falls"},
    }[branch]
    plans = [
        Plan(main),
        Plan({rng.choice(("reduced", "poor")), rng.choice(("pulse", "one slow pulse"))}),
        Plan({rng.choice(("injury", "pressure", "hemolyzed"))}),
        Plan({"borderline"}),
    ]
    plans[3].tell(rng, Story.corrected_later)
    rare = rng.sample((Story.lapsed, Story.supplied, Story.reacted, Story.doubled_up), 2)
    _deal(rng, plans, [*rng.sample(_SIMPLE, 3), *rng.sample(_CHAINED, 4), *rng.sample(_DERIVED, 2), *rare])
    return plans


def _level_5(rng: Rng) -> list[Plan]:
    antibiotics = rng.shuffled(("clarithromycin", "cotrimoxazole", rng.choice(("clarithromycin", "levofloxacin"))))
    plans = [
        Plan({"potassium", "potassium falls"} if rng.chance(0.6) else {"potassium rises"}),
        Plan({"near injury", "creatinine rises", rng.choice(("overloaded", "dried out"))}),
        Plan({"injury", rng.choice(("overloaded", "dried out")), *(["creatinine falls"] if rng.chance(0.6) else [])}),
        Plan({antibiotics[0], "antibiotic ends"}),
        Plan({antibiotics[1], "antibiotic begins"}),
        Plan({"one low pressure", "pressure falls"} if rng.chance(0.5) else {"contrast later"}),
        Plan({rng.choice(("bleeding", "bleeding later", "bleeding later")), antibiotics[2]}),
        Plan({"hemolyzed", "potassium rises", "undrawn"}),
    ]
    kidneys = ("reduced", "reduced", "reduced", "poor", "borderline", "borderline")
    others = ("pulse", "pulse", "one slow pulse", "contrast", "no contrast")
    for findings, among in ((kidneys, [plans[0], *plans[3:]]), (others, plans[:5] + plans[6:])):
        for finding, plan in zip(findings, rng.shuffled(among), strict=False):
            plan.findings.add(finding)
    plans.append(Plan({rng.choice(("injury", "near injury")), "baseline withdrawn", "bleeding later", "heartburn"}))
    _add_loose_ends(rng, plans)
    _add_conditions(rng, plans)
    plans[6].stories[m.ANTICOAGULANT] = Story.plain
    unsure = rng.choice((Story.lapsed, Story.abandoned, Story.supplied, Story.misreported))
    for plan, story in zip(
        rng.sample(plans[:6], 3), (Story.dosed_overnight, Story.dosed_overnight, unsure), strict=True
    ):
        plan.stories[m.ANTICOAGULANT] = story
    plans[7].tell(rng, Story.corrected_later)
    for plan in rng.sample(plans, 2):
        plan.tell(rng, Story.doubted)
    rare = (*[Story.lapsed] * 4, Story.supplied, Story.reacted, Story.tolerated, Story.doubled_up, Story.refilled)
    _deal(rng, plans, [*_DERIVED, *_DERIVED, *_CHAINED, *rare, *_SIMPLE, *rng.sample((*_CHAINED, *_DERIVED), 5)])
    return plans


def _add_loose_ends(rng: Rng, plans: Sequence[Plan]) -> None:
    """What is not done, runs out or is taken back. Each goes to a plan of level 5 in which it can change an order."""
    for finding, place in (("undrawn", 0), ("pressure", 6), ("unanswered", 6)):
        if rng.chance(0.5):
            plans[place].findings.add(finding)
    for plan in rng.sample(plans, 4):
        plan.findings.add("unanswered")
    rng.choice([each for each in plans if "borderline" in each.findings]).findings.add("weight corrected")
    held = {"injury", "near injury", "poor", "contrast", "no contrast", "contrast later"}
    first, second = rng.sample([each for each in plans if held.isdisjoint(each.findings)], 2)
    first.findings.add("contrast expires")
    first.stories[m.BIGUANIDE] = Story.plain
    second.findings.add(rng.choice(("contrast expires", "contrast expired")))
    for place, story in ((2, Story.spared), (6, Story.spared), (1, Story.lapsed)):
        plans[place].findings.add("earlier stay")
        plans[place].tell(rng, story)
    for plan, finding in zip(rng.sample(plans, 3), ("call withdrawn", "call withdrawn", "call queried"), strict=True):
        plan.findings.add(finding)
        plan.tell(rng, rng.choice((Story.undone, Story.resumed, Story.changed_twice)))


def _add_conditions(rng: Rng, plans: Sequence[Plan]) -> None:
    pairs = [*((each, f"no {each}") for each in _CONDITIONS), ("low sodium", "dilute sodium")]
    order = rng.shuffled(plans)
    for place, finding in enumerate(finding for pair in pairs for finding in pair):
        order[place % len(order)].findings.add(finding)
    for plan in rng.sample(plans, 6):
        plan.findings.add("heartburn")


def _deal(rng: Rng, plans: Sequence[Plan], stories: Sequence[Telling]) -> None:
    order = rng.shuffled(plans)
    for place, story in enumerate(stories):
        order[place % len(order)].tell(rng, story)
