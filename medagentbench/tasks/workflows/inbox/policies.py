"""Draw one clinic's policies. From level 4 each has an old version, a future one or an amendment."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from msgspec.structs import asdict, replace

from medagentbench.tasks.authoring.workflow.kit import DAY, Case, Clause, Rng
from medagentbench.tasks.workflows.inbox import facts as f
from medagentbench.tasks.workflows.inbox import policy_text as text
from medagentbench.tasks.workflows.inbox.notes import spelled

C = TypeVar("C", bound=Clause)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")


class BloodRules(NamedTuple):
    potassium: f.PotassiumRule
    hemoglobin: f.HemoglobinRule
    thyrotropin: f.ThyrotropinRule
    identity: f.IdentityRule | None


class ImagingRules(NamedTuple):
    follow_up: f.FollowUpRule
    lung: f.LungRule
    risk: f.RiskRule
    thyroid: f.ThyroidRule
    adrenal: f.AdrenalRule
    kidney: f.KidneyRule
    aorta: f.AortaRule
    contrast: f.ContrastRule


class FurtherRules(NamedTuple):
    """Those of level 5 that patients are drawn to fit."""

    overdue: f.OverdueRule
    steroids: f.SteroidRule
    equivalents: f.Equivalents


def draw_potassium_rule(rng: Rng) -> f.PotassiumRule:
    return f.PotassiumRule(rng.choice((5.4, 5.5, 5.6)), rng.choice((6.0, 6.2, 6.4)), *rng.choice(((2, 4), (5, 7))))


def write_blood_policies(case: Case) -> BloodRules:
    rng = case.rng
    subjects = "potassium, hemoglobin" + (" and TSH" if case.level == 2 else ", TSH and incidental imaging findings")
    title, body = case.say(text.INBOX_TITLES), case.say(text.INBOX, subjects=subjects)
    case.policy(title, f"{body}\n{case.say(text.FURTHER)}" if case.level == 5 else body, Clause())

    def hemoglobin() -> f.HemoglobinRule:
        return f.HemoglobinRule(rng.choice((7.0, 7.5)), rng.choice((1.5, 2.0, 2.5)), *rng.choice(((3, 7), (8, 14))))

    def thyrotropin() -> f.ThyrotropinRule:
        limits = rng.choice((0.3, 0.4)), rng.choice((4.5, 5.0, 6.0))
        repeat = rng.choice(((42, 56), (60, 75)))
        return f.ThyrotropinRule(*limits, rng.choice((60, 65, 75)), rng.choice((42, 56)), rng.choice((2, 3)), *repeat)

    return BloodRules(
        _publish(case, lambda: draw_potassium_rule(rng)),
        _publish(case, hemoglobin),
        _publish(case, thyrotropin),
        _publish(case, lambda: f.IdentityRule(rng.choice((5, 6, 8)))) if case.level == 5 else None,
    )


def write_imaging_policies(case: Case) -> ImagingRules:
    choice = case.rng.choice
    case.policy(case.say(text.WARD_TITLES), case.say(text.WARD), units=case.units[:1])

    def lung() -> f.LungRule:
        months = choice(((12, 9, 3), (18, 12, 6), (12, 6, 3), (15, 9, 6)))
        return f.LungRule(choice((6, 7)), choice((9, 10)), *months, choice((24, 30)))

    return ImagingRules(
        _publish(case, lambda: f.FollowUpRule(*choice(((7, 21), (10, 28), (14, 35))), choice((12, 18, 24)))),
        _publish(case, lung),
        _publish(case, lambda: f.RiskRule(choice((20, 25, 30)), choice((10, 15)))),
        _publish(case, lambda: f.ThyroidRule(choice((60, 65, 70)), choice((10, 12)), choice((15, 18, 20)))),
        _publish(case, lambda: f.AdrenalRule(choice((10, 15, 20)), choice((35, 40)), choice((3, 6)))),
        _publish(case, lambda: f.KidneyRule(choice((30, 35, 40)))),
        _publish(case, lambda: f.AortaRule(choice((24, 36)), choice((6, 9, 12)), choice((45, 50)), choice((52, 55)))),
        _publish(case, lambda: f.ContrastRule(choice((30, 40, 45)))),
    )


def write_further_policies(case: Case) -> FurtherRules:
    rng, choice, today = case.rng, case.rng.choice, case.now.date()
    closed = [today + days * DAY for days in (-rng.integer(2, 5) * 7, rng.integer(1, 2), rng.integer(2, 5) * 7)]
    body = case.say(text.CLOSURES, days="; ".join(map(spelled, closed)))
    case.policy(case.say(text.CLOSURE_TITLES), body, f.Closures(tuple(closed)), since=case.days_ago(40, 90))
    _publish(case, lambda: f.FastTrack(choice((2, 3, 4)), choice((2, 3)), *rng.shuffled((2, 3, 3, 4))))
    _publish(case, lambda: f.BiotinRule(choice((3, 5)), *choice(((7, 10), (10, 14)))))
    case.policy(
        case.say(text.CLASS_TITLES, kind="an antibacterial"), case.say(text.ANTIBACTERIAL), f.AntibacterialRule()
    )
    for kind, drugs, result, is_in_charts in text.OTHER_CLASSES:
        body = case.say(text.OTHER_CLASS, drugs=drugs, result=result)
        case.policy(case.say(text.CLASS_TITLES, kind=kind), body, *[Clause()] * is_in_charts)
    return FurtherRules(
        _publish(case, lambda: f.OverdueRule(choice((30, 40, 50)), 2, choice((60, 90)))),
        _publish(case, lambda: f.SteroidRule(choice((60, 90)), choice((600, 700, 800)))),
        _publish(case, lambda: f.Equivalents(choice((6, 7)))),
    )


def write_cover(case: Case) -> None:
    """A rota by weekday, and from level 4 two exchanges of sessions, of which one or neither is in force."""
    rng, today = case.rng, case.now.date()
    names = [case.hire("physician", title="Dr.").name for _ in range(4)]
    rota = [rng.sample(names, 2) for _ in _WEEKDAYS]
    rows = "\n".join(" | ".join((day, *pair)) for day, pair in zip(_WEEKDAYS, rota, strict=True))
    usual = rota[today.weekday()]
    policy = case.policy(case.say(text.COVER_TITLES), case.say(text.COVER, rota=rows), f.Cover(*usual))
    title = case.say(text.AMENDMENT_TITLES, title=policy.title)
    for offset in rng.choice(((0, -14), (0, 14), (0, -14), (-14, 14))) if case.level >= 4 else ():
        one = rng.choice(usual)
        other = rng.choice([name for name in names if name != one])
        body = case.say(text.SWAP, policy=policy.id, one=one, other=other)
        cover = f.Cover(*_exchanged(usual, one, other))
        case.policy(title, body, cover, since=today + (offset - 5) * DAY, until=today + (offset + 4) * DAY)


def _exchanged(names: Sequence[str], one: str, other: str) -> list[str]:
    return [{one: other, other: one}.get(name, name) for name in names]


def _publish(case: Case, draw: Callable[[], C]) -> C:
    """Returns what is in force."""
    rng, rule = case.rng, draw()
    wording = text.TEXTS[type(rule)]
    title, since = case.say(wording.titles), case.days_ago(20, 380)

    def body(clause: Clause) -> str:
        return case.say(wording.body, **asdict(clause))

    if case.level < 4:
        case.policy(title, body(rule), rule)
        return rule
    other = rule
    while other == rule or (wording.amended and asdict(other)[wording.amended] == asdict(rule)[wording.amended]):
        other = draw()
    if wording.amended and rng.chance(0.5):
        first = replace(rule, **{wording.amended: asdict(other)[wording.amended]})
        amendment = case.say(wording.amendment, policy=case.policy(title, body(first), first).id, **asdict(rule))
        case.policy(case.say(text.AMENDMENT_TITLES, title=title), amendment, rule, since=since)
    elif rng.chance(0.2):
        until = case.now.date() + rng.integer(5, 40) * DAY
        case.policy(title, body(rule), rule, since=since, until=until)
        case.policy(title, body(other), other, since=until + DAY)
    else:
        case.ended_policy(title, body(other), other, replaced=since)
        case.policy(title, body(rule), rule, since=since)
    return rule
